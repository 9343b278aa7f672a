#include "ui/state/scene.h"

#include "model/analysis/answers/event_names.h"
#include "model/analysis/answers/shown_groups.h"
#include "model/analysis/witnesses/collected_heap.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "model/formats/export/report_text.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

namespace tidemark {
namespace {

/// A line goes on the curve that is drawn for what it was fitted to.
void addTrends(Scene& scene, const Run& run, const Report& report, const Finding& finding) {
    const auto* grew = finding.as<found::Grew>();
    if (!grew || !scene.bands.empty() || scene.zero || (scene.metric != Metric::Rss && scene.metric != Metric::Pss))
        return;
    for (const TrendLine& line : finding.lines) {
        if (scene.process != ProcessId::Tree && line.process != scene.process)
            continue;
        const bool hasCurve =
            line.process == scene.process || !isTree(run) || std::ranges::any_of(scene.lanes, [&](const LaneRow& row) {
                return row.lanes.size() == 1 && std::ranges::count(row.bars, line.process, &LaneBar::process) > 0;
            });
        const Series curve = grew->witness == Witness::LiveHeap ? collectedHeapOf(run, line.process)
                             : grew->witness == Witness::Held   ? totalOf(run, scene.metric, line.process)
                                                                : Series();
        if (hasCurve && line.from.time < line.to.time)
            std::ranges::copy(laidOn(curve, line, report.findings, grew->growth.throughTroughs),
                              std::back_inserter(scene.trends));
    }
}

Marker markerOf(const Run& run, const Report& report, const Finding& finding) {
    Marker marker{.kind = isBareBreach(finding) ? FindingKind::LimitApproach : finding.kind(),
                  .time = finding.when.from,
                  .size = finding.bytes.value_or(0),
                  .text = qs(wordsFor(run, finding, false).summary),
                  .subject = about::Event::of(finding)};
    if (isJump(finding.kind()))
        marker.labels << qs(formatChange(*changeBy(finding)) + " at " + run.info.moment(marker.time));
    else
        for (const std::string& label : eventLabels(run, report, finding))
            marker.labels << qs(label);
    return marker;
}

Whole wholeShown(const Run& run, const Report& report, const SceneOptions& options) {
    if (options.change && !options.metric)
        if (Whole judged = judgedWhole(run, report, options.dimension, options.process); !judged.series.empty())
            return judged;
    const Metric metric = metricShown(run, report, options);
    const Process* picked = run.process(options.process);
    return {picked ? infoOf(metric).label + (" of " + picked->label()) : totalLabel(run, metric),
            totalOf(run, metric, options.process)};
}

void addAnnotations(Scene& scene, const Run& run, const Report& report) {
    for (const Finding& finding : report.findings) {
        addTrends(scene, run, report, finding);
        if (isMomentary(finding) && (scene.process == ProcessId::Tree || finding.process == scene.process))
            scene.markers.push_back(markerOf(run, report, finding));
    }
    for (const Event& happening : run.events) {
        if (happening.kind == event::kMark)
            scene.markers.push_back({.time = happening.when.from,
                                     .text = qs(printable(happening.text)),
                                     .markId = happening.id,
                                     .labels = {qs(printable(happening.text))}});
        else if (happening.kind == event::kSpan || happening.kind == event::kGap)
            (happening.kind == event::kGap ? scene.gaps : scene.spans)
                .push_back({happening.when, qs(printable(happening.text))});
    }
    std::ranges::stable_sort(scene.markers, {}, &Marker::time);
    std::ranges::stable_sort(scene.spans, {},
                             [](const LabelledSpan& span) { return std::pair(span.when.from, -span.when.to); });
}

} // namespace

SeriesChoice SceneOptions::seriesNeeded() const {
    SeriesChoice choice;
    if (metric)
        choice.metrics.insert(*metric);
    if (dimension)
        choice.dimensions.insert(*dimension);
    return choice;
}

const Series& Scene::mainSeries() const {
    static const Series none;
    return curves.empty() ? none : curves.front().pieces.front();
}

Metric metricShown(const Run& run, const Report& report, const SceneOptions& options) {
    const auto required = options.dimension ? groupingOf(*options.dimension).metric : std::nullopt;
    return required.value_or(
        options.metric.value_or(run.process(options.process) && run.has(Metric::Rss) ? Metric::Rss : report.metric));
}

std::vector<Group> groupsShown(const Run& run, const Report& report, const StackSource& stacks,
                               const SceneOptions& options) {
    if (!options.dimension)
        return {};
    std::vector<Stage> stages;
    if (options.dimension == Dimension::Line)
        stages = stagesOf(run, report, options.dimension, options.process, wholeShown(run, report, options).series);
    return regrouped(shownGroupsOf(run, report, stacks, *options.dimension, metricShown(run, report, options),
                                   options.process, endsOf(stages)),
                     options.rules);
}

SceneOptions explainingOptions(const Run& run, const Report& report, SceneOptions options) {
    const ChartView view = explainingView(run, report);
    options.dimension = view.dimension;
    options.change = view.change;
    return options;
}

namespace {

void addChart(Scene& scene, const Run& run, const Report& report, const SceneOptions& options,
              std::vector<Group> groups, GroupColours& colours) {
    // The kernel's groups are all apart from the total, and are all that there is to draw.
    std::erase_if(groups, [&](const Group& group) {
        return (group.apart && options.dimension != Dimension::Kernel) || options.hidden.contains(group.name);
    });
    Whole whole = wholeShown(run, report, options);
    std::vector<Stage> stages = stagesOf(run, report, options.dimension, options.process, whole.series);
    const bool asLines = options.lines || options.dimension == Dimension::Column; // Columns are no parts.
    const Chart chart =
        chartOf(report, std::move(whole), std::move(stages), groups, options.change, asLines || options.keepsThinBands);
    const std::vector<int> bandColours = colours.assign(std::span(chart.bands).first(chart.named));
    for (std::size_t i = 0; i < chart.bands.size(); ++i)
        scene.bands.push_back({qs(printable(chart.bands[i].name)), i < chart.named ? bandColours[i] : Theme::kOther,
                               chart.bands[i].series});
    scene.curves = {{qs(chart.whole.name), Curve::Style::Total, 0, {chart.line}}};
    scene.whole = chart.whole;
    scene.stages = chart.stages;
    scene.zero = chart.zero;
    scene.bandsUnderLine = chart.underLine;
    scene.bandsAsLines = asLines && !chart.bands.empty();
    if (!options.dimension)
        return;
    scene.slantsOver = slantingGapOf(options.dimension, run.info.duration);
    for (const auto& census :
         isCounted(*options.dimension) ? std::span(run.censuses) : std::span<const std::shared_ptr<const Census>>())
        if (scene.process == ProcessId::Tree || census->process == scene.process)
            scene.censuses.push_back(census->time);
    std::ranges::sort(scene.censuses);
}

/// What is alive in each collected heap; or else, where there is room, what the agent saw allocated.
void addHeaps(Scene& scene, const Run& run) {
    if (scene.metric != Metric::Rss && scene.metric != Metric::Pss)
        return;
    std::vector<Series> heaps;
    for (const Process& process : run.processes)
        if (const Series& heap = collectedHeapOf(run, process.id);
            !heap.empty() && (scene.process == ProcessId::Tree || process.id == scene.process))
            heaps.push_back(heap);
    if (!heaps.empty())
        scene.curves.push_back(
            {"Live heap", Curve::Style::Heap, 0, {whileAllAreListed(run, scene.process, sumOf(heaps))}});
    if (!heaps.empty() || !scene.bands.empty() || !run.has(Metric::Heap))
        return;
    const auto total = [&](Metric metric) {
        return whileAllAreListed(run, scene.process, totalOf(run, metric, scene.process));
    };
    scene.curves.push_back({qs(totalLabel(run, Metric::Heap)), Curve::Style::Heap, 0, {total(Metric::Heap)}});
    const Series mapped = total(Metric::Mapped);
    if (scene.peak && mapped.highest() > scene.peak->at.value / 2)
        scene.curves.push_back({qs(totalLabel(run, Metric::Mapped)), Curve::Style::Mapped, 0, {mapped}});
}

} // namespace

std::vector<int> GroupColours::assign(std::span<const Group> shown) {
    std::vector<int> colours(shown.size(), Theme::kOther);
    std::array<bool, Theme::kColours> used{};
    for (const bool remembered : {true, false}) {
        for (std::size_t i = 0; i < shown.size(); ++i) {
            const auto known = m_colours.find(shown[i].name);
            // One that no group has had yet, if there is one, so that a colour keeps its meaning.
            std::array taken = used;
            for (const auto& [name, colour] : m_colours)
                taken[colour] = true;
            const auto fresh = std::ranges::find(taken, false) - taken.begin();
            const auto* const free = fresh < Theme::kColours ? used.begin() + fresh : std::ranges::find(used, false);
            if (colours[i] != Theme::kOther || free == used.end() ||
                (remembered && (known == m_colours.end() || used[known->second])))
                continue;
            colours[i] = m_colours[shown[i].name] = remembered ? known->second : int(free - used.begin());
            used[colours[i]] = true;
        }
    }
    return colours;
}

Scene sceneOf(const Run& run, const Report& report, const SceneOptions& options, const std::vector<Group>& groups,
              GroupColours& colours) {
    const Process* picked = run.process(options.process);
    Scene scene{.title = qs(shortened(printable(run.info.command), 400)),
                .subtitle = qs(describeRun(run)),
                .verdicts = {qs(summaryOf(run, report, Reader::InWindow))},
                .metric = metricShown(run, report, options),
                .dimension = options.dimension,
                .process = picked ? picked->id : ProcessId::Tree,
                .duration = run.info.duration,
                .interval = run.info.interval,
                .startedAt = run.info.startedAt,
                .steady = report.total.judged && report.lanes.restarts.empty()
                              ? report.total.steady
                              : TimeRange{run.info.duration / 50, run.info.duration}};
    scene.axis = run.info.axis;
    scene.dated = run.info.dated();
    const auto alone = std::ranges::find(groups, options.isolated, &Group::name);
    addChart(scene, run, report, options, groups, colours);
    scene.metricLabel = picked ? infoOf(scene.metric).label : scene.curves.front().name;
    scene.peak = peakOf(run, scene.metric, scene.process);
    if (const auto* peaked = report.verdict.as<state::Peaked>();
        peaked && !picked && !report.verdict.death && alone == groups.end()) {
        scene.peakIsTheAnswer = true;
        scene.limitAtPeak = peaked->limit;
    }
    if (picked)
        scene.steady = {picked->life.from + picked->life.length() / 50, picked->life.to};
    addTracks(scene, run, report, options);
    if (alone != groups.end()) {
        scene.curves.front() = {qs(printable(alone->name)), Curve::Style::Total, 0, {alone->series}};
        scene.metricLabel = "Size of the group";
        scene.peak = Peak{alone->series.peak().value_or(Point{})};
        scene.bands.clear();
        scene.bandsAsLines = false;
        scene.zero.reset();
        addLanes(scene, run, report, false);
        return scene;
    }

    addLanes(scene, run, report, !picked && scene.bands.empty() && !scene.zero && isTree(run));
    addLimits(scene, run, report, options);
    addAnnotations(scene, run, report);
    if (!scene.zero) {
        addHeaps(scene, run);
        return scene;
    }
    scene.steady = tellingWork(scene.stages);
    scene.metricLabel =
        scene.stages.size() > 1 ? "From each baseline" : "Change since " + qs(run.info.moment(scene.steady.from));
    scene.peak.reset();
    if (report.verdict.judgedOn == Witness::LiveHeap && !options.metric) // Those are jumps of RSS.
        std::erase_if(scene.markers, [](const Marker& marker) { return marker.kind && isJump(*marker.kind); });
    scene.levels.clear();
    return scene;
}

} // namespace tidemark

#include "ui/state/scene.h"

#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/formats/export/report_text.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostLaneRows = 8;
constexpr std::size_t kMostBands = 7;

LaneBar barOf(const Run& run, const Generation& generation, Metric metric) {
    const Process& process = *run.process(generation.process);
    std::string details = process.label() + "\n" + formatLength(generation.life.length(), run.info.axis) + ", " +
                          (generation.life.to < process.life.to ? "restarted" : process.ending());
    if (process.peakRss)
        details += "\nPeak RSS " + formatSize(*process.peakRss);
    if (generation.shape.judged)
        details += "\nBaseline after warm-up " + formatSize(generation.shape.baseline);
    if (const Growth* growth = generation.trend.ongoingGrowth())
        details += "\nGrowing " + formatRate(growth->rate, run.info.duration);
    return {generation.life,
            process.id,
            process.pid ? QString::number(*process.pid) : QString(),
            qs(details),
            process.signal.has_value(),
            run.seriesOf(metric, process.id)};
}

/// One row for each lane while they fit; then one for each role; and what still does not fit shares the last.
void addLanes(Scene& scene, const Run& run, const Report& report, bool withCurves) {
    const Lanes& lanes = report.lanes;
    if (lanes.lanes.size() == 1 && lanes.restarts.empty() && run.processes.size() == 1)
        return;
    const bool byRole = lanes.lanes.size() > kMostLaneRows;
    std::map<std::string, std::size_t> rowOf;
    std::vector<Curve> curves;
    for (const Lane& lane : lanes.lanes) {
        const std::string& name = byRole ? lane.role : lane.name;
        const std::size_t row = rowOf.try_emplace(name, std::min(rowOf.size(), kMostLaneRows - 1)).first->second;
        if (row == scene.lanes.size())
            scene.lanes.push_back({qs(name), lane.folded ? Theme::kOther : int(row)});
        else if (scene.lanes[row].name != qs(name))
            scene.lanes[row].name = "others";
        if (!byRole && !lane.folded && lane.trend.decided() && report.verdict.growth())
            scene.lanes[row].trend =
                lane.trend.ongoingGrowth() ? qs(formatRate(lane.trend.rate, run.info.duration)) : "not growing";
        curves.resize(scene.lanes.size());
        ProcessId previous{};
        for (const Generation& generation : lane.generations) {
            scene.lanes[row].bars.push_back(barOf(run, generation, scene.metric));
            const Series& series = run.seriesOf(scene.metric, generation.process);
            if (std::exchange(previous, generation.process) != generation.process && !lane.folded && !series.empty())
                curves[row].pieces.push_back(series);
        }
    }
    for (std::size_t row = 0; row < curves.size(); ++row) {
        LaneRow& lane = scene.lanes[row];
        if (withCurves && !curves[row].pieces.empty())
            scene.curves.push_back({lane.name, Curve::Style::Part, lane.colour, std::move(curves[row].pieces)});
        if (lane.colour == Theme::kOther)
            lane.name = QString("%1 short-lived").arg(lane.bars.size());
    }
}

/// Lines are fitted to RSS or to the total, and are moved onto the curve that is drawn for the same process.
void addTrends(Scene& scene, const Run& run, const Finding& finding) {
    const bool resident = scene.metric == Metric::Rss || scene.metric == Metric::Pss;
    for (TrendLine line : finding.lines) {
        const bool ofMainCurve = line.process == scene.process || (scene.process == ProcessId::Tree && !isTree(run));
        if (!resident || !(ofMainCurve || (scene.process == ProcessId::Tree && scene.bands.empty())))
            continue;
        const Time middle = line.from.time + (line.to.time - line.from.time) / 2;
        const auto shown = run.seriesOf(scene.metric, line.process).valueAt(middle);
        const auto fitted = run.seriesOf(finding.metric, line.process).valueAt(middle);
        if (!shown || !fitted)
            continue;
        line.from.value += *shown - *fitted;
        line.to.value += *shown - *fitted;
        scene.trends.push_back(line);
    }
}

void addAnnotations(Scene& scene, const Run& run, const Report& report) {
    for (const Finding& finding : report.findings) {
        addTrends(scene, run, finding);
        const bool momentary =
            isFailure(finding.kind()) || isJump(finding.kind()) || finding.kind() == FindingKind::Restart;
        if (momentary && (scene.process == ProcessId::Tree || finding.process == scene.process))
            scene.markers.push_back({finding.kind(), finding.when.from, finding.bytes.value_or(0),
                                     qs(wordsFor(run, finding, false).summary), 0, finding.process});
    }
    for (const Event& happening : run.events) {
        if (happening.kind == event::kMark)
            scene.markers.push_back(
                {.time = happening.when.from, .text = qs(printable(happening.text)), .markId = happening.id});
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
    return regrouped(
        options.dimension == Dimension::Line
            ? lineGroupsOf(run, stacks, options.process)
            : groupsOf(run, report.lanes, *options.dimension, metricShown(run, report, options), options.process),
        options.rules);
}

SceneOptions explainingOptions(const Run& run, const Report& report, SceneOptions options) {
    const Verdict& verdict = report.verdict;
    options.change = verdict.growth() && !verdict.causes.empty();
    // Blocks that were never touched would stack up above the total, and hide that very fact.
    const auto peak = [&](Metric metric) { return totalOf(run, metric).peak().value_or(Point{}).value; };
    const bool untouched = peak(Metric::Heap) + peak(Metric::Mapped) > 3 * peak(Metric::Rss) / 2;
    const bool explained = options.change || verdict.copied > 0 || verdict.slack > 0 ||
                           (!untouched && !verdict.collected && !isTree(run) && run.has(Dimension::Site));
    options.dimension = explained ? std::optional(explainingDimension(run, report)) : std::nullopt;
    if (options.change && verdict.causes.front().lastMeasured &&
        (!verdict.causes.front().lines.empty() || !verdict.linesApart.empty()))
        options.dimension = Dimension::Line; // The censuses ended early, and the stacks did not.
    return options;
}

namespace {

void addBands(Scene& scene, std::vector<Group> groups, const SceneOptions& options, TimeRange work,
              GroupColours& colours) {
    // The kernel's groups are all apart from the total, and are all that there is to draw.
    std::erase_if(groups, [&](const Group& group) {
        return (group.apart && options.dimension != Dimension::Kernel) || options.hidden.contains(group.name);
    });
    if (options.change)
        groups = gainsOf(std::move(groups), work);
    // A band too thin to see would only take a label's room.
    const auto peak = [](const Group& group) { return group.series.peak().value_or(Point{}).value; };
    const Bytes least = groups.empty() || options.lines ? 0 : peak(groups.front()) / 50;
    const auto visible =
        std::size_t(std::ranges::count_if(groups, [&](const Group& group) { return peak(group) >= least; }));
    const std::vector<Group> shown = withOther(groups, options.dimension == Dimension::Column || options.keepsThinBands
                                                           ? kMostBands
                                                           : std::min(kMostBands, visible));
    const std::size_t named = shown.size() < groups.size() ? shown.size() - 1 : shown.size();
    const std::vector<int> bandColours = colours.assign(std::span(shown).first(named));
    for (std::size_t i = 0; i < shown.size(); ++i)
        scene.bands.push_back(
            {qs(printable(shown[i].name)), i < named ? bandColours[i] : Theme::kOther, shown[i].series});
    scene.bandsAsLines =
        (options.lines || options.dimension == Dimension::Column) && !shown.empty(); // Columns are no parts.
}

TimeRange changeRangeOf(const Run& run, const Report& report, const SceneOptions& options) {
    const TimeRange work{workOf(report).from, run.info.live ? run.info.duration : report.workEnd};
    return options.dimension ? fromNextCensus(run, *options.dimension, work) : work;
}

/// What each runtime found alive after its collections.
void addLiveHeaps(Scene& scene, const Run& run) {
    std::vector<Series> heaps;
    for (const auto& [key, series] : run.seriesIn(Dimension::Runtime))
        if (key.group == runtime_heap::kLive && (scene.process == ProcessId::Tree || key.process == scene.process))
            heaps.push_back(series);
    if (!heaps.empty())
        scene.curves.push_back({"Live heap after collections", Curve::Style::Heap, 0, {sumOf(heaps)}});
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
                .verdicts = {qs(summaryOf(run, report))},
                .metric = metricShown(run, report, options),
                .process = picked ? picked->id : ProcessId::Tree,
                .duration = run.info.duration,
                .interval = run.info.interval,
                .startedAt = run.info.startedAt,
                .steady = report.total.judged && report.lanes.restarts.empty()
                              ? report.total.steady
                              : TimeRange{run.info.duration / 50, run.info.duration}};
    scene.axis = run.info.axis;
    const auto curveOf = [&](Metric metric, Curve::Style style) {
        const std::string name = picked ? infoOf(metric).label + (" of " + picked->label()) : totalLabel(run, metric);
        return Curve{qs(name), style, 0, {totalOf(run, metric, scene.process)}};
    };
    scene.curves.push_back(curveOf(scene.metric, Curve::Style::Total));
    scene.metricLabel = picked ? infoOf(scene.metric).label : scene.curves.front().name;
    scene.peak = peakOf(run, scene.metric, scene.process);
    if (picked)
        scene.steady = {picked->life.from + picked->life.length() / 50, picked->life.to};

    if (const auto alone = std::ranges::find(groups, options.isolated, &Group::name); alone != groups.end()) {
        scene.curves.front() = {qs(printable(alone->name)), Curve::Style::Total, 0, {alone->series}};
        scene.metricLabel = "Size of the group";
        scene.peak = Peak{alone->series.peak().value_or(Point{})};
        addLanes(scene, run, report, false);
        return scene;
    }
    const TimeRange work = changeRangeOf(run, report, options);
    addBands(scene, groups, options, work, colours);
    if (scene.metric == Metric::Rss || scene.metric == Metric::Pss) {
        const std::size_t before = scene.curves.size();
        addLiveHeaps(scene, run);
        if (scene.bands.empty() && scene.curves.size() == before && run.has(Metric::Heap)) {
            scene.curves.push_back(curveOf(Metric::Heap, Curve::Style::Heap));
            const Curve mapped = curveOf(Metric::Mapped, Curve::Style::Mapped);
            if (scene.peak && mapped.pieces.front().peak().value_or(Point{}).value > scene.peak->at.value / 2)
                scene.curves.push_back(mapped);
        }
    }
    addLanes(scene, run, report, !picked && scene.bands.empty() && isTree(run));
    addLimits(scene, run, report, options);
    addAnnotations(scene, run, report);
    if (options.change)
        showChange(scene, run, report, options, work);
    return scene;
}

} // namespace tidemark

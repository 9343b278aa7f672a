#include "ui/state/scene.h"

#include "model/core/text.h"
#include "model/formats/report_text.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostLaneRows = 8;
constexpr std::size_t kMostBands = 8;

LaneBar barOf(const Run& run, const Generation& generation) {
    const Process& process = *run.process(generation.process);
    std::string details = process.label() + "\n" + formatLength(generation.life.length(), run.info.axis) + ", " +
                          (generation.life.to < process.life.to ? "restarted" : process.ending());
    if (process.peakRss)
        details += "\nPeak RSS " + formatSize(*process.peakRss);
    if (generation.shape.judged)
        details += "\nBaseline after warm-up " + formatSize(generation.shape.baseline);
    if (const Growth* growth = generation.shape.ongoingGrowth())
        details += "\nGrowing " + formatRate(growth->rate, run.info.duration);
    return {generation.life, process.id, process.pid ? QString::number(*process.pid) : QString(), qs(details),
            process.signal.has_value()};
}

/// One row for each lane while they fit; then one for each role; and what still does not fit shares the last.
void addLanes(Scene& scene, const Run& run, const Lanes& lanes, bool withCurves) {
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
        curves.resize(scene.lanes.size());
        ProcessId previous{};
        for (const Generation& generation : lane.generations) {
            scene.lanes[row].bars.push_back(barOf(run, generation));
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
        const bool lasting = finding.kind >= FindingKind::LimitApproach && finding.kind <= FindingKind::Plateau &&
                             finding.kind != FindingKind::Restart;
        if (!lasting && (scene.process == ProcessId::Tree || finding.process == scene.process))
            scene.markers.push_back(
                {finding.kind, finding.when.from, finding.bytes.value_or(0), qs(finding.summary), 0, finding.process});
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
    if (!dimension.empty())
        choice.dimensions.insert(dimension);
    return choice;
}

const Series& Scene::mainSeries() const {
    static const Series none;
    return curves.empty() ? none : curves.front().pieces.front();
}

Metric metricShown(const Run& run, const Report& report, const SceneOptions& options) {
    const auto required = options.dimension.empty() ? std::nullopt : dimensionNamed(options.dimension).metric;
    return required.value_or(
        options.metric.value_or(run.process(options.process) && run.has(Metric::Rss) ? Metric::Rss : report.metric));
}

std::vector<Group> groupsShown(const Run& run, const Report& report, const SceneOptions& options) {
    if (options.dimension.empty())
        return {};
    return regrouped(groupsOf(run, report.lanes, dimensionNamed(options.dimension), metricShown(run, report, options),
                              options.process),
                     options.rules);
}

std::vector<int> GroupColours::assign(std::span<const Group> shown) {
    std::vector<int> colours(shown.size(), Theme::kOther);
    std::array<bool, Theme::kColours> used{};
    for (const bool remembered : {true, false}) {
        for (std::size_t i = 0; i < shown.size(); ++i) {
            const auto known = m_colours.find(shown[i].name);
            const auto* const free = std::ranges::find(used, false);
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
                .verdicts = {qs(report.verdict.summary)},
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
        addLanes(scene, run, report.lanes, false);
        return scene;
    }
    std::vector<Group> visible = groups;
    std::erase_if(visible, [&](const Group& group) { return group.apart || options.hidden.contains(group.name); });
    const std::vector<Group> shown = withOther(visible, kMostBands);
    const std::size_t named = shown.size() < visible.size() ? shown.size() - 1 : shown.size();
    const std::vector<int> bandColours = colours.assign(std::span(shown).first(named));
    for (std::size_t i = 0; i < shown.size(); ++i)
        scene.bands.push_back(
            {qs(printable(shown[i].name)), i < named ? bandColours[i] : Theme::kOther, shown[i].series});
    scene.bandsAsLines = options.lines && !shown.empty();
    if (scene.bands.empty() && run.has(Metric::Heap) && (scene.metric == Metric::Rss || scene.metric == Metric::Pss))
        scene.curves.push_back(curveOf(Metric::Heap, Curve::Style::Heap));
    addLanes(scene, run, report.lanes, !picked && scene.bands.empty() && isTree(run));
    addLimits(scene, run, report, options);
    addAnnotations(scene, run, report);
    return scene;
}

} // namespace tidemark

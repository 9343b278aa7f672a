// The Change view, in which a small gain is not lost on top of a large, flat slab.
#include "model/analysis/roles/held_memory.h"
#include "model/core/runtime_heap.h"
#include "ui/state/qt_text.h"
#include "ui/state/scene.h"

namespace tidemark {
namespace {

/// The part within `range`, less `level`, and never below 0.
Series lowered(const Series& series, TimeRange range, Bytes level) {
    Series result;
    const auto add = [&](Point point) {
        result.append({point.time, point.known() ? std::max<Bytes>(0, point.value - level) : kUnknown});
    };
    if (const auto first = series.valueAt(range.from))
        add({range.from, *first});
    const auto points = series.points();
    for (std::size_t i = series.countUntil(range.from), end = series.countUntil(range.to); i < end; ++i)
        add(points[i]);
    result.holdUntil(std::min(range.to, series.end()));
    return result;
}

std::pair<QString, Series> judgedSeries(const Scene& scene, const Run& run, const Report& report,
                                        const SceneOptions& options) {
    const Verdict& verdict = report.verdict;
    if (options.metric || !options.isolated.empty() || options.dimension == Dimension::Process)
        return {scene.curves.front().name, scene.mainSeries()};
    if (verdict.judgedOn == Witness::LiveHeap && options.dimension != Dimension::Kind)
        return {"Live heap",
                run.seriesOf(Dimension::Runtime, runtime_heap::kLive,
                             scene.process == ProcessId::Tree ? verdict.evidence.process() : scene.process)};
    const bool alone = scene.process == ProcessId::Tree && run.processes.size() == 1;
    const Series held = heldMemoryOf(run, alone ? run.processes.front().id : scene.process);
    return held.empty() ? std::pair(scene.curves.front().name, scene.mainSeries())
                        : std::pair(QString("Memory held"), held);
}

} // namespace

std::vector<Group> gainsOf(std::vector<Group> groups, TimeRange work) {
    for (Group& group : groups) {
        // A census may first have seen the group after the work began.
        const Time start = group.counts.empty() ? work.from : std::max(work.from, group.series.start());
        group.series = lowered(group.series, work, group.series.valueAt(start).value_or(0));
    }
    const auto weight = [&](const Group& group) {
        // What stays counts for more than what comes and goes.
        return group.series.valueAt(group.series.end()).value_or(0) + group.series.extremes(work).highest / 4;
    };
    std::erase_if(groups, [&](const Group& group) { return weight(group) <= 0; });
    std::ranges::stable_sort(groups, std::greater(), weight);
    return groups;
}

void showChange(Scene& scene, const Run& run, const Report& report, const SceneOptions& options, TimeRange work) {
    const auto [name, judged] = judgedSeries(scene, run, report, options);
    const Series within = lowered(judged, work, 0);
    scene.zero = std::max<Bytes>(0, within.valueAt(within.start()).value_or(0));
    scene.curves = {{name, Curve::Style::Total, 0, {within}}};
    scene.metricLabel = "Change since " + qs(run.info.moment(work.from));
    scene.steady = work;
    scene.peak.reset();
    scene.levels.clear();
    scene.trends.clear();
    std::erase_if(scene.markers, [&](const Marker& marker) {
        return marker.kind && isJump(*marker.kind) && !work.contains(marker.time);
    });
}

} // namespace tidemark

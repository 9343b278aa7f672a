// Memory that a forked child has copied from its parent by writing to it.
#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/holders/heap_split.h"

namespace tidemark {
namespace {

/// Every fork copies a little. Less than this explains nothing.
constexpr Bytes kWorthExplaining = 8 * kMiB;

Time firstReaching(const Series& series, double level) {
    const auto points = series.points();
    const auto found = std::ranges::find_if(points, [&](const Point& point) { return double(point.value) >= level; });
    return found == points.end() ? series.end() : found->time;
}

/// The child's private memory beyond what it has allocated since the fork, for as long as the parent keeps its own.
Series copiedBy(const Run& run, const Process& child, Bytes inherited, Time workEnd) {
    const Series& owned = run.seriesOf(Metric::Uss, child.id);
    const Bytes ownedAtFirst = child.bornInRun ? 0 : owned.points().front().value;
    const Bytes parentAtFirst = anonymousAt(run, child.parent, child.life.from).value_or(0);
    Series copied;
    // As its siblings leave at a shutdown, it is left alone with what they shared.
    for (const Point& point : owned.points().first(owned.countUntil(workEnd))) {
        const auto anonymous = anonymousAt(run, child.id, point.time);
        // USS is read a moment after RSS, so what was allocated by the next reading counts as allocated.
        const Bytes soon =
            anonymousAt(run, child.id, point.time + 2 * run.info.interval).value_or(child.peakRss.value_or(0));
        const auto parent = anonymousAt(run, child.parent, point.time + run.info.interval);
        // When the parent lets go of a page, the child has it to itself without any copy.
        if (point.known() && anonymous && parent && *parent > parentAtFirst * 9 / 10)
            copied.append(
                {point.time, std::max<Bytes>(0, point.value - ownedAtFirst -
                                                    std::max<Bytes>(0, std::max(*anonymous, soon) - inherited))});
    }
    return copied;
}

} // namespace

Findings detectCopyOnWrite(const Evidence& evidence) {
    const Run& run = evidence.run;
    Findings findings;
    std::map<ProcessId, bool> forked;
    for (const Event& happening : run.events)
        if (happening.kind == event::kFork || happening.kind == event::kExec)
            forked[happening.process] = happening.kind == event::kFork;
    for (const auto& [id, stillForked] : forked) {
        const Process* child = run.process(id);
        if (!stillForked || !child || run.seriesOf(Metric::Uss, id).empty())
            continue;
        const Bytes atFirst = anonymousAt(run, id, child->life.from).value_or(0);
        const Bytes inherited = std::min(
            atFirst, child->bornInRun ? anonymousAt(run, child->parent, child->life.from).value_or(0) : atFirst);
        const Series copied = copiedBy(run, *child, inherited, evidence.trends.workEnd);
        const Bytes most = copied.highest();
        if (most < std::max(kWorthExplaining, inherited / 10))
            continue;
        const std::size_t before = copied.countUntil(firstReaching(copied, 0.1 * double(most)) - 1us);
        const TimeRange when{before ? copied.points()[before - 1].time : child->life.from,
                             firstReaching(copied, 0.97 * double(most))};
        findings.push_back({found::CopyOnWrite{inherited, copied}, id, when, most});
    }
    return findings;
}

} // namespace tidemark

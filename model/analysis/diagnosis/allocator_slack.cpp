// Memory that a program has freed and its allocator still holds.
#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/holders/heap_profile.h"
#include "model/analysis/holders/heap_split.h"
#include "model/analysis/roles/succession.h"
#include "model/core/kinds.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

/// Every allocator holds a little. Less than this explains nothing.
constexpr Bytes kLeastSlack = 8 * kMiB;

/// The peaks of the threads that had a notable heap. glibc gives each an arena, which keeps what it once needed.
std::vector<Bytes> threadPeaks(const Run& run, ProcessId process, Time until) {
    std::vector<Bytes> peaks;
    for (const auto& [key, series] : run.seriesIn(Dimension::Thread))
        if (const Bytes peak = series.extremes(TimeRange{{}, until}).highest; key.process == process && peak > kMiB)
            peaks.push_back(peak);
    return peaks;
}

/// All that the heap has fallen by, up to each moment.
Series freedSoFar(const Series& heap) {
    Series freed;
    Bytes sum = 0;
    Bytes before = 0;
    for (const Point& point : heap.points()) {
        if (point.known())
            sum += std::max<Bytes>(0, std::exchange(before, point.value) - point.value);
        freed.append({point.time, sum});
    }
    freed.holdUntil(heap.end());
    return freed;
}

/// A stretch in which the slack outweighs the live heap, and has been freed: else it may be headers, or memory from
/// elsewhere. It is the one that goes on at the `end` if that has lasted `longEnough`, and otherwise the longest.
TimeRange stretchOfSlack(const Run& run, ProcessId process, const Series& slack, Time end, Time longEnough) {
    const Series& heap = liveHeapOf(run, process);
    const Series freed = freedSoFar(heap);
    // The agent knows the moment of each free, and a census only that it came since the one before.
    const bool hasAgent = &heap == &run.seriesOf(Metric::Heap, process);
    const Series walked = hasAgent ? Series() : run.seriesOf(Dimension::Runtime, runtime_heap::kMallocFree, process);
    const bool inArenas = run.seriesOf(Dimension::Mapping, kind::kHeapMapping, process).highest() > slack.highest() / 2;
    const auto holds = [&](const Point& point) {
        const Bytes live = heap.valueAt(point.time).value_or(point.value);
        const Bytes fallen =
            inArenas ? freed.valueAt(point.time).value_or(0) : heap.extremes(TimeRange{{}, point.time}).highest - live;
        const Bytes given = betweenCensuses(walked, point.time).value_or(fallen);
        return point.value >= std::max(kLeastSlack, 2 * live) && given >= point.value / 2;
    };
    TimeRange longest;
    std::optional<Time> since;
    const auto points = slack.points().first(slack.countUntil(end));
    for (std::size_t i = 0; i < points.size(); ++i) {
        since = holds(points[i]) ? since.value_or(points[i].time) : std::optional<Time>();
        const Time until = i + 1 < points.size() ? points[i + 1].time - 1us : end;
        if (since && until - *since > longest.length())
            longest = {*since, until};
    }
    return since && end - *since >= longEnough ? TimeRange{*since, end} : longest;
}

} // namespace

Findings detectAllocatorSlack(const Evidence& evidence) {
    const Run& run = evidence.run;
    Findings findings;
    for (const Process& process : run.processes) {
        const auto split =
            process.peakRss >= kLeastSlack && !isBriefChild(process) ? heapSplitOf(run, process.id) : std::nullopt;
        if (!split)
            continue;
        const Time end = lastReadingOf(run, process.id);
        const Time longEnough = std::max(3 * run.info.interval, process.life.length() / 10);
        const TimeRange when = stretchOfSlack(run, process.id, split->slack, end, longEnough);
        if (when.length() < longEnough)
            continue;
        const Series& heap = liveHeapOf(run, process.id);
        const Bytes slack = split->slack.valueAt(when.to).value_or(0);
        found::AllocatorSlack detail{heap.valueAt(when.to).value_or(0), when.to == end};
        const auto sites = figuresOf(groupsOf(run, evidence.trends.lanes, Dimension::Site, Metric::Rss, process.id),
                                     {when.to, when.to});
        // A site that is larger than the whole heap is a mapping.
        if (const auto site =
                std::ranges::find_if(sites, [&](const GroupFigures& s) { return s.bytes <= detail.live; });
            site != sites.end())
            detail.survivor = printable(site->name);
        // One arena would have reused it, and never have needed more than the heap's peak.
        if (slack > heap.extremes(TimeRange{{}, when.to}).highest * 3 / 2)
            detail.arenas = std::ssize(threadPeaks(run, process.id, when.to));
        findings.push_back({detail, process.id, when, slack});
    }
    return findings;
}

} // namespace tidemark

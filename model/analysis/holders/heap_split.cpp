#include "model/analysis/holders/heap_split.h"

#include "model/analysis/roles/succession.h"
#include "model/core/kinds.h"
#include "model/core/runtime_heap.h"

namespace tidemark {

namespace {

/// Less than this is within the error of sampling, and of reading the mappings at another moment than the heap.
constexpr Bytes kLeastUnexplained = 8 * kMiB;

/// glibc keeps what was freed in its arenas. Other allocators, and CPython's, keep it in mappings like any other.
bool keepsSlackInArenas(const Run& run, ProcessId process) {
    for (auto entry = run.series.lower_bound({Dimension::Mapping});
         entry != run.series.end() && entry->first.dimension == Dimension::Mapping; ++entry)
        for (const char* name : {"malloc", "python"})
            if (entry->first.process == process && entry->first.group.find(name) != std::string::npos)
                return false;
    return true;
}

} // namespace

const Series& liveHeapOf(const Run& run, ProcessId process) {
    // A program with a malloc of its own has an agent too, which has seen none of its heap.
    const Series& heap = run.seriesOf(Metric::Heap, process);
    const bool whole = heap.extremes(0, heap.points().size()).highest > 0 && !*run.sinceAttach();
    return whole ? heap : run.seriesOf(Dimension::Runtime, runtime_heap::kMallocUsed, process);
}

std::optional<Bytes> betweenCensuses(const Series& series, Time time) {
    const auto points = series.points();
    const std::size_t next = series.countUntil(time);
    if (next == 0 || next == points.size() || !points[next - 1].known() || !points[next].known())
        return series.valueAt(time);
    const auto [before, after] = std::pair(points[next - 1], points[next]);
    return before.value + Bytes(double(after.value - before.value) * toSeconds(time - before.time) /
                                toSeconds(after.time - before.time));
}

NamedSeries privateMemoryOf(const Run& run, ProcessId process) {
    if (const Series& heap = run.seriesOf(Dimension::Runtime, runtime_heap::kResident, process); !heap.empty()) {
        const Series& whole = run.seriesOf(Dimension::Kind, kind::kPrivate, process);
        const Series rest = without(whole, heap);
        return {{run.runtimeOf(process) + " heap", without(whole, rest)}, {kind::kPrivate, rest}};
    }
    const auto split = heapSplitOf(run, process);
    return !split ? NamedSeries()
                  : NamedSeries{{kind::kLiveHeap, split->live},
                                {kind::kMapped, split->mapped},
                                {kind::kSlack, split->slack},
                                {kind::kUnexplained, split->unexplained}};
}

std::optional<HeapSplit> heapSplitOf(const Run& run, ProcessId process) {
    const auto owned = run.series.find({Dimension::Kind, kind::kPrivate, process});
    const Series& heap = liveHeapOf(run, process);
    if (owned == run.series.end() || owned->second.empty() || heap.empty() || !run.runtimeOf(process).empty())
        return {};
    const Series& anonymous = owned->second;
    const Series& mapped = run.seriesOf(Metric::Mapped, process);
    const Series& rss = run.seriesOf(Metric::Rss, process);
    const auto arenas = run.series.find({Dimension::Mapping, kind::kHeapMapping, process});
    const auto inherited = run.series.find({Dimension::Kind, kind::kSharedAfterFork, process});
    const auto sizeOf = [&](auto entry, Time time) {
        return entry == run.series.end() ? 0 : entry->second.valueAt(time).value_or(0);
    };
    const bool walked = &heap != &run.seriesOf(Metric::Heap, process);
    const Series& counted = run.seriesOf(Dimension::Runtime, runtime_heap::kMallocFree, process);
    HeapSplit split;
    Time measured{};
    const bool slackIsInArenas = keepsSlackInArenas(run, process);
    const Series moments = sumOf(std::array{anonymous, heap, mapped});
    for (const Point& moment : moments.points()) {
        const auto whole = anonymous.valueAt(moment.time);
        if (moment.time < anonymous.start())
            continue;
        // The mappings are read less often than the heap. If RSS has fallen since, what was freed has been
        // given back and is no slack, so the heap is taken as it was then.
        const Time changed = anonymous.points()[anonymous.countUntil(moment.time) - 1].time;
        if (measured < changed || rss.valueAt(moment.time) >= rss.valueAt(measured))
            measured = moment.time;
        const auto inUse = walked ? betweenCensuses(heap, measured) : heap.valueAt(measured);
        const Bytes live = std::min(whole.value_or(0), inUse.value_or(whole.value_or(0)));
        // The program's mappings may be shared, or untouched. What lies in the allocator's arenas is not theirs.
        const Bytes ofAllocator = std::max(live, sizeOf(arenas, moment.time) - sizeOf(inherited, moment.time));
        const Bytes own =
            std::max<Bytes>(0, std::min(whole.value_or(0) - ofAllocator,
                                        mapped.valueAt(measured).value_or(0) -
                                            run.seriesOf(Metric::SharedMemory, process).valueAt(measured).value_or(0)));
        split.live.append({moment.time, whole ? live : kUnknown});
        split.mapped.append({moment.time, whole ? own : kUnknown});
        // A walk has counted what is free. The rest is another allocator's, or came after the last census.
        const auto free = walked ? betweenCensuses(counted, measured) : std::nullopt;
        const Bytes beyond = whole.value_or(0) - live - own - free.value_or(sizeOf(arenas, moment.time));
        const Bytes unexplained =
            (slackIsInArenas || free) && beyond > std::max(kLeastUnexplained, live / 4) ? beyond : 0;
        split.slack.append({moment.time, whole ? *whole - live - own - unexplained : kUnknown});
        if (unexplained > 0 || !split.unexplained.empty())
            split.unexplained.append({moment.time, whole ? unexplained : kUnknown});
    }
    for (Series* part : {&split.live, &split.mapped, &split.slack, &split.unexplained})
        part->holdUntil(anonymous.end());
    return split;
}

Bytes unexplainedByStacks(const Run& run) {
    if (!run.info.stackInterval || run.info.imported() || *run.sinceAttach())
        return 0;
    std::vector<Series> parts;
    for (const Process& process : run.processes) {
        if (process.peakRss < kLeastUnexplained || isBriefChild(process) || !run.runtimeOf(process.id).empty())
            continue;
        const Series& heap = run.seriesOf(Metric::Heap, process.id);
        const Series& anonymous = run.seriesOf(Metric::Anonymous, process.id);
        // After an exec into a program without the agent, the heap stands at 0.
        const bool seen = !heap.empty() && (heap.points().back().value != 0 || anonymous.empty() ||
                                            heap.valueAt(anonymous.peak().value_or(Point{}).time) > 0);
        if (const auto split = seen ? heapSplitOf(run, process.id) : std::nullopt)
            parts.push_back(split->unexplained);
        else if (!seen && process.readings > 1 && run.seriesOf(Metric::Mapped, process.id).highest() == 0)
            parts.push_back(anonymous);
    }
    const Bytes most = sumOf(parts).highest();
    return most >= kLeastUnexplained ? most : 0;
}

std::optional<Bytes> anonymousAt(const Run& run, ProcessId process, Time time) {
    const auto rss = run.seriesOf(Metric::Rss, process).valueAt(time);
    const auto file = run.seriesOf(Metric::File, process).valueAt(time);
    const auto shared = run.seriesOf(Metric::SharedMemory, process).valueAt(time);
    return rss && file && shared ? std::optional(*rss - *file - *shared) : std::nullopt;
}

} // namespace tidemark

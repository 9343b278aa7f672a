#include "model/analysis/heap_split.h"

#include "model/core/kinds.h"

namespace tidemark {

std::optional<HeapSplit> heapSplitOf(const Run& run, ProcessId process) {
    const auto owned = run.series.find({kind::kDimension, kind::kPrivate, process});
    const Series& heap = run.seriesOf(Metric::Heap, process);
    // A program with a malloc of its own has an agent too, which has seen none of its heap.
    if (owned == run.series.end() || heap.extremes(0, heap.points().size()).highest <= 0 || *run.sinceAttach())
        return {};
    const Series& anonymous = owned->second;
    const Series& mapped = run.seriesOf(Metric::Mapped, process);
    const Series& rss = run.seriesOf(Metric::Rss, process);
    const auto arenas = run.series.find({"mapping", kind::kHeapMapping, process});
    const auto inherited = run.series.find({kind::kDimension, kind::kSharedAfterFork, process});
    const auto sizeOf = [&](auto entry, Time time) {
        return entry == run.series.end() ? 0 : entry->second.valueAt(time).value_or(0);
    };
    HeapSplit split;
    Time measured{};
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
        const Bytes live = std::min(whole.value_or(0), heap.valueAt(measured).value_or(whole.value_or(0)));
        // The program's mappings may be shared, or untouched. What lies in the allocator's arenas is not theirs.
        const Bytes ofAllocator = std::max(live, sizeOf(arenas, moment.time) - sizeOf(inherited, moment.time));
        const Bytes own =
            std::max<Bytes>(0, std::min(whole.value_or(0) - ofAllocator,
                                        mapped.valueAt(measured).value_or(0) -
                                            run.seriesOf(Metric::SharedMemory, process).valueAt(measured).value_or(0)));
        split.live.append({moment.time, whole ? live : kUnknown});
        split.mapped.append({moment.time, whole ? own : kUnknown});
        split.slack.append({moment.time, whole ? *whole - live - own : kUnknown});
    }
    for (Series* part : {&split.live, &split.mapped, &split.slack})
        part->holdUntil(anonymous.end());
    return split;
}

std::optional<Bytes> anonymousAt(const Run& run, ProcessId process, Time time) {
    const auto rss = run.seriesOf(Metric::Rss, process).valueAt(time);
    const auto file = run.seriesOf(Metric::File, process).valueAt(time);
    const auto shared = run.seriesOf(Metric::SharedMemory, process).valueAt(time);
    return rss && file && shared ? std::optional(*rss - *file - *shared) : std::nullopt;
}

} // namespace tidemark

#include "model/analysis/holders/heap_totals.h"
#include "model/core/activity.h"

namespace tidemark {

HeapTotals heapTotalsOf(const Run& run, const StackSource& stacks, ProcessId process) {
    const auto sum = [&](HeapQuestion::Kind kind, Time time) {
        Amount total;
        for (const HeapProfile::Entry& entry : stacks.answer({kind, {time, time}, process}).entries)
            total += entry.amount;
        return total;
    };
    std::optional<std::int64_t> temporary;
    for (const auto& [key, series] : run.seriesIn(Dimension::Activity))
        if (key.group == activity::kTemporaryAllocations && !series.empty() &&
            (process == ProcessId::Tree || key.process == process))
            temporary = temporary.value_or(0) + series.points().back().value;
    return {sum(HeapQuestion::Kind::Live, heapPeakOf(run, process).value_or(Time{})).bytes,
            sum(HeapQuestion::Kind::Allocated, {}), sum(HeapQuestion::Kind::Live, heapExitOf(run, process)), temporary};
}

} // namespace tidemark

// The few figures that sum up a run's heap.
#pragma once

#include "model/analysis/holders/heap_profile.h"

namespace tidemark {

struct HeapTotals {
    Bytes peak = 0;
    Amount allocated;
    Amount left;                           ///< In the last snapshot.
    std::optional<std::int64_t> temporary; ///< Blocks. Not every source of stacks counts them.
};

HeapTotals heapTotalsOf(const Run& run, const StackSource& stacks, ProcessId process);

} // namespace tidemark

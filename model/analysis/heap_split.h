// Divides a process's private anonymous memory by what the agent knows about it.
#pragma once

#include "model/core/run.h"

namespace tidemark {

/// The three add up to the private anonymous memory. Live blocks are taken to be resident, so that memory which
/// was allocated and never touched can only make the slack smaller.
struct HeapSplit {
    Series live;
    Series mapped;
    Series slack;
};

/// Empty unless the agent saw all of the process's allocations.
std::optional<HeapSplit> heapSplitOf(const Run& run, ProcessId process);

/// RSS without its file-backed and shared-memory parts.
std::optional<Bytes> anonymousAt(const Run& run, ProcessId process, Time time);

} // namespace tidemark

// Divides a process's private anonymous memory by what the agent knows about it.
#pragma once

#include "model/core/run.h"

namespace tidemark {

using NamedSeries = std::vector<std::pair<std::string, Series>>;

/// These add up to the private anonymous memory. Live blocks are taken to be resident, so that memory which
/// was allocated and never touched can only make the slack smaller.
struct HeapSplit {
    Series live;
    Series mapped;
    Series slack;
    Series unexplained; ///< Empty unless there is much of it.
};

/// What malloc has handed out, if the agent saw all of it or censuses have walked the heap. Else empty.
const Series& liveHeapOf(const Run& run, ProcessId process);
/// Censuses can be minutes apart, and what a leak gains meanwhile is no slack. So this draws a line from each to the
/// next.
std::optional<Bytes> betweenCensuses(const Series& series, Time time);
/// Empty without a live heap, and where a runtime has a heap of its own.
std::optional<HeapSplit> heapSplitOf(const Run& run, ProcessId process);
/// The groups that take the place of its private anonymous memory, if anything is known about that.
NamedSeries privateMemoryOf(const Run& run, ProcessId process);

/// The most anonymous memory that stacks did not account for at one time: in processes that had none, and in
/// mappings that went past the hooks. 0 for a run without stacks, or one that joined its processes late.
Bytes unexplainedByStacks(const Run& run);

/// RSS without its file-backed and shared-memory parts.
std::optional<Bytes> anonymousAt(const Run& run, ProcessId process, Time time);

} // namespace tidemark

// The memory that a program holds.
//
// RSS is a poor witness: the kernel reclaims file pages, and neighbours change PSS. What a program holds is its
// anonymous memory, shared memory, huge pages and swap, less what it has freed lazily.
#pragma once

#include "model/core/run.h"

namespace tidemark {

/// What one process holds, or the whole tree with each shared page counted once. Empty if the run cannot tell.
Series heldMemoryOf(const Run& run, ProcessId process);

/// The most by which a process's RSS was seen to be off.
Bytes rssErrorOf(const Run& run, ProcessId process);

} // namespace tidemark

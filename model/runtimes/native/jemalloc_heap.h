// Counts jemalloc 5's blocks by size, from the records that it keeps for its extents. It needs no symbol.
#pragma once

#include "model/runtimes/runtime.h"

#include <span>

namespace tidemark::native {

/// The number of blocks of each size. Those in threads' caches count as live. Empty if it is not jemalloc's memory.
std::map<std::uint64_t, std::int64_t> jemallocBlocks(TargetMemory& memory, std::span<const Mapping> mappings);

} // namespace tidemark::native

// Sorts a process's resident memory by mapping and by kind, from /proc/PID/smaps.
#pragma once

#include "model/system/proc.h"

#include <map>

namespace tidemark {

/// The sizes are PSS, so that they add up across a tree.
struct MemoryMap {
    ProcRollup totals;
    std::map<std::string, Bytes> byMapping;
    std::map<std::string, Bytes> byKind; ///< With the names in core/kinds.h, including those that are not resident.
};

/// Empty for a process that has no memory any more.
std::optional<MemoryMap> parseMemoryMap(std::string_view smaps);

} // namespace tidemark

// Sorts a process's resident memory by mapping and by kind, from /proc/PID/smaps.
#pragma once

#include "model/system/proc.h"

#include <functional>
#include <map>

namespace tidemark {

/// The sizes are PSS, so that they add up across a tree.
struct MemoryMap {
    ProcRollup totals;
    std::map<std::string, Bytes> byMapping;
    std::map<std::string, Bytes> byKind; ///< With the names in core/kinds.h, including those that are not resident.
    Bytes transparentHugePages = 0;
    /// Huge pages that other processes may map too, by their file. The kernel does not divide them.
    std::map<std::string, Bytes> sharedHugePages;
};

/// Gives an address in the stack that each thread was started with.
using StackAddresses = std::function<std::vector<std::uint64_t>()>;

/// Empty for a process that has no memory any more. Its `stackAddresses` are asked for only if needed.
std::optional<MemoryMap> parseMemoryMap(std::string_view smaps, const StackAddresses& stackAddresses = {});

} // namespace tidemark

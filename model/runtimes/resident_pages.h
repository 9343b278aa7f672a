// Which pages of a process's anonymous mappings hold anything, so that no scan visits address space that is only
// reserved. Sanitizers and arena allocators reserve terabytes.
#pragma once

#include "model/runtimes/census_budget.h"
#include "model/runtimes/mappings.h"
#include "model/system/descriptor.h"

#include <map>

namespace tidemark {

inline constexpr Address kTargetPage = 4096;

class ResidentPages {
public:
    ResidentPages(int pid, CensusBudget& budget);

    /// Gives each page's entry in /proc/PID/pagemap. Where that cannot be read, all count as present.
    void read(Address start, std::span<std::uint64_t> entries) const;
    static bool isPresent(std::uint64_t entry) { return entry >> 63 & 1; }
    static bool isSwapped(std::uint64_t entry) { return entry >> 62 & 1; }

    /// The first run of resident or swapped pages that ends after `from`, or an empty one at the mapping's end.
    Mapping runFrom(const Mapping& mapping, Address from);
    /// Whether some pages lie so far inside a huge mapping that they were not found.
    bool missedAny() const { return m_missedAny; }

private:
    using Runs = std::map<Address, Address>; ///< The start of each, by its end.

    Runs search(const Mapping& mapping);
    /// Returns how much of it belongs to this process alone.
    Bytes searchPiece(Address start, Address end, Runs& runs);
    Bytes heldIn(const Mapping& mapping);

    int m_pid;
    CensusBudget& m_budget;
    Descriptor m_pagemap;
    std::map<std::pair<Address, Address>, Runs> m_runs; ///< By mapping.
    std::vector<Region> m_regions;
    Bytes m_searchLeft;
    bool m_missedAny = false;
};

} // namespace tidemark

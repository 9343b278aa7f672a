// Which pages of a process's anonymous mappings hold anything, so that no scan visits address space that is only
// reserved. Sanitizers and arena allocators reserve terabytes.
#pragma once

#include "model/runtimes/process_image.h"

#include <map>

namespace tidemark {

class ResidentPages {
public:
    ResidentPages(const ProcessImage& image, const ProcessImage::Memory& memory, CensusBudget& budget);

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

    const ProcessImage& m_image;
    const ProcessImage::Memory& m_memory;
    CensusBudget& m_budget;
    std::map<std::pair<Address, Address>, Runs> m_runs; ///< By mapping.
    std::vector<Region> m_regions;
    Bytes m_searchLeft;
    bool m_missedAny = false;
};

} // namespace tidemark

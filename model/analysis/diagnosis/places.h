// Turns the growth of allocation sites into that of the user's own lines.
#pragma once

#include "model/analysis/diagnosis/shares.h"
#include "model/analysis/holders/heap_profile.h"

namespace tidemark {

struct Places {
    Rates shares;
    /// From the stacks at two moments. It counts garbage too, but misses no line that gains a little at many sites.
    Rates gained;
    std::map<std::string, Place> byLine;
};

/// Divides each site's share among the lines from which it gained blocks. Without stacks, the sites are the places.
/// What a runtime takes from the system for its own heap is no place.
Places placesOf(const Run& run, const Rates& sites, std::span<const TrendLine> lines, const StackSource& stacks);

} // namespace tidemark

// Turns what stacks have gained into the user's own lines.
#pragma once

#include "model/analysis/diagnosis/shares.h"
#include "model/analysis/holders/heap_profile.h"
#include "model/analysis/holders/own_code.h"

namespace tidemark {

/// Each line's share is the sum of its stacks'. Largest first.
std::vector<Place> placesOf(OwnCode& code, const std::map<StackId, double>& shares);

/// Divides each site's share among the lines from which it gained blocks. Without stacks, the sites are the places.
/// What a runtime takes from the system for its own heap is no place.
std::vector<Place> placesOf(const Run& run, const Rates& sites, std::span<const TrendLine> lines,
                            const StackSource& stacks);

} // namespace tidemark

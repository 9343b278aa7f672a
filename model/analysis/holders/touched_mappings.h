// Libraries map room ahead of need: OpenBLAS some hundred MiB, and Arrow a GiB. Only what they touch makes a peak.
#pragma once

#include "model/analysis/holders/heap_profile.h"

#include <set>

namespace tidemark {

/// Those whose blocks are large mappings.
std::set<StackId> mappingStacksOf(const Run& run);
/// The names of their sites.
std::set<std::string> mappingSitesOf(const Run& run, const StackSource& stacks);

/// All the blocks that have stacks, with mappings cut down to the anonymous memory that the heap leaves unexplained.
Series touchedOf(const Run& run);

/// The same stacks, with what large mappings hold at a moment cut down likewise. `run` must outlive it.
StackSource touchedOnly(const Run& run, const StackSource& stacks);

} // namespace tidemark

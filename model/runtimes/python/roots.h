// The objects that are known by a name of their own: globals, class attributes, caches and locals.
#pragma once

#include "model/runtimes/python/graph_reader.h"
#include "model/runtimes/python/lasting_locals.h"

namespace tidemark::python {

/// Gives the graph its tiers of roots. Returns the number of calls that have not returned, of each function that has
/// several.
std::vector<Fill> addRoots(Heap& heap, std::span<const CallStack> stacks, LastingLocals& lasting);

} // namespace tidemark::python

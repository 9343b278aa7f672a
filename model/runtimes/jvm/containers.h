// The lengths of the JDK's collections, and the bounds of those that have one.
#pragma once

#include "model/runtimes/jvm/copied_heap.h"

namespace tidemark::jvm {

/// None for any other object, and for a collection that only wraps another.
std::optional<Fill> fillOfCollection(CopiedHeap& heap, const Object& object, CensusBudget& budget);

} // namespace tidemark::jvm

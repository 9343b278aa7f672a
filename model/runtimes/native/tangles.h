// Finds objects that all lead to each other, as a toolkit's widgets do. A pointer to one of them reaches them all, and
// does not own them.
#pragma once

#include "model/runtimes/graph/object_graph.h"
#include "model/runtimes/native/roots.h"

namespace tidemark::native {

/// Cuts the pointers into each tangle that has no owner by name, and gives it a root of its own. `graph` has only
/// blocks.
void detachTangles(ObjectGraph& graph, std::vector<NativeRoot>& roots, CensusBudget& budget);

} // namespace tidemark::native

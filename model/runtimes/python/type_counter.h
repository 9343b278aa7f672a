// Counts objects by type as it passes them, for a heap whose graph would not fit. It keeps one bit for each.
#pragma once

#include "model/core/census.h"
#include "model/runtimes/python/graph_reader.h"

namespace tidemark::python {

/// By the index of each type in Objects::types().
std::vector<Count> countTypes(Objects& objects, const Seeds& seeds);

} // namespace tidemark::python

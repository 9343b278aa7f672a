// Every object of a program that can be found, and the references between them.
#pragma once

#include "model/python/dominators.h"
#include "model/python/objects.h"

#include <stop_token>

namespace tidemark::python {

struct ObjectGraph {
    // Indexed by node; element 0 is not used.
    std::vector<Address> addresses{0};
    std::vector<std::uint32_t> types{0};
    std::vector<Bytes> sizes{0}; ///< 0 for an object that was torn, which is not counted.
    Edges edges;
};

/// Throws if there are more than `mostObjects`, or if it is stopped.
ObjectGraph readGraph(Objects& objects, const RuntimeState& runtime, std::size_t mostObjects,
                      const std::stop_token& stop);

} // namespace tidemark::python

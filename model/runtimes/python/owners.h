// Gives every object to one owner, under a name that a programmer recognises. docs/python.md has the rules.
#pragma once

#include "model/runtimes/python/containers.h"

namespace tidemark::python {

struct Ownership {
    std::vector<std::string> names;
    std::vector<std::uint32_t> owners; ///< For each node, an index into `names`.
    std::vector<std::string> fullCaches;
    Containers containers;
    std::map<std::string, std::string> originals; ///< As in a Census.
};

Ownership ownersOf(Objects& objects, const ObjectGraph& graph, const RuntimeState& runtime);

} // namespace tidemark::python

// The objects that are known by a name of their own: globals, class attributes, caches and locals.
#pragma once

#include "model/runtimes/python/object_graph.h"

#include <unordered_map>

namespace tidemark::python {

struct Root {
    /// Of several names, those of the first rank count.
    enum Rank { Definition, Global, ClassAttribute, Local, Self } rank = Definition;
    std::string holder; ///< Takes it if it is small.
    bool standard = false;
    std::vector<std::string> names;
    std::string original; ///< Of those, the program's own that is oldest. Other modules have imported it.
};

struct Roots {
    /// The standard library comes last, or its registries of threads and tasks would own all that runs.
    enum Tier { ProgramGlobals, ProgramLocals, StandardGlobals, StandardLocals, kTiers };

    std::unordered_map<Node, Root> named;
    std::array<std::vector<Node>, kTiers> tiers;
    std::vector<std::string> fullCaches;
    std::unordered_map<std::string, std::int64_t> calls; ///< Those that have not returned, by "module.function()".
};

Roots rootsOf(Objects& objects, const ObjectGraph& graph, const RuntimeState& runtime);

} // namespace tidemark::python

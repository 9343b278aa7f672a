// Follows an owner down through string keys and tracebacks, to the containers that hold its memory.
#pragma once

#include "model/runtimes/python/object_graph.h"
#include "model/runtimes/runtime.h"

#include <map>

namespace tidemark::python {

struct Retention {
    const ObjectGraph& graph;
    const std::vector<Node>& dominators;
    const std::vector<Bytes>& retained;
};

void addContainers(Objects& objects, const Retention& retention, Node owner, const std::string& path,
                   Containers& containers);

struct Fill {
    std::int64_t length = 0;
    std::int64_t capacity = 0; ///< 0 if there is no bound.
};
std::optional<Fill> fillOf(Objects& objects, Address object, Form form);

} // namespace tidemark::python

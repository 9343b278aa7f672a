#include "model/runtimes/graph/object_graph.h"

namespace tidemark {

void ObjectGraph::reserve(std::size_t nodes) {
    m_nodes.reserve(nodes);
    m_sizes.reserve(nodes);
    edges.ends.reserve(nodes);
    edges.targets.reserve(2 * nodes);
}

} // namespace tidemark

#include "model/runtimes/graph/object_graph.h"

namespace tidemark {

void ObjectGraph::reserve(std::size_t nodes) {
    reserveLarge(m_nodes, nodes);
    reserveLarge(m_sizes, nodes);
    reserveLarge(edges.ends, nodes);
    reserveLarge(edges.targets, 2 * nodes);
}

} // namespace tidemark

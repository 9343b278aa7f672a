#include "model/runtimes/graph/object_graph.h"

namespace tidemark {

void ObjectGraph::reserve(std::size_t nodes) {
    m_nodes.reserve(nodes);
    m_sizes.reserve(nodes);
    edges.ends.reserve(nodes);
    edges.targets.reserve(2 * nodes);
}

Node ObjectGraph::add(Address address, TypeId type) {
    if (std::size_t(type) > kMostTypes)
        throw Error("it has more types than a census can count");
    m_nodes.push_back(address >> 3 << kTypeBits | std::uint64_t(type));
    m_sizes.push_back(0);
    return end() - 1;
}

void ObjectGraph::setSize(Node node, Bytes size) {
    m_sizes[node] = std::uint32_t(std::min<Bytes>(size, kHuge));
    if (size >= kHuge)
        m_hugeSizes[node] = size;
}

} // namespace tidemark

// Finds a graph's node by its address, in five to eleven bytes for each.
#pragma once

#include "model/runtimes/graph/object_graph.h"

namespace tidemark::python {

/// An open hash table of nodes alone, since the graph has their addresses. The objects of one page get neighbouring
/// slots, so that looking them up in order stays in the processor's cache.
class NodeIndex {
public:
    static constexpr Node kMostNodes = 1 << 27;

    explicit NodeIndex(const ObjectGraph& graph) : m_graph(graph) {}

    /// 0 if there is none.
    Node find(Address address) const { return m_slots[slotOf(address)] % kMostNodes; }

    /// For the graph's newest node.
    void add(Node node) {
        if (node < m_slots.size() / 4 * 3) {
            put(node);
            return;
        }
        const std::size_t size = 2 * m_slots.size();
        m_slots = std::vector<std::uint32_t>();
        m_slots = largeArray<std::uint32_t>(size);
        for (Node each = 1; each <= node; ++each)
            put(each);
    }

private:
    static std::uint64_t hashOfPage(Address address) { return (address >> 12) * 0x9E3779B97F4A7C15; }
    /// The bits of a slot that the node leaves, which spare most looks at other nodes' addresses.
    static std::uint32_t tagOf(Address address) {
        return std::uint32_t((hashOfPage(address) >> 20) + (address >> 4)) * kMostNodes;
    }

    std::size_t slotOf(Address address) const {
        const std::size_t mask = m_slots.size() - 1;
        const std::uint32_t tag = tagOf(address);
        std::size_t slot = (hashOfPage(address) >> 32) + (address % 4096 >> 3);
        for (std::size_t step = 1;; slot += step++) {
            const std::uint32_t entry = m_slots[slot & mask];
            if (entry == 0 || ((entry ^ tag) < kMostNodes && m_graph.address(entry % kMostNodes) == address))
                return slot & mask;
        }
    }
    void put(Node node) { m_slots[slotOf(m_graph.address(node))] = tagOf(m_graph.address(node)) | node; }

    const ObjectGraph& m_graph;
    std::vector<std::uint32_t> m_slots = std::vector<std::uint32_t>(1 << 16);
};

} // namespace tidemark::python

// Marks what can be reached in a graph.
#pragma once

#include "model/runtimes/graph/dominators.h"

namespace tidemark::native {

class Flood {
public:
    Flood(const Edges& edges, CensusBudget& budget) : m_edges(edges), m_budget(budget), m_marked(edges.ends.size()) {
        m_marked[0] = true; // An edge to it leads nowhere.
    }

    /// Returns the nodes that this has marked, which lasts until the next call.
    std::span<const Node> from(std::span<const Node> starts) {
        m_found.clear();
        mark(starts);
        for (std::size_t next = 0; next < m_found.size(); ++next) // NOLINT(modernize-loop-convert): it grows.
            mark(m_edges.from(m_found[next]));
        return m_found;
    }
    std::span<const Node> from(Node start) { return from(std::span(&start, 1)); }

    bool has(Node node) const { return node != 0 && m_marked[node]; }

private:
    void mark(std::span<const Node> nodes) {
        for (const Node node : nodes) {
            m_budget.step();
            if (!m_marked[node])
                m_found.push_back(node);
            m_marked[node] = true;
        }
    }

    const Edges& m_edges;
    CensusBudget& m_budget;
    std::vector<bool> m_marked;
    std::vector<Node> m_found;
};

} // namespace tidemark::native

#include "model/runtimes/native/lost_blocks.h"

namespace tidemark::native {

/// The number of structures that the unreached blocks make up.
std::size_t LostBlocks::countHeads(std::span<const Node> unreached) const {
    std::vector<bool> seen(m_graph.end(), true);
    for (const Node node : unreached)
        seen[node] = false;
    std::vector<bool> pointedTo(seen.size());
    for (const Node node : unreached)
        for (const Node target : m_graph.edges.from(node))
            pointedTo[target] = true;
    std::size_t heads = 0;
    for (const bool inCycle : {false, true}) {
        for (const Node head : unreached) {
            if (seen[head] || pointedTo[head] != inCycle)
                continue;
            ++heads;
            for (std::vector<Node> ahead{head}; !ahead.empty();) {
                m_budget.step();
                const Node node = ahead.back();
                ahead.pop_back();
                if (!seen[node])
                    std::ranges::copy(m_graph.edges.from(node), std::back_inserter(ahead));
                seen[node] = true;
            }
        }
    }
    return heads;
}

std::vector<const Owner*> LostBlocks::ownersOfUnreached(std::span<const Node> nodes) {
    const bool tooMany = countHeads(nodes) > m_inRegisters;
    std::vector<const Owner*> result;
    result.reserve(nodes.size());
    m_unreached.reserve(nodes.size());
    for (const Node node : nodes) {
        m_budget.step();
        m_unreached.push_back(m_graph.address(node) << 16 | std::uint16_t(m_graph.size(node) / 16));
        const bool lost = tooMany && std::ranges::binary_search(m_before, m_unreached.back());
        result.push_back(lost ? &owners::kLost : &owners::kNotTraced);
    }
    return result;
}

} // namespace tidemark::native

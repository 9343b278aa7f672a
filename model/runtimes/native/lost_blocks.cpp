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
    constexpr double kNearlyAll = 0.9;
    m_unreached.reserve(nodes.size());
    std::int64_t confirmed = 0;
    Bytes stayed = 0;
    // Those that had been missed twice, or else all.
    const bool hadOld = std::ranges::any_of(m_before, [](const Key& key) { return key.isNew == 0; });
    const auto weightOf = [&](const Key& key) { return hadOld && key.isNew ? 0 : Bytes(key.size); };
    for (const Node node : nodes) {
        m_budget.step();
        const Address address = m_graph.address(node);
        const auto size = std::uint16_t(m_graph.size(node) / 16);
        const auto before =
            std::ranges::lower_bound(m_before, address, {}, [](const Key& key) -> Address { return key.address; });
        const bool again = before != m_before.end() && before->address == address && before->size == size;
        confirmed += again && before->isNew ? 1 : 0;
        stayed += again ? weightOf(*before) : 0;
        m_unreached.push_back({address, size, !again});
    }
    const auto doubted = std::ranges::count_if(m_before, [](const Key& key) { return key.isNew != 0; });
    const bool newAreLost = confirmed > 0 && double(confirmed) >= kNearlyAll * double(doubted);
    Bytes suspected = 0;
    for (const Key& key : m_before)
        suspected += weightOf(key);
    const bool losing = 2 * stayed >= suspected && countHeads(nodes) > m_inRegisters;
    std::vector<const Owner*> result;
    result.reserve(nodes.size());
    for (const Key& key : m_unreached)
        result.push_back(losing && (!key.isNew || newAreLost) ? &owners::kLost : &owners::kNotTraced);
    return result;
}

} // namespace tidemark::native

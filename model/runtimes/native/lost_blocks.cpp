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

std::uint8_t LostBlocks::contentOf(Node node) const {
    constexpr Bytes kHashed = 32;
    std::uint64_t hash = 0;
    for (Bytes offset = 0; offset < std::min(kHashed, m_graph.size(node) - 16); offset += 8)
        hash = (hash + m_memory.word(m_graph.address(node) + offset)) * 0x9E3779B97F4A7C15;
    return std::uint8_t(hash >> 56);
}

/// By node: whether those that have `changed` lead to it, by way of unreached ones.
std::vector<bool> LostBlocks::belowChanged(std::span<const Node> unreached, std::vector<Node> changed) const {
    std::vector<bool> open(m_graph.end());
    for (const Node node : unreached)
        open[node] = true;
    std::vector<bool> below(m_graph.end());
    while (!changed.empty()) {
        m_budget.step();
        const Node node = changed.back();
        changed.pop_back();
        if (open[node] && !below[node])
            std::ranges::copy(m_graph.edges.from(node), std::back_inserter(changed));
        below[node] = true;
    }
    return below;
}

std::vector<const Owner*> LostBlocks::ownersOfUnreached(std::span<const Node> nodes) {
    constexpr double kNearlyAll = 0.9;
    constexpr std::uint32_t kNotBefore = UINT32_MAX;
    const std::vector<Key>& before = m_before.blocks;
    std::vector<std::uint32_t> places; // In `before`.
    std::vector<Node> changed = std::move(m_changing);
    for (const Node node : nodes) {
        m_budget.step();
        const Key key{m_graph.address(node), std::uint64_t(m_graph.size(node)) / 16 % (1 << 15), true};
        const auto same = std::ranges::lower_bound(before, Address(key.address), {},
                                                   [](const Key& each) -> Address { return each.address; });
        const bool again = same != before.end() && same->address == key.address && same->size == key.size;
        places.push_back(again ? std::uint32_t(same - before.begin()) : kNotBefore);
        m_unreached.blocks.push_back(key);
        m_unreached.contents.push_back(contentOf(node));
        if (again && m_before.contents[places.back()] != m_unreached.contents.back())
            changed.push_back(node);
    }
    const std::vector<bool> inUse = belowChanged(nodes, std::move(changed));

    // What seemed lost is what had been missed twice, or else all that had been missed.
    const bool hadOld = std::ranges::any_of(before, [](const Key& key) { return key.isNew == 0; });
    const auto seemedLost = [&](const Key& key) { return key.inUse || (hadOld && key.isNew) ? 0 : Bytes(key.size); };
    Bytes suspected = 0;
    for (const Key& key : before)
        suspected += seemedLost(key);
    Bytes stayed = 0;
    std::int64_t confirmed = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        m_unreached.blocks[i].inUse = inUse[nodes[i]];
        if (places[i] == kNotBefore || inUse[nodes[i]] || before[places[i]].inUse)
            continue;
        m_unreached.blocks[i].isNew = 0;
        stayed += seemedLost(before[places[i]]);
        confirmed += before[places[i]].isNew;
    }
    const auto doubted = std::ranges::count_if(before, [](const Key& key) { return key.isNew && !key.inUse; });
    const bool newAreLost = confirmed > 0 && double(confirmed) >= kNearlyAll * double(doubted);
    const bool losing = 2 * stayed >= suspected && countHeads(nodes) > m_inRegisters;
    std::vector<const Owner*> result;
    result.reserve(nodes.size());
    for (const Key& key : m_unreached.blocks)
        result.push_back(losing && !key.inUse && (!key.isNew || newAreLost) ? &owners::kLost : &owners::kNotTraced);
    return result;
}

} // namespace tidemark::native

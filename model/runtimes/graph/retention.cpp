// A program runs while it is read, so an object may be freed and its address used again between the reading of a
// reference and that of its target. One such false edge can hand a whole structure to the wrong owner. So the edges on
// which much memory depends are read a second time, and those that have gone count only where nothing else leads.
#include "model/runtimes/graph/ownership.h"

#include <algorithm>
#include <ranges>

namespace tidemark {
namespace {

/// The edges to a node that retains this much, and this share of the heap, are checked, and so are the edges to their
/// sources, for a few steps back.
constexpr Bytes kSmallestChecked = 128 * kKiB;
constexpr Bytes kPartsOfTheHeapChecked = 200;
constexpr int kStepsChecked = 3;
constexpr int kMostHoldersChecked = 2000;
/// Reading a larger container again would cost too much.
constexpr std::size_t kMostEdgesOfAHolder = 20'000;

struct GoneEdge {
    Node from = 0;
    Node to = 0;
    std::uint32_t place = 0;
};

/// `last` is a further tier of roots.
Ownership withDominators(ObjectGraph& graph, std::vector<Node> last, CensusBudget& budget) {
    std::vector<std::vector<Node>> tiers;
    std::vector<Node> reserved;
    for (const RootTier& tier : graph.tiers) {
        std::vector<Node>& nodes = tiers.emplace_back();
        std::ranges::transform(tier.roots, std::back_inserter(nodes), &Root::node);
        if (tier.reserved)
            reserved.insert(reserved.end(), nodes.begin(), nodes.end());
    }
    tiers.push_back(std::move(last));
    return {graph, budget, dominatorsOf(graph.edges, tiers, budget, reserved)};
}

void addRetained(Ownership& ownership) {
    ownership.retained = largeArray<Bytes>(ownership.graph.end());
    for (const Node node : std::views::reverse(ownership.dominators.order)) {
        ownership.budget.step();
        ownership.retained[node] += ownership.graph.size(node);
        ownership.retained[ownership.dominators.parent[node]] += ownership.retained[node];
    }
}

class EdgeChecker {
public:
    EdgeChecker(const Ownership& ownership, Speller& speller) : m_ownership(ownership), m_speller(speller) {}
    std::vector<GoneEdge> goneEdges();

private:
    /// An edge back to a dominator decides nothing.
    bool dominates(Node above, Node node) const;
    /// Returns whether it has an edge that matters, and that is still there.
    bool check(Node holder);

    const Ownership& m_ownership;
    Speller& m_speller;
    std::vector<bool> m_matters = std::vector<bool>(m_ownership.graph.end());
    std::vector<GoneEdge> m_gone;
    int m_holdersLeft = kMostHoldersChecked;
};

bool EdgeChecker::dominates(Node above, Node node) const {
    constexpr int kMostAncestors = 64;
    for (int step = 0; node != 0 && node != above && step < kMostAncestors; ++step)
        node = m_ownership.dominators.parent[node];
    return node == above;
}

bool EdgeChecker::check(Node holder) {
    const ObjectGraph& graph = m_ownership.graph;
    std::optional<std::vector<Address>> referents;
    bool holds = false;
    for (const Node& target : graph.edges.from(holder)) {
        m_ownership.budget.step();
        if (!m_matters[target] || dominates(target, holder))
            continue;
        if (!referents) {
            if (m_holdersLeft == 0 || graph.edges.from(holder).size() > kMostEdgesOfAHolder)
                return false;
            --m_holdersLeft;
            referents = m_speller.referentsNow(holder);
            if (!referents)
                return false;
            std::ranges::sort(*referents);
        }
        if (std::ranges::binary_search(*referents, graph.address(target)))
            holds = true;
        else
            m_gone.push_back({holder, target, std::uint32_t(&target - graph.edges.targets.data())});
    }
    return holds;
}

std::vector<GoneEdge> EdgeChecker::goneEdges() {
    const Dominators& dominators = m_ownership.dominators;
    std::vector<bool> settled(m_matters.size()); // Roots, and what has had its turn.
    for (const RootTier& tier : m_ownership.graph.tiers)
        for (const Root& root : tier.roots)
            settled[root.node] = true;
    for (const Node root : dominators.borrowed)
        settled[root] = false;
    const Bytes least = std::max(kSmallestChecked, m_ownership.retained[0] / kPartsOfTheHeapChecked);
    std::vector<Node> next;
    std::ranges::copy_if(dominators.order, std::back_inserter(next),
                         [&](Node node) { return m_ownership.retained[node] >= least; });
    std::vector<Node> holders;
    std::vector<bool> checked(m_matters.size());
    for (int step = 0; step < kStepsChecked && m_holdersLeft > 0; ++step) {
        std::erase_if(next, [&](Node node) { return settled[node]; });
        if (next.empty())
            break;
        m_matters.assign(m_matters.size(), false);
        for (const Node node : std::exchange(next, {}))
            m_matters[node] = settled[node] = checked[node] = true;
        for (Node holder = 1; holder < m_matters.size(); ++holder)
            if (dominators.parent[holder] != Dominators::kUnreached && check(holder))
                next.push_back(holder);
        holders.insert(holders.end(), next.begin(), next.end());
    }
    // The steps were read one after another, and an address may have changed hands between them. So those that held
    // are read once more, all at one moment.
    m_speller.lookAgain();
    m_matters = std::move(checked);
    m_holdersLeft = kMostHoldersChecked;
    for (const Node holder : holders)
        check(holder);
    return m_gone;
}

/// What nothing else leads to is in the last tier, and stays with the holder that it had.
void restoreWhereNeeded(Ownership& ownership, std::vector<GoneEdge> gone) {
    const std::span last = ownership.tier(ownership.graph.tiers.size());
    std::vector<bool> placed(ownership.graph.end());
    for (const Node node : std::span(ownership.dominators.order).first(ownership.dominators.order.size() - last.size()))
        placed[node] = true;
    std::ranges::sort(gone, {}, &GoneEdge::to);
    for (const Node node : last) {
        for (const GoneEdge& edge : std::ranges::equal_range(gone, node, {}, &GoneEdge::to)) {
            if (placed[edge.from] && ownership.dominators.parent[node] == 0) {
                ownership.dominators.parent[node] = edge.from;
                ownership.graph.edges.targets[edge.place] = node;
            }
        }
        placed[node] = true;
    }
}

} // namespace

Ownership dominated(ObjectGraph& graph, Speller& speller, CensusBudget& budget) {
    std::optional<Ownership> ownership = withDominators(graph, {}, budget);
    addRetained(*ownership);
    const std::vector<GoneEdge> gone = EdgeChecker(*ownership, speller).goneEdges();
    if (!gone.empty()) {
        std::vector<Node> targets;
        for (const GoneEdge& edge : gone) {
            graph.edges.targets[edge.place] = 0;
            targets.push_back(edge.to);
        }
        ownership.reset();
        ownership.emplace(withDominators(graph, std::move(targets), budget));
        restoreWhereNeeded(*ownership, gone);
        addRetained(*ownership);
    }
    ownership->owners = largeArray<OwnerId>(graph.end());
    return std::move(*ownership);
}

} // namespace tidemark

// The Semi-NCA algorithm, without recursion, as a linked list is millions of nodes deep.
#include "model/runtimes/dominators.h"

#include <algorithm>

namespace tidemark {
namespace {

/// A depth-first numbering. Number 0 stands above all the roots.
struct Search {
    std::vector<Node> nodes{0};
    std::vector<std::uint32_t> parent{0};
    std::vector<std::pair<std::uint32_t, std::uint32_t>> otherEdges; ///< To, and from.
    std::vector<std::size_t> tierEnds;
    std::vector<Node> borrowed;
};

Search searched(const Edges& edges, std::span<const std::vector<Node>> tiers, std::span<const Node> reserved,
                CensusBudget& budget) {
    Search search;
    search.nodes.reserve(edges.ends.size());
    search.parent.reserve(edges.ends.size());
    std::vector<std::uint32_t> number(edges.ends.size());
    std::vector<bool> isRoot(edges.ends.size());
    isRoot[0] = true; // An edge to node 0 leads nowhere.
    for (const Node root : reserved)
        isRoot[root] = true;
    std::vector<std::pair<Node, std::uint32_t>> path;
    const auto enter = [&](Node node, std::uint32_t parent) {
        number[node] = search.nodes.size();
        search.nodes.push_back(node);
        search.parent.push_back(parent);
        if (edges.ends[node - 1] != edges.ends[node])
            path.emplace_back(node, edges.ends[node - 1]);
    };

    for (const std::vector<Node>& roots : tiers) {
        const std::size_t firstOfTier = search.nodes.size();
        for (const Node root : roots)
            isRoot[root] = true;
        for (const Node root : roots) {
            if (number[root] == 0)
                enter(root, 0);
            else
                search.borrowed.push_back(root);
            while (!path.empty()) {
                budget.step();
                const std::uint32_t from = number[path.back().first];
                const Node target = edges.targets[path.back().second++];
                if (path.back().second == edges.ends[path.back().first])
                    path.pop_back();
                if (isRoot[target])
                    continue;
                if (number[target] == 0)
                    enter(target, from);
                else if (number[target] >= firstOfTier && search.parent[number[target]] != from)
                    search.otherEdges.emplace_back(number[target], from);
            }
        }
        search.tierEnds.push_back(search.nodes.size() - 1);
    }
    return search;
}

std::vector<std::uint32_t> semidominators(const Search& search, CensusBudget& budget) {
    const std::size_t count = search.nodes.size();
    std::vector<std::uint32_t> starts(count + 1);
    for (const auto& [to, from] : search.otherEdges) {
        budget.step();
        ++starts[to];
    }
    for (std::size_t i = 1; i <= count; ++i)
        starts[i] += starts[i - 1];
    std::vector<std::uint32_t> sources(search.otherEdges.size());
    for (const auto& [to, from] : search.otherEdges) {
        budget.step();
        sources[--starts[to]] = from;
    }

    std::vector<std::uint32_t> semi = search.parent;
    std::vector<std::uint32_t> ancestor = search.parent;
    std::vector<std::uint32_t> least(count); // The least semidominator from a node up to its `ancestor`.
    std::vector<std::uint32_t> path;
    for (std::uint32_t node = count - 1; node > 0; --node) {
        for (std::uint32_t edge = starts[node]; edge < starts[node + 1]; ++edge) {
            budget.step();
            const std::uint32_t from = sources[edge];
            for (std::uint32_t step = from; step > node && ancestor[step] > node; step = ancestor[step])
                path.push_back(step);
            for (; !path.empty(); path.pop_back()) {
                const std::uint32_t step = path.back();
                least[step] = std::min(least[step], least[ancestor[step]]);
                ancestor[step] = ancestor[ancestor[step]];
            }
            semi[node] = std::min(semi[node], from > node ? least[from] : from);
        }
        budget.step();
        least[node] = semi[node];
    }
    return semi;
}

} // namespace

Dominators dominatorsOf(const Edges& edges, std::span<const std::vector<Node>> tiers, CensusBudget& budget,
                        std::span<const Node> reserved) {
    Search search = searched(edges, tiers, reserved, budget);
    const std::vector<std::uint32_t> semi = semidominators(search, budget);
    Dominators result{.parent = std::vector<Node>(edges.ends.size(), Dominators::kUnreached)};
    std::vector<std::uint32_t>& dominator = search.parent;
    for (std::size_t node = 1; node < semi.size(); ++node) {
        for (budget.step(); dominator[node] > semi[node]; budget.step())
            dominator[node] = dominator[dominator[node]];
        result.parent[search.nodes[node]] = search.nodes[dominator[node]];
    }
    result.tierEnds = std::move(search.tierEnds);
    result.borrowed = std::move(search.borrowed);
    result.order = std::move(search.nodes);
    result.order.erase(result.order.begin());
    return result;
}

} // namespace tidemark

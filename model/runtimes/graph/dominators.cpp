// The Semi-NCA algorithm, without recursion, as a linked list is millions of nodes deep.
#include "model/runtimes/graph/dominators.h"

#include "model/runtimes/graph/large_arrays.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tidemark {
namespace {

/// A depth-first numbering. Number 0 stands above all the roots.
struct Search {
    std::vector<Node> nodes{0};
    std::vector<std::uint32_t> parent{0};
    std::vector<std::uint32_t> number; ///< By node.
    /// For each number, how many edges lead to it beside the one from its parent. Later, where their sources begin.
    std::vector<std::uint32_t> starts;
    std::vector<std::size_t> tierEnds;
    std::vector<Node> borrowed;
};

/// Whether an edge between two numbers bears on the dominators, and is not the one by which the search came.
bool isOtherEdge(const Search& search, std::uint32_t from, std::uint32_t to, std::size_t firstOfTier) {
    return to >= firstOfTier && search.parent[to] != from && search.parent[to] != 0;
}

Search searched(const Edges& edges, std::span<const std::vector<Node>> tiers, std::span<const Node> reserved,
                CensusBudget& budget) {
    Search search;
    reserveLarge(search.nodes, edges.ends.size());
    reserveLarge(search.parent, edges.ends.size());
    search.number = largeArray<std::uint32_t>(edges.ends.size());
    search.starts = largeArray<std::uint32_t>(edges.ends.size() + 1);
    std::vector<std::uint32_t>& number = search.number;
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
            else if (number[root] < firstOfTier && search.parent[number[root]] != 0)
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
                else if (isOtherEdge(search, from, number[target], firstOfTier))
                    ++search.starts[number[target]];
            }
        }
        search.tierEnds.push_back(search.nodes.size() - 1);
    }
    return search;
}

/// A second pass over the edges, since a list of them made in the first would be the largest part of a census.
std::vector<std::uint32_t> sourcesOfOtherEdges(const Edges& edges, Search& search, CensusBudget& budget) {
    std::vector<std::uint32_t> left = largeCopy(search.starts);
    std::inclusive_scan(search.starts.begin(), search.starts.end(), search.starts.begin());
    std::vector<std::uint32_t> sources(search.starts.back());
    std::uint32_t from = 1;
    for (const std::size_t last : search.tierEnds) {
        for (const std::uint32_t firstOfTier = from; from <= last; ++from) {
            for (const Node target : edges.from(search.nodes[from])) {
                budget.step();
                const std::uint32_t to = search.number[target];
                if (left[to] > 0 && to <= last && isOtherEdge(search, from, to, firstOfTier)) {
                    --left[to];
                    sources[--search.starts[to]] = from;
                }
            }
        }
    }
    search.number = std::vector<std::uint32_t>();
    return sources;
}

std::vector<std::uint32_t> semidominators(const Edges& edges, Search& search, CensusBudget& budget) {
    const std::size_t count = search.nodes.size();
    const std::vector<std::uint32_t> sources = sourcesOfOtherEdges(edges, search, budget);
    std::vector<std::uint32_t> semi = largeCopy(search.parent);
    std::vector<std::uint32_t> ancestor = largeCopy(search.parent);
    // The least semidominator from a node up to its `ancestor`. Until a node's turn, it is where its sources begin.
    std::vector<std::uint32_t> least = std::move(search.starts);
    std::uint32_t end = sources.size();
    std::vector<std::uint32_t> path;
    for (std::uint32_t node = count - 1; node > 0; --node) {
        for (std::uint32_t edge = least[node]; edge < end; ++edge) {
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
        end = std::exchange(least[node], semi[node]);
    }
    return semi;
}

} // namespace

Dominators dominatorsOf(const Edges& edges, std::span<const std::vector<Node>> tiers, CensusBudget& budget,
                        std::span<const Node> reserved) {
    Search search = searched(edges, tiers, reserved, budget);
    const std::vector<std::uint32_t> semi = semidominators(edges, search, budget);
    Dominators result{.parent = largeArray(edges.ends.size(), Dominators::kUnreached)};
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

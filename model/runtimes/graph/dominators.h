// Finds, for each object, the nearest one without which it could not be reached.
#pragma once

#include "model/runtimes/census_budget.h"

#include <cstdint>
#include <span>
#include <vector>

namespace tidemark {

/// Nodes count from 1.
using Node = std::uint32_t;

struct Edges {
    std::vector<std::uint32_t> ends{0}; ///< Those of node n end at ends[n], and begin at ends[n - 1].
    std::vector<Node> targets;

    std::span<const Node> from(Node node) const { return std::span(targets).first(ends[node]).subspan(ends[node - 1]); }
};

struct Dominators {
    static constexpr Node kUnreached = UINT32_MAX;

    std::vector<Node> order;           ///< The nodes that were reached, each after its dominator.
    std::vector<Node> parent;          ///< The immediate dominator; 0 for a root, and for what several roots share.
    std::vector<std::size_t> tierEnds; ///< Where each tier's nodes end in `order`.
    std::vector<Node> borrowed;        ///< The roots that an earlier tier had reached.
};

/// Each tier of roots gets only what those before it left. A root belongs to nobody else in its own tier or after it,
/// whoever refers to it; one that is `reserved` not even before it.
Dominators dominatorsOf(const Edges& edges, std::span<const std::vector<Node>> tiers, CensusBudget& budget,
                        std::span<const Node> reserved = {});

} // namespace tidemark

// Gives each node of a heap's graph to one named owner: the one that dominates it, or the few that share it.
#pragma once

#include "model/core/units.h"
#include "model/runtimes/dominators.h"

#include <string>
#include <unordered_map>

namespace tidemark {

/// What retains less than this stays part of its holder.
constexpr Bytes kSmallestOwner = 32 * kKiB;
/// How many names a shared owner may list.
constexpr std::size_t kMostSharers = 3;

/// The caller names the roots, and whatever else it can; the table works out the rest.
struct OwnerTable {
    static constexpr std::uint32_t kUnnamed = UINT32_MAX;

    OwnerTable(Dominators found, std::vector<Bytes> sizes, CensusBudget& limits);

    std::uint32_t indexOf(const std::string& name);
    /// For the nodes of one tier that several of its owners reach.
    void nameSharers(const Edges& edges, std::size_t tierNumber);
    /// Each node that was reached and has no owner yet gets its dominator's.
    void inherit();

    CensusBudget& budget;
    Dominators dominators;
    std::vector<Bytes> retained;
    std::vector<std::uint32_t> owners; ///< For each node, an index into `names`.
    std::vector<std::string> names;
    std::unordered_map<std::string, std::uint32_t> indexes;
};

} // namespace tidemark

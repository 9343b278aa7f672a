// The groups of the `owner` and `type` dimensions.
#pragma once

#include "model/analysis/holders/census_table.h"
#include "model/analysis/holders/groups.h"

#include <set>

namespace tidemark {

/// Each holding is in at most one of them. An owner's group is itself, unless the owner above it speaks for it: the
/// groups descend into a child only where that keeps a good part of its parent's growth.
class ObjectGroups {
public:
    enum class Stacks { Apart, Together };

    ObjectGroups(const Run& run, const Lanes& lanes, Dimension what);

    Dimension what() const { return m_what; }
    /// An OwnerId or a TypeId.
    std::optional<int> groupOf(const HoldingKey& key) const;
    const std::string& nameOf(int group) const;
    std::optional<int> groupNamed(const std::string& name) const;
    /// With estimates.
    const CensusTable& table() const { return m_table; }

    /// The holdings of some of these groups, divided again. Its groups are indexes into `keys`, which this fills.
    CensusTable holdingsOf(const std::set<int>& groups, std::vector<HoldingKey>& keys,
                           Stacks stacks = Stacks::Apart) const;

private:
    const Run& m_run;
    const Lanes& m_lanes;
    Dimension m_what;
    std::vector<OwnerId> m_speakers; ///< By owner.
    CensusTable m_table;
};

enum class Between { Interpolated, Held };

/// Sums a table's groups over one process or the tree, by name. Largest peak first.
std::vector<Group> groupsIn(const Run& run, const CensusTable& table, const std::function<std::string(int)>& nameOf,
                            ProcessId process = ProcessId::Tree, Between between = Between::Interpolated);

/// From the outermost owner that is more than a module down to this one, each by its own step of the path, and then on
/// to the bulk of what it keeps. If no census followed that, `bulk` is all there is to say.
std::vector<std::string> chainOf(const Run& run, OwnerId owner, const std::string& bulk);

} // namespace tidemark

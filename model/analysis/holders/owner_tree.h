// Arranges owners as a tree in which each node counts all that is below it.
#pragma once

#include "model/analysis/holders/groups.h"

namespace tidemark {

struct OwnerNode {
    GroupFigures retained;
    std::string parent;               ///< Empty at the top.
    std::vector<std::string> members; ///< The groups that it sums.
};

/// Parents come before their children. A step of a path that has no bytes of its own and one child is left out.
std::vector<OwnerNode> ownerTreeOf(const ObjectNames& names, const std::vector<GroupFigures>& owners);

} // namespace tidemark

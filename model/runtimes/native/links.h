// The links of lists and trees lead both ways, which tells them from leftovers, and shows where a reading was torn.
#pragma once

#include "model/runtimes/native/block_index.h"

namespace tidemark::native {

/// Whether one of the first pointers of `target` leads to `source`.
bool pointsBack(const Edges& edges, Node target, Node source);

/// A node that moves to another list while the heap is read seems to join the two. So wherever a link leads only one
/// way, among blocks whose links often lead both ways, this reads both ends again. Their edges that have gone lead to
/// 0.
/// Returns the blocks at either end of those, which are in use.
std::vector<Node> dropTornLinks(Edges& edges, const BlockIndex& index, const TargetMemory& memory,
                                CensusBudget& budget);

} // namespace tidemark::native

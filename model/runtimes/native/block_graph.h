// Which block points to which. Any word that could be a pointer counts as one.
#pragma once

#include "model/runtimes/graph/object_graph.h"
#include "model/runtimes/native/roots.h"

namespace tidemark::native {

/// Block n is node n + 1.
struct BlockGraph {
    /// Those of the blocks. A pointer in a named field is that root's, and not its block's.
    Edges edges;
    std::vector<NativeRoot> roots;
    std::vector<Node> changing; ///< Some of the blocks that changed as they were read.
};

/// Empty if it would have more than `mostEdges`.
std::optional<BlockGraph> readBlockGraph(TargetMemory& memory, const Target& target, const GlibcHeap& heap,
                                         const std::map<Address, ModuleData>& modules, const RootSources& sources,
                                         std::size_t mostEdges);

/// Gives each root a node after the blocks, whose edges `graph` has already.
void addRoots(std::vector<NativeRoot> roots, ObjectGraph& graph);

} // namespace tidemark::native

// Which block points to which, and from where outside the heap. Any word that could be a pointer counts as one.
#pragma once

#include "model/runtimes/graph/object_graph.h"
#include "model/runtimes/native/glibc_heap.h"
#include "model/runtimes/native/globals.h"

namespace tidemark::native {

/// Block n is node n + 1, and the roots follow the blocks.
struct BlockGraph {
    /// A lasting name comes before a stack, which may only happen to point there. What a global pointed to a moment
    /// ago may have been freed and used again, so that comes later. Later still come the words of a stack that
    /// malloc may have left there.
    enum Tier { ProgramGlobals, Stacks, FormerGlobals, StackLeftovers, LibraryGlobals, OtherMemory, kTiers };

    Edges edges;
    std::vector<RootTier> tiers = std::vector<RootTier>(kTiers);
    std::size_t threads = 0;
};

/// The program's globals as they were before the heap was walked. By the time of the graph, the head of a growing list
/// is a block that the walk has not seen, and only its former head leads to the rest.
struct FormerPointer {
    Address field = 0;
    Address value = 0;
};
std::vector<FormerPointer> pointersInGlobals(TargetMemory& memory, const std::map<Address, ModuleData>& modules);

/// Empty if it would have more than `mostEdges`.
std::optional<BlockGraph> readBlockGraph(TargetMemory& memory, const Target& target, const GlibcHeap& heap,
                                         const std::map<Address, ModuleData>& modules,
                                         std::span<const FormerPointer> former, std::size_t mostEdges);

} // namespace tidemark::native

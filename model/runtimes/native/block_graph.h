// Which block points to which, and from where outside the heap. Any word that could be a pointer counts as one.
#pragma once

#include "model/runtimes/dominators.h"
#include "model/runtimes/native/glibc_heap.h"
#include "model/runtimes/native/globals.h"

namespace tidemark::native {

/// Block n is node n + 1, and the roots follow the blocks.
struct BlockGraph {
    /// A lasting name comes before a stack, which may only happen to point there.
    enum Tier { ProgramGlobals, Stacks, LibraryGlobals, OtherMemory, kTiers };

    Edges edges;
    std::array<std::vector<Node>, kTiers> tiers;
    std::vector<std::string> rootNames;
    std::size_t threads = 0;
};

/// Empty if it would have more than `mostEdges`. Throws if it is stopped.
std::optional<BlockGraph> readBlockGraph(TargetMemory& memory, const Target& target, const GlibcHeap& heap,
                                         const std::map<Address, ModuleData>& modules, std::size_t mostEdges,
                                         const std::stop_token& stop);

} // namespace tidemark::native

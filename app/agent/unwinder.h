// Walks the calling thread's stack without frame pointers, locks, descriptors or allocation.
//
// libunwind keeps a hidden pipe, which has eaten programs' data, and libgcc's unwinder reads the tables afresh for
// every frame. This one caches each address's rule in a word.
#pragma once

#include "app/agent/modules.h"
#include "app/agent/recent_walks.h"

namespace tidemark::agent {

/// A frame of an interpreted language.
struct ForeignFrame {
    std::uint64_t word;
    std::uintptr_t place; ///< An address within the native frame that runs it; 0 if that is not known.
};

struct ForeignStack {
    std::span<const ForeignFrame> frames; ///< Innermost first.
    AddressRange interpreter;             ///< Its own frames are left out from the first foreign one on.
};

/// What a thread knows of the stacks that it runs on.
struct KnownStacks {
    AddressRange own;
    AddressRange other; ///< As much of a coroutine's or a signal handler's as has been found to be mapped.
};

/// Return addresses and foreign frames, innermost first, leaving out addresses in `skipped`. Returns how many were
/// found.
std::size_t unwind(std::span<std::uint64_t> frames, AddressRange skipped, KnownStacks& stacks, RecentWalks& recent,
                   ForeignStack foreign);

/// Call when a module is unloaded, since its addresses may be reused.
void forgetFrameRules();

} // namespace tidemark::agent

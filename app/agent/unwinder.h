// Walks the calling thread's stack without frame pointers, locks, descriptors or allocation.
//
// libunwind keeps a hidden pipe, which has eaten programs' data, and libgcc's unwinder reads the tables afresh for
// every frame. This one caches each address's rule in a word.
#pragma once

#include "app/agent/modules.h"

namespace tidemark::agent {

/// A frame of an interpreted language.
struct ForeignFrame {
    std::uint64_t word = 0;
    std::uintptr_t place = 0; ///< An address within the native frame that runs it; 0 if that is not known.
};

struct ForeignStack {
    std::span<const ForeignFrame> frames; ///< Innermost first.
    AddressRange interpreter;             ///< Its own frames are left out from the first foreign one on.
};

/// Return addresses and foreign frames, innermost first, leaving out addresses in `skipped`. `readable` is the
/// thread's record of how much of its stack is known to be mapped. Returns how many were found.
std::size_t unwind(std::span<std::uint64_t> frames, AddressRange skipped, AddressRange& readable, ForeignStack foreign);

/// Asks the kernel instead of faulting. It may change errno.
bool isReadable(std::uintptr_t address);

/// Call when a module is unloaded, since its addresses may be reused.
void forgetFrameRules();

} // namespace tidemark::agent

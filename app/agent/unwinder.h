// Walks the calling thread's stack without frame pointers, locks, descriptors or allocation.
//
// libunwind keeps a hidden pipe, which has eaten programs' data, and libgcc's unwinder reads the tables afresh for
// every frame. This one caches each address's rule in a word.
#pragma once

#include "app/agent/modules.h"

namespace tidemark::agent {

/// Return addresses, innermost first, leaving out those in `skipped`. `readable` is the thread's record of how much
/// of its stack is known to be mapped. Returns how many were found.
std::size_t unwind(std::span<std::uint64_t> frames, AddressRange skipped, AddressRange& readable);

/// Call when a module is unloaded, since its addresses may be reused.
void forgetFrameRules();

} // namespace tidemark::agent

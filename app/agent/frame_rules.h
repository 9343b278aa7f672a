// Reads .eh_frame to learn how to step from one frame to its caller's.
#pragma once

#include "app/agent/modules.h"

#include <cstdint>

namespace tidemark::agent {

/// Small enough to be cached in one word with its address. The frame's base is the caller's stack pointer, and the
/// return address lies just below it.
struct FrameRule {
    enum Base : std::uint32_t {
        Unknown,      ///< The stack ends here, or its rule is one that compilers do not produce for a call.
        StackPointer, ///< The base is the stack pointer plus `offset` words.
        FramePointer,
        Realigned, ///< The base is stored `offset` words below the frame pointer, which points at its own old value.
    };

    Base base : 2 = Unknown;
    std::uint32_t offset : 22 = 0;
    std::uint32_t savedFramePointer : 8 = 0; ///< Words below the base; 0 if the register is unchanged.
};
static_assert(sizeof(FrameRule) == 4);

/// `module` holds `pc`.
FrameRule frameRuleAt(std::uintptr_t pc, const LoadedModule& module);

} // namespace tidemark::agent

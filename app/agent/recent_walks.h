// Remembers the last few walks of a stack, with the words that each of them rested on. A program allocates from the
// same few stacks again and again, and comparing those words is far quicker than following them one by one.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tidemark::agent {

/// All zero bytes is an empty one.
struct Walk {
    static constexpr std::size_t kMostWords = 32;

    std::uintptr_t end;  ///< Of what it read.
    std::uint32_t rules; ///< Which generation of frame rules it followed.
    std::uint16_t words;
    std::uint16_t depth;
    std::uint32_t offsets[kMostWords]; ///< From the stack pointer at which it began.
    std::uintptr_t values[kMostWords];
    std::uint64_t frames[kMostWords];

    bool stillHoldsFrom(std::uintptr_t start) const {
        for (std::size_t i = 0; i < words; ++i)
            if (*reinterpret_cast<const std::uintptr_t*>(start + offsets[i]) != values[i])
                return false;
        return true;
    }
};

struct RecentWalks {
    static constexpr std::size_t kCount = 16;

    std::uintptr_t starts[kCount]; ///< 0 for a walk that cannot be used again.
    std::size_t next;
    Walk walks[kCount];
};

} // namespace tidemark::agent

// What the agent needs to know of x86-64. On another CPU a stack is only its innermost frame, and the agent
// cannot be loaded into a program that is already running; all the rest works.
#pragma once

#include <cstdint>
#include <elf.h>
#include <span>

namespace tidemark::cpu {

struct Registers {
    std::uint64_t pc = 0;
    std::uint64_t sp = 0;
    std::uint64_t fp = 0;
};

#if defined(__x86_64__)

constexpr bool kSupported = true;
constexpr unsigned kMachine = EM_X86_64;
// Register numbers in DWARF.
constexpr unsigned kFramePointer = 6;
constexpr unsigned kStackPointer = 7;

/// glibc's record of a thread is at least this large, and has its id here. The agent checks the latter at start.
constexpr std::size_t kThreadRecordBytes = 0x800;
constexpr std::size_t kThreadIdOffset = 0x2D0;

inline void relax() {
    __builtin_ia32_pause();
}

constexpr bool holdsAnAddress(unsigned relocationType) {
    return relocationType == R_X86_64_JUMP_SLOT || relocationType == R_X86_64_GLOB_DAT || relocationType == R_X86_64_64;
}

[[gnu::always_inline]] inline Registers here() {
    Registers now;
    asm volatile("mov %%rbp, %2\n\tmov %%rsp, %1\n\tlea 0(%%rip), %0" : "=a"(now.pc), "=c"(now.sp), "=d"(now.fp));
    return now;
}

#else

constexpr bool kSupported = false;
constexpr unsigned kMachine = EM_NONE;
constexpr unsigned kFramePointer = 0;
constexpr unsigned kStackPointer = 1;

constexpr std::size_t kThreadRecordBytes = 0;
constexpr std::size_t kThreadIdOffset = 0;

inline void relax() {}
constexpr bool holdsAnAddress(unsigned) {
    return false;
}
inline Registers here() {
    return {};
}

#endif

} // namespace tidemark::cpu

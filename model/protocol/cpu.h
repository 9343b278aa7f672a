// Everything that is specific to x86-64. On another CPU a stack is only its innermost frame, and the agent
// cannot be loaded into a program that is already running; all the rest works.
#pragma once

#include <cstdint>
#include <elf.h>
#include <span>
#include <sys/user.h>

namespace tidemark::cpu {

struct Registers {
    std::uint64_t pc = 0;
    std::uint64_t sp = 0;
    std::uint64_t fp = 0;
};

/// A stopped thread's place in a system call. `number` is negative outside one.
struct SystemCall {
    std::int64_t number = -1;
    std::int64_t result = 0;
    std::uint64_t secondArgument = 0;
};

#if defined(__x86_64__)

constexpr bool kSupported = true;
constexpr unsigned kMachine = EM_X86_64;
// Register numbers in DWARF.
constexpr unsigned kFramePointer = 6;
constexpr unsigned kStackPointer = 7;
constexpr unsigned kVectorRegisterSet = NT_X86_XSTATE;
constexpr unsigned char kSystemCallInstruction[] = {0x0F, 0x05};

constexpr bool holdsAnAddress(unsigned relocationType) {
    return relocationType == R_X86_64_JUMP_SLOT || relocationType == R_X86_64_GLOB_DAT || relocationType == R_X86_64_64;
}

[[gnu::always_inline]] inline Registers here() {
    Registers now;
    asm volatile("mov %%rbp, %2\n\tmov %%rsp, %1\n\tlea 0(%%rip), %0" : "=a"(now.pc), "=c"(now.sp), "=d"(now.fp));
    return now;
}

inline Registers placeOf(const user_regs_struct& thread) {
    return {thread.rip, thread.rsp, thread.rbp};
}

inline SystemCall systemCallOf(const user_regs_struct& thread) {
    return {std::int64_t(thread.orig_rax), std::int64_t(thread.rax), thread.rsi};
}

inline void setSystemCall(user_regs_struct& thread, const SystemCall& call) {
    thread.orig_rax = call.number;
    thread.rax = call.result;
}

/// Sets a thread up to call a function with its stack below `stack`. Returns where its return address belongs.
inline std::uint64_t prepareCall(user_regs_struct& thread, std::uint64_t function,
                                 std::span<const std::uint64_t> arguments, std::uint64_t stack) {
    constexpr std::uint64_t kRedZone = 128;
    constexpr std::uint64_t kDirectionFlag = 0x400;
    unsigned long long* const slots[] = {&thread.rdi, &thread.rsi, &thread.rdx, &thread.rcx, &thread.r8, &thread.r9};
    for (std::size_t i = 0; i < arguments.size(); ++i)
        *slots[i] = arguments[i];
    thread.rip = function;
    thread.rsp = ((stack - kRedZone) & ~std::uint64_t(15)) - 8;
    thread.eflags &= ~kDirectionFlag;
    setSystemCall(thread, {}); // Or the kernel would restart an interrupted call at the new address.
    return thread.rsp;
}

#else

constexpr bool kSupported = false;
constexpr unsigned kMachine = EM_NONE;
constexpr unsigned kFramePointer = 0;
constexpr unsigned kStackPointer = 1;
constexpr unsigned kVectorRegisterSet = 0;
constexpr unsigned char kSystemCallInstruction[] = {0};

constexpr bool holdsAnAddress(unsigned) {
    return false;
}
inline Registers here() {
    return {};
}
inline Registers placeOf(const user_regs_struct&) {
    return {};
}
inline SystemCall systemCallOf(const user_regs_struct&) {
    return {};
}
inline void setSystemCall(user_regs_struct&, const SystemCall&) {}
inline std::uint64_t prepareCall(user_regs_struct&, std::uint64_t, std::span<const std::uint64_t>, std::uint64_t) {
    return 0;
}

#endif

} // namespace tidemark::cpu

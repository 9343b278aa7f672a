// How a stopped thread is made to call something, on x86-64. On another CPU these do nothing, and attaching with
// stacks is refused before they are reached.
//
// Every state that they prepare also leads the thread back to where it was if its tracer dies.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <sys/user.h>

namespace tidemark::cpu {

/// A stopped thread's place in a system call. `number` is negative outside one.
struct SystemCall {
    std::int64_t number = -1;
    std::int64_t result = 0;
    std::uint64_t secondArgument = 0;
};

SystemCall systemCallOf(const user_regs_struct& thread);
void setSystemCall(user_regs_struct& thread, const SystemCall& call);
/// Whether the signal or the stop that interrupted it leaves the call to be made again.
bool willRestart(const SystemCall& call);

std::string_view systemCallInstruction();
unsigned vectorRegisterSet();
/// The few instructions that must be in the process, at the address that the functions below take as `code`.
std::string_view helperCode();

/// Registers to set, after the bytes have been written to the process.
struct Detour {
    user_regs_struct registers{};
    std::uint64_t address = 0;
    std::string bytes;
};

/// Makes one system call, and then goes on from `saved`. It takes 80 bytes of the thread's stack.
Detour systemCallDetour(const user_regs_struct& saved, std::uint64_t code, long number,
                        std::span<const std::uint64_t> arguments);

/// Returns to `saved` as from a signal handler, through a frame that ends at `stackTop`. `vectors` is as ptrace gives
/// it.
Detour returnDetour(const user_regs_struct& saved, std::string_view vectors, std::uint64_t signalMask,
                    std::uint64_t code, std::uint64_t stackTop);

/// Calls a function, which returns into `back`.
user_regs_struct callBefore(const Detour& back, std::uint64_t function, std::span<const std::uint64_t> arguments);
/// Whether a thread that enters a system call has come back from such a function, and if so its result.
bool hasReturned(const user_regs_struct& thread, const Detour& back, std::uint64_t& result);

} // namespace tidemark::cpu

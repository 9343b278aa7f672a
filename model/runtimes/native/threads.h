// Where a process's threads have their stacks, and which variables are on them. No thread is stopped for it.
#pragma once

#include "model/runtimes/native/named_fields.h"
#include "model/runtimes/native/program_info.h"

namespace tidemark::native {

struct ThreadStack {
    int thread = 0;
    std::string name; ///< As an owner.
    /// With the thread's local storage, which lies above it. Empty if it is not known.
    Mapping mapping;
    /// Where it is blocked. They are 0 while it runs.
    Address stackPointer = 0;
    Address code = 0;
    std::vector<Address> arguments; ///< Of its system call.

    /// Below the stack pointer are only the leavings of finished calls.
    Mapping inUse() const;
};

/// The main thread comes first. One that is running is taken to have the stack that it had `before`.
std::vector<ThreadStack> readThreads(const Target& target, std::span<const ThreadStack> before, CensusBudget& budget);

/// Outermost first. It finds none but on x86-64.
std::vector<LocalValue> localsOf(const ThreadStack& stack, TargetMemory& memory, ProgramInfo& program);

} // namespace tidemark::native

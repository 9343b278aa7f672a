// Keeps the agent from being killed by a seccomp filter.
//
// Once it has started, the agent makes no system calls of its own, in any thread or forked child. The exception is
// isReadable(), which Python's frames and coroutines' stacks need, and which stops asking before a filter takes effect.
#pragma once

#include <cstdint>

namespace tidemark::agent {

/// For a program that is starting. It makes only calls that the loader has just made.
std::uint64_t countSeccompFilters();

/// Call before a filter is installed. Returns once no other thread is asking the kernel anything.
void enterSandbox();
bool inSandbox();

/// Asks the kernel instead of faulting; always false in a sandbox. It may change errno.
bool isReadable(std::uintptr_t address);

} // namespace tidemark::agent

// Memory for the agent itself, taken straight from the kernel so that no hook sees it.
#pragma once

#include <cstddef>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark::agent {

/// Zeroed, or null. With `at`, it replaces what is there.
inline void* mapOwnMemory(std::size_t bytes, void* at = nullptr) {
    const long address = syscall(SYS_mmap, at, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
    return address == -1 ? nullptr : reinterpret_cast<void*>(address);
}

inline void unmapOwnMemory(void* address, std::size_t bytes) {
    syscall(SYS_munmap, address, bytes);
}

} // namespace tidemark::agent

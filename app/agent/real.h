// The one list of hooked functions, which serves preloading and attaching alike, and the functions behind them.
#pragma once

#include <cstddef>
#include <spawn.h>
#include <sys/types.h>

// clang-format off
// Exported under their own names when preloaded.
#define TIDEMARK_C_FUNCTIONS(X) \
    X(malloc) X(calloc) X(realloc) X(reallocarray) X(free) \
    X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) X(pvalloc) \
    X(mmap) X(mmap64) X(munmap) X(mremap) X(syscall) X(prctl) X(pthread_setname_np) \
    X(dlclose) X(execve) X(execvpe) X(posix_spawn) X(posix_spawnp) X(setenv) X(unsetenv)

// Only some allocators have these, so exporting them would mislead programs that test for them, and would take
// operator new away from those that replace it. They are hooked by redirection, where an allocator other than
// libc's defines them. libc's own call the functions above.
// X(symbol, shape)
#define TIDEMARK_ALLOCATOR_FUNCTIONS(X) \
    X(free_sized, Frees) X(free_aligned_sized, Frees) X(cfree, Frees) \
    X(strdup, Copies) X(strndup, Copies) X(realpath, Resolves) \
    X(mallocx, Allocates) X(rallocx, Reallocates) X(xallocx, Resizes) X(dallocx, Frees) X(sdallocx, Frees) \
    X(_Znwm, Allocates) X(_Znam, Allocates) X(_ZnwmRKSt9nothrow_t, Allocates) X(_ZnamRKSt9nothrow_t, Allocates) \
    X(_ZnwmSt11align_val_t, Allocates) X(_ZnamSt11align_val_t, Allocates) \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, Allocates) X(_ZnamSt11align_val_tRKSt9nothrow_t, Allocates) \
    X(_ZdlPv, Frees) X(_ZdaPv, Frees) X(_ZdlPvm, Frees) X(_ZdaPvm, Frees) \
    X(_ZdlPvRKSt9nothrow_t, Frees) X(_ZdaPvRKSt9nothrow_t, Frees) \
    X(_ZdlPvSt11align_val_t, Frees) X(_ZdaPvSt11align_val_t, Frees) \
    X(_ZdlPvmSt11align_val_t, Frees) X(_ZdaPvmSt11align_val_t, Frees) \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, Frees) X(_ZdaPvSt11align_val_tRKSt9nothrow_t, Frees)
// clang-format on

namespace tidemark::agent {

enum Function : unsigned {
#define TIDEMARK_ENUMERATE(name, ...) k_##name,
    TIDEMARK_C_FUNCTIONS(TIDEMARK_ENUMERATE) TIDEMARK_ALLOCATOR_FUNCTIONS(TIDEMARK_ENUMERATE)
#undef TIDEMARK_ENUMERATE
        kFunctionCount
};

#pragma GCC visibility push(hidden)
/// The definitions that the program would have used without us.
extern void* realFunctions[kFunctionCount];
#pragma GCC visibility pop

/// Fills in the C functions that are missing. Hooks run before constructors, so any of them may be the first to need
/// this; and before glibc 2.34, libdl and libpthread may be loaded late.
void findRealFunctions();

/// For the fast paths, which are only reached after a slow one.
template <typename Signature>
Signature* known(Function function) {
    return reinterpret_cast<Signature*>(realFunctions[function]);
}

template <typename Signature>
Signature* real(Function function) {
    if (!realFunctions[function]) [[unlikely]]
        findRealFunctions();
    return known<Signature>(function);
}

/// Our own definition of each function, which a lookup by name might not give.
void* hookOf(Function function);

} // namespace tidemark::agent

// The allocation hooks. An allocation that is not sampled costs one subtraction, and its free one load.
#include "app/agent/exec_hooks.h"
#include "app/agent/real.h"
#include "app/agent/tracker.h"

#include <cerrno>
#include <cstdarg>
#include <sys/mman.h>

namespace tidemark::agent {
namespace {

using std::size_t;
/// Sizes, flags, alignments and references all travel in integer registers, so one signature forwards them all.
using Extra = std::uintptr_t;

#define CALLER __builtin_return_address(0)

/// Takes `size` off the thread's budget, unless that would use it up.
[[gnu::always_inline]] inline bool withinBudget(size_t size) {
    if (size >= self.sampler.budget) [[unlikely]]
        return false;
    self.sampler.budget -= size;
    return true;
}

/// For after the real call. Returns whether the block was recorded.
[[gnu::always_inline]] inline bool noted(void* block, size_t size, const void* caller) {
    return (!block || !withinBudget(size)) && noteAllocation(block, size, caller);
}

[[gnu::noinline]] void* slowMalloc(size_t size, const void* caller) {
    void* block = real<void*(size_t)>(k_malloc)(size);
    noteAllocation(block, size, caller);
    return block;
}

[[gnu::noinline, gnu::cold]] void* failedMalloc(size_t size, const void* caller) {
    noteFailure(size, caller);
    return nullptr;
}

[[gnu::noinline]] void slowFree(void* block) {
    noteFree(block);
    known<void(void*)>(k_free)(block);
}

template <typename Move>
[[gnu::always_inline]] inline void* reallocate(void* old, size_t size, const void* caller, Move move) {
    const bool held = sampledBlocks.mayContain(old) && noteHold(old, 0);
    void* block = move();
    const bool failed = !block && size != 0; // realloc(p, 0) frees.
    if (!noted(block, size, caller) && held)
        noteHoldEnded(old, 0, failed);
    return block;
}

template <Function function>
void* Allocates(size_t size, Extra first, Extra second) {
    void* block = known<void*(size_t, Extra, Extra)>(function)(size, first, second);
    noted(block, size, CALLER);
    return block;
}

template <Function function>
void Frees(void* block, Extra first, Extra second) {
    if (sampledBlocks.mayContain(block)) [[unlikely]]
        noteFree(block);
    known<void(void*, Extra, Extra)>(function)(block, first, second);
}

template <Function function>
void* Reallocates(void* old, size_t size, Extra flags) {
    return reallocate(old, size, CALLER,
                      [&] { return known<void*(void*, size_t, Extra)>(function)(old, size, flags); });
}

/// jemalloc's resize in place, which answers with the size that it reached.
template <Function function>
size_t Resizes(void* block, size_t size, size_t extra, Extra flags) {
    const size_t reached = known<size_t(void*, size_t, size_t, Extra)>(function)(block, size, extra, flags);
    if (reached >= size)
        reallocate(block, size, CALLER, [&] { return block; });
    return reached;
}

void* alignedAllocation(Function function, size_t alignment, size_t size, const void* caller) {
    void* block = real<void*(size_t, size_t)>(function)(alignment, size);
    if (block || errno == ENOMEM)
        noted(block, size, caller);
    return block;
}

void* pageAllocation(Function function, size_t size, const void* caller) {
    void* block = real<void*(size_t)>(function)(size);
    noted(block, size, caller);
    return block;
}

void* map(Function function, void* wanted, size_t length, int protection, int flags, int file, off_t offset,
          const void* caller) {
    void* address =
        real<void*(void*, size_t, int, int, int, off_t)>(function)(wanted, length, protection, flags, file, offset);
    // Address space that cannot be touched is a reservation, not an allocation.
    const bool allocates = flags & MAP_ANONYMOUS && protection != PROT_NONE;
    if (address == MAP_FAILED) {
        // Programs try for huge pages and fixed places, and then do without.
        if (allocates && errno == ENOMEM && !(flags & (MAP_HUGETLB | MAP_NORESERVE)) && !wanted)
            noteFailure(length, caller);
    } else if (allocates) {
        noteMap(address, length, caller);
    } else if (flags & MAP_FIXED) {
        noteUnmap(address, length, caller);
    }
    return address;
}

} // namespace

extern "C" {

void* hook_malloc(size_t size) {
    if (!withinBudget(size))
        return slowMalloc(size, CALLER);
    void* block = known<void*(size_t)>(k_malloc)(size);
    return block ? block : failedMalloc(size, CALLER);
}

void hook_free(void* block) {
    if (sampledBlocks.mayContain(block)) [[unlikely]]
        return slowFree(block);
    known<void(void*)>(k_free)(block);
}

void* hook_calloc(size_t count, size_t each) {
    void* block = real<void*(size_t, size_t)>(k_calloc)(count, each);
    size_t size = 0;
    noted(block, __builtin_mul_overflow(count, each, &size) ? SIZE_MAX : size, CALLER);
    return block;
}

void* hook_realloc(void* old, size_t size) {
    return reallocate(old, size, CALLER, [&] { return real<void*(void*, size_t)>(k_realloc)(old, size); });
}

/// libc's own calls realloc, which would count the block twice.
void* hook_reallocarray(void* old, size_t count, size_t each) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, each, &size)) {
        errno = ENOMEM;
        return nullptr;
    }
    return reallocate(old, size, CALLER, [&] { return real<void*(void*, size_t)>(k_realloc)(old, size); });
}

int hook_posix_memalign(void** block, size_t alignment, size_t size) {
    const int failure = real<int(void**, size_t, size_t)>(k_posix_memalign)(block, alignment, size);
    if (failure == 0 || failure == ENOMEM)
        noted(failure ? nullptr : *block, size, CALLER);
    return failure;
}

void* hook_aligned_alloc(size_t alignment, size_t size) {
    return alignedAllocation(k_aligned_alloc, alignment, size, CALLER);
}

void* hook_memalign(size_t alignment, size_t size) {
    return alignedAllocation(k_memalign, alignment, size, CALLER);
}

void* hook_valloc(size_t size) {
    return pageAllocation(k_valloc, size, CALLER);
}

void* hook_pvalloc(size_t size) {
    return pageAllocation(k_pvalloc, size, CALLER);
}

void* hook_mmap(void* wanted, size_t length, int protection, int flags, int file, off_t offset) {
    return map(k_mmap, wanted, length, protection, flags, file, offset, CALLER);
}

void* hook_mmap64(void* wanted, size_t length, int protection, int flags, int file, off_t offset) {
    return map(k_mmap64, wanted, length, protection, flags, file, offset, CALLER);
}

int hook_munmap(void* address, size_t length) {
    if (reinterpret_cast<std::uintptr_t>(address) % 4096 == 0) // Otherwise the call fails.
        noteUnmap(address, length, CALLER);
    return real<int(void*, size_t)>(k_munmap)(address, length);
}

void* hook_mremap(void* old, size_t oldLength, size_t length, int flags, void* wanted) {
    const bool held = oldLength != 0 && noteHold(old, oldLength);
    void* address = real<void*(void*, size_t, size_t, int, ...)>(k_mremap)(old, oldLength, length, flags, wanted);
    if (address != MAP_FAILED && held)
        noteRemap(address, length, CALLER);
    else if (address == MAP_FAILED && errno == ENOMEM && flags & MREMAP_MAYMOVE)
        noteFailure(length, CALLER);
    if (held)
        noteHoldEnded(old, oldLength, address == MAP_FAILED);
    return address;
}

int hook_dlclose(void* handle) {
    const int result = real<int(void*)>(k_dlclose)(handle);
    noteModuleUnloaded();
    return result;
}

int hook_execve(const char* program, char* const* arguments, char* const* environment) {
    return execute(false, program, arguments, environment);
}

int hook_execvpe(const char* program, char* const* arguments, char* const* environment) {
    return execute(true, program, arguments, environment);
}

int hook_posix_spawn(pid_t* pid, const char* program, const posix_spawn_file_actions_t* actions,
                     const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
    return spawn(false, pid, program, actions, attributes, arguments, environment);
}

int hook_posix_spawnp(pid_t* pid, const char* program, const posix_spawn_file_actions_t* actions,
                      const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
    return spawn(true, pid, program, actions, attributes, arguments, environment);
}

} // extern "C"

void* hookOf(Function function) {
    switch (function) {
#define TIDEMARK_C_HOOK(name)                                                                                          \
    case k_##name:                                                                                                     \
        return reinterpret_cast<void*>(hook_##name);
#define TIDEMARK_SHAPED_HOOK(name, Shape)                                                                              \
    case k_##name:                                                                                                     \
        return reinterpret_cast<void*>(Shape<k_##name>); /* NOLINT(bugprone-macro-parentheses) */
        TIDEMARK_C_FUNCTIONS(TIDEMARK_C_HOOK)
        TIDEMARK_ALLOCATOR_FUNCTIONS(TIDEMARK_SHAPED_HOOK)
    default:
        return nullptr;
    }
}

} // namespace tidemark::agent

// The exported names. The hooks themselves stay hidden, so that their addresses are ours whoever else defines these.
#define TIDEMARK_EXPORT(name) asm(".globl " #name "\n.type " #name ", @function\n.set " #name ", hook_" #name);
TIDEMARK_C_FUNCTIONS(TIDEMARK_EXPORT)

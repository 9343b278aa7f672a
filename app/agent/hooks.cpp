// The allocation hooks. An allocation that is not sampled costs one subtraction, and its free one load.
#include "app/agent/exec_hooks.h"
#include "app/agent/real.h"
#include "app/agent/tracker.h"

#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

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

template <Function function>
char* Copies(const char* text, Extra most) {
    char* copy = known<char*(const char*, Extra)>(function)(text, most);
    if (copy)
        noted(copy, std::strlen(copy) + 1, CALLER);
    return copy;
}

/// realpath allocates only if it is given no room.
template <Function function>
char* Resolves(const char* path, char* room) {
    char* resolved = known<char*(const char*, char*)>(function)(path, room);
    if (resolved && !room)
        noted(resolved, std::strlen(resolved) + 1, CALLER);
    return resolved;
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

void* noteMapping(void* address, void* wanted, size_t length, int protection, int flags, const void* caller) {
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

void* map(Function function, void* wanted, size_t length, int protection, int flags, int file, off_t offset,
          const void* caller) {
    void* address =
        real<void*(void*, size_t, int, int, int, off_t)>(function)(wanted, length, protection, flags, file, offset);
    return noteMapping(address, wanted, length, protection, flags, caller);
}

void noteUnmapping(void* address, size_t length, const void* caller) {
    if (reinterpret_cast<std::uintptr_t>(address) % 4096 == 0) // Otherwise the call fails.
        noteUnmap(address, length, caller);
}

template <typename Move>
void* remap(void* old, size_t oldLength, size_t length, int flags, const void* caller, Move move) {
    const bool held = oldLength != 0 && !fromAllocator(caller) && noteHold(old, oldLength);
    void* address = move();
    if (address != MAP_FAILED && held)
        noteRemap(address, length, caller);
    else if (address == MAP_FAILED && errno == ENOMEM && flags & MREMAP_MAYMOVE)
        noteFailure(length, caller);
    if (held)
        noteHoldEnded(old, oldLength, address == MAP_FAILED);
    return address;
}

using SystemCall = long(long, Extra, Extra, Extra, Extra, Extra, Extra);

/// For a program that maps memory through syscall().
[[gnu::noinline]] long mappingCall(long number, Extra a, Extra b, Extra c, Extra d, Extra e, Extra f) {
    const auto call = [=] { return reinterpret_cast<void*>(real<SystemCall>(k_syscall)(number, a, b, c, d, e, f)); };
    auto* const place = reinterpret_cast<void*>(a);
    if (number == SYS_munmap)
        noteUnmapping(place, b, CALLER);
    return reinterpret_cast<long>(number == SYS_mmap     ? noteMapping(call(), place, b, int(c), int(d), CALLER)
                                  : number == SYS_mremap ? remap(place, b, c, int(d), CALLER, call)
                                                         : call());
}

void noteProcessControl(long option, Extra first, Extra second) {
    // Programs ask whether there is seccomp by passing no filter.
    if (option == PR_SET_SECCOMP && (first == SECCOMP_MODE_STRICT || second != 0))
        noteSandbox();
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
    noteUnmapping(address, length, CALLER);
    return real<int(void*, size_t)>(k_munmap)(address, length);
}

void* hook_mremap(void* old, size_t oldLength, size_t length, int flags, void* wanted) {
    return remap(old, oldLength, length, flags, CALLER, [=] {
        return real<void*(void*, size_t, size_t, int, ...)>(k_mremap)(old, oldLength, length, flags, wanted);
    });
}

/// Both ways out are tail calls, so that vfork and clone return straight to the program.
long hook_syscall(long number, Extra a, Extra b, Extra c, Extra d, Extra e, Extra f) {
    if (number == SYS_mmap || number == SYS_munmap || number == SYS_mremap)
        return mappingCall(number, a, b, c, d, e, f);
    if (number == SYS_prctl)
        noteProcessControl(long(a), b, c);
    if (number == SYS_seccomp && (a == SECCOMP_SET_MODE_STRICT ? b == 0 : a == SECCOMP_SET_MODE_FILTER && c != 0))
        noteSandbox();
    return real<SystemCall>(k_syscall)(number, a, b, c, d, e, f);
}

int hook_prctl(int option, Extra a, Extra b, Extra c, Extra d) {
    noteProcessControl(option, a, b);
    const int result = real<int(int, Extra, Extra, Extra, Extra)>(k_prctl)(option, a, b, c, d);
    if (result == 0 && option == PR_SET_NAME)
        noteThreadName(pthread_self(), reinterpret_cast<const char*>(a));
    return result;
}

int hook_pthread_setname_np(pthread_t thread, const char* name) {
    const auto setName = real<int(pthread_t, const char*)>(k_pthread_setname_np);
    const int failure = setName ? setName(thread, name) : ENOSYS;
    if (failure == 0)
        noteThreadName(thread, name);
    return failure;
}

int hook_dlclose(void* handle) {
    noteModuleListChanging();
    const int result = real<int(void*)>(k_dlclose)(handle);
    noteModuleListChanging();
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

int hook_setenv(const char* name, const char* value, int replace) {
    if (name && value && std::strcmp(name, protocol::kCurrentTestVariable) == 0)
        noteText(Record::TestPhase, value);
    return real<int(const char*, const char*, int)>(k_setenv)(name, value, replace);
}

int hook_unsetenv(const char* name) {
    const std::string_view text = name ? name : "";
    if (text == protocol::kCurrentTestVariable)
        noteText(Record::TestPhase, {});
    else if (text.starts_with(protocol::kLinePrefix) &&
             noteText(Record::Line, name + std::strlen(protocol::kLinePrefix)))
        return 0;
    return real<int(const char*)>(k_unsetenv)(name);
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

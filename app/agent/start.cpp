// How the agent starts: preloaded, or loaded into a running program by the recorder.
#include "app/agent/real.h"
#include "app/agent/tracker.h"

#include <cerrno>
#include <cstdlib>

namespace tidemark::agent {
namespace {

constexpr const char* kSymbols[] = {
#define TIDEMARK_NAME(name, ...) #name,
    TIDEMARK_C_FUNCTIONS(TIDEMARK_NAME) TIDEMARK_ALLOCATOR_FUNCTIONS(TIDEMARK_NAME)
#undef TIDEMARK_NAME
};

/// free() has no slow path to find the real function on, so its first call comes here.
void firstFree(void* block) {
    findRealFunctions();
    known<void(void*)>(k_free)(block);
}

bool preloaded() {
    return findDefinition("__libc_start_main", ownModule()).symbol;
}

/// Preloaded, we forward to the next definition; attached, to the one that everybody was calling.
Definition realDefinition(unsigned function) {
    return findDefinition(kSymbols[function], preloaded() ? ownModule() : mainModule());
}

protocol::AttachResult start(const char* settings, protocol::Origin origin) {
    static bool redirected = false;
    static AddressRange allocatorCode;
    static bool hasOwnMalloc = false;
    if (!redirected) {
        findRealFunctions();
        const link_map* allocator = realDefinition(k_malloc).module;
        hasOwnMalloc = findDefinition("malloc", mainModule()).module == mainModule();
        // libc calls malloc for the program, as in strdup. Any other allocator calls it, and mmap, for itself.
        if (allocator != findDefinition("__libc_start_main", mainModule()).module && allocator != mainModule())
            allocatorCode = moduleAt(reinterpret_cast<std::uintptr_t>(realFunctions[k_malloc])).range;

        Redirection redirections[kFunctionCount];
        std::size_t count = 0;
        for (unsigned function = preloaded() ? k_free_sized : k_malloc; function < kFunctionCount; ++function) {
            const Definition definition =
                function < k_free_sized ? realDefinition(function) : findDefinition(kSymbols[function], allocator);
            // Only direct calls reach a malloc in the executable, so hooking the rest would show half of it.
            if (!definition.symbol || definition.module == mainModule() ||
                (function >= k_free_sized && definition.module != allocator))
                continue;
            realFunctions[function] = definition.address();
            redirections[count++] = {definition, definition.address(), hookOf(Function(function))};
        }
        if (count > 0)
            redirect({redirections, count});
        redirected = true;
    }
    return connect(settings, origin, allocatorCode, hasOwnMalloc);
}

[[gnu::constructor]] void startIfPreloaded() {
    const int saved = errno;
    findRealFunctions();
    // A sanitiser that was started by a program without the agent gets here too; its heap is its own affair.
    if (const char* settings = std::getenv(protocol::kSettingsVariable);
        settings && preloaded() && !findDefinition("__sanitizer_set_report_path", mainModule()).symbol)
        start(settings, protocol::Origin::Exec);
    errno = saved;
}

} // namespace

void* realFunctions[kFunctionCount] = {nullptr, nullptr, nullptr, nullptr, reinterpret_cast<void*>(firstFree)};
static_assert(k_free == 4);

void findRealFunctions() {
    // Once only: after a redirection, the symbols name our hooks.
    static std::atomic<bool> found;
    if (found)
        return;
    for (unsigned function = 0; function < k_free_sized; ++function)
        realFunctions[function] = realDefinition(function).address();
    found = true;
}

} // namespace tidemark::agent

extern "C" [[gnu::visibility("default")]] int tidemark_attach(const char* settings) {
    return static_cast<int>(tidemark::agent::start(settings, tidemark::protocol::Origin::Attach));
}

/// ASan aborts unless it is the first library. Our exec hooks keep the agent out of such programs, but a static
/// or Go parent has no hooks.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() { // NOLINT(bugprone-reserved-identifier)
    return "verify_asan_link_order=0";
}

// How the agent starts: preloaded, or loaded into a running program by the recorder.
#include "app/agent/real.h"
#include "app/agent/sandbox.h"
#include "app/agent/tracker.h"
#include "model/protocol/ipython_cells.h"
#include "model/protocol/node_sampler.h"

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <utility>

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

AddressRange allocatorCode;
bool hasOwnMalloc = false;

/// Once only. From here on, the hooks see every call, and pass it on until a recorder is connected.
void installHooks() {
    static bool installed = false;
    if (std::exchange(installed, true))
        return;
    prepareModuleLookup();
    const link_map* allocator = realDefinition(k_malloc).module;
    hasOwnMalloc = findDefinition("malloc", mainModule()).module == mainModule();
    // libc calls malloc for the program, as in strdup. Any other allocator calls it, and mmap, for itself.
    const bool otherAllocator = allocator != libcModule() && allocator != mainModule();
    if (otherAllocator)
        allocatorCode = moduleAt(reinterpret_cast<std::uintptr_t>(realFunctions[k_malloc])).range;

    Redirection redirections[kFunctionCount];
    std::size_t count = 0;
    for (unsigned function = 0; function < (otherAllocator ? kFunctionCount : k_free_sized); ++function) {
        const Definition definition =
            function < k_free_sized ? realDefinition(function) : findDefinition(kSymbols[function], allocator);
        // Only direct calls reach a malloc in the executable, so hooking the rest would show half of it.
        if (!definition.symbol || definition.module == mainModule() ||
            (function >= k_free_sized && definition.module != allocator))
            continue;
        realFunctions[function] = definition.address();
        redirections[count++] = {definition, definition.address(), hookOf(Function(function))};
    }
    redirectSymbols({redirections, count});
    if (otherAllocator || !preloaded())
        redirectSlots({redirections, count});
}

protocol::AttachResult start(const Settings& settings, protocol::Origin origin) {
    installHooks();
    return connect(settings, origin, allocatorCode, hasOwnMalloc);
}

[[gnu::noinline]] void offerScriptToNode(const char* const* arguments) {
    namespace node = protocol::node;
    char options[node::kLongestOptions];
    if (node::optionsWithScript(arguments, std::getenv(node::kScriptVariable), std::getenv(node::kFolderVariable),
                                options))
        setenv(node::kOptionsVariable, options, 1);
}

[[gnu::noinline]] void offerScriptToIPython(const char* const* arguments) {
    namespace ipython = protocol::ipython;
    const char* offered = std::getenv(ipython::kScriptVariable);
    if (!offered || !ipython::isKernel(arguments) || access(offered, R_OK) != 0)
        return;
    char script[PATH_MAX] = {}; // A setenv() may move what getenv() gave.
    std::strncpy(script, offered, sizeof script - 1);
    const char* own = std::getenv(ipython::kStartupVariable);
    if (own && std::strcmp(own, script) != 0)
        setenv(ipython::kUsersStartupVariable, own, 1);
    setenv(ipython::kStartupVariable, script, 1);
}

/// glibc gives a constructor the arguments of main().
[[gnu::constructor]] void startOnLoading(int, char** arguments) {
    const int saved = errno;
    findRealFunctions();
    if (preloaded()) {
        offerScriptToNode(arguments);
        offerScriptToIPython(arguments);
    }
    Settings settings;
    if (!preloaded()) {
        installHooks(); // Here, because dlopen keeps other threads from loading anything meanwhile.
    } else if (settings.parse(std::getenv(protocol::kSettingsVariable)) &&
               findDefinition("clock_gettime", libcModule()).module == libcModule() && // It moved there in 2.17.
               // A sanitiser that was started by a program without the agent gets here too; its heap is its own affair.
               !findDefinition("__sanitizer_set_report_path", mainModule()).symbol &&
               countSeccompFilters() <= settings.mostFilters) {
        start(settings, protocol::Origin::Exec);
    }
    errno = saved;
}

} // namespace

void* realFunctions[kFunctionCount] = {nullptr, nullptr, nullptr, nullptr, reinterpret_cast<void*>(firstFree)};
static_assert(k_free == 4);

void findRealFunctions() {
    // Never again for one that was found: after a redirection, its symbol names our hook.
    for (unsigned function = 0; function < k_free_sized; ++function)
        if (!realFunctions[function] || realFunctions[function] == reinterpret_cast<void*>(firstFree))
            realFunctions[function] = realDefinition(function).address();
}

} // namespace tidemark::agent

extern "C" [[gnu::visibility("default")]] int tidemark_attach(const char* text) {
    using namespace tidemark;
    agent::Settings settings;
    return int(settings.parse(text) ? agent::start(settings, protocol::Origin::Attach)
                                    : protocol::AttachResult::CannotConnect);
}

/// ASan aborts unless it is the first library. Our exec hooks keep the agent out of such programs, but a static
/// or Go parent has no hooks.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() { // NOLINT(bugprone-reserved-identifier)
    return "verify_asan_link_order=0";
}

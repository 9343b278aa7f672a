#include "app/agent/python/python_hooks.h"

#include "app/agent/tracker.h"
#include "model/runtimes/python/layouts.h"

#include <cstdlib>
#include <string_view>
#include <utility>

namespace tidemark::agent {
namespace {

// PyMemAllocatorEx and PyObjectArenaAllocator, which are public and have never changed.
struct Allocator {
    void* context;
    void* (*malloc)(void*, std::size_t);
    void* (*calloc)(void*, std::size_t, std::size_t);
    void* (*realloc)(void*, void*, std::size_t);
    void (*free)(void*, void*);
};

struct ArenaAllocator {
    void* context;
    void* (*allocate)(void*, std::size_t);
    void (*free)(void*, void*, std::size_t);
};

enum Domain { Raw, Memory, Object };

void (*getAllocator)(int, Allocator*) = nullptr;
void (*setAllocator)(int, Allocator*) = nullptr;
Allocator pymalloc{};
ArenaAllocator arenas{};
int (*isFinalizing)() = nullptr;
std::atomic<bool> runsTests = false;

/// The interpreter's lock guards it. Interpreters with a lock each can only blur the countdown.
ByteSampler smallObjects{};

/// Larger requests go on to malloc and are sampled there. They must not count down here as well: one that stopped
/// short of the countdown's end would leave it nearly spent, and the next small object would be chosen far too often.
/// For small ones, the hooks below must look away.
template <typename Allocate>
[[gnu::noinline]] void* sampled(std::size_t size, Allocate allocate) {
    if (size > python::kLargestSmallObject) {
        self.forPython = true;
        void* large = allocate();
        self.forPython = false;
        return large;
    }
    const bool wasBusy = std::exchange(self.busy, true);
    void* block = allocate();
    self.busy = wasBusy;
    if (size < smallObjects.budget && block)
        smallObjects.budget -= size;
    else
        noteAllocation(block, size, nullptr, smallObjects);
    return block;
}

void* objectMalloc(void* context, std::size_t size) {
    if (size > python::kLargestSmallObject || size >= smallObjects.budget) [[unlikely]]
        return sampled(size, [=] { return pymalloc.malloc(context, size); });
    smallObjects.budget -= size;
    return pymalloc.malloc(context, size);
}

void* objectCalloc(void* context, std::size_t count, std::size_t each) {
    // The interpreter has checked that the product does not overflow.
    const std::size_t size = count * each;
    if (size > python::kLargestSmallObject || size >= smallObjects.budget) [[unlikely]]
        return sampled(size, [=] { return pymalloc.calloc(context, count, each); });
    smallObjects.budget -= size;
    return pymalloc.calloc(context, count, each);
}

void* objectRealloc(void* context, void* old, std::size_t size) {
    // The hook on realloc keeps a large block if the call fails. A small one cannot be reused before we have
    // reported it, as this thread holds the interpreter's lock.
    const bool large = size > python::kLargestSmallObject;
    if (!large && sampledBlocks.mayContain(old))
        noteFree(old);
    void* block = sampled(size, [=] { return pymalloc.realloc(context, old, size); });
    if (large && block && block != old && sampledBlocks.mayContain(old))
        noteFree(old);
    return block;
}

[[gnu::noinline]] void freeSampledObject(void* context, void* block) {
    noteFree(block);
    pymalloc.free(context, block);
}

void objectFree(void* context, void* block) {
    if (sampledBlocks.mayContain(block)) [[unlikely]]
        return freeSampledObject(context, block);
    pymalloc.free(context, block);
}

/// Only bare pymalloc is wrapped. Under debug hooks or tracemalloc, its arenas are recorded as mappings instead.
void wrapPymalloc() {
    Allocator domains[3] = {};
    for (const Domain domain : {Raw, Memory, Object})
        getAllocator(domain, &domains[domain]);
    if (pymalloc.malloc || domains[Object].context || domains[Object].malloc == domains[Raw].malloc ||
        domains[Object].malloc != domains[Memory].malloc)
        return;
    pymalloc = domains[Object];
    // The context stays as it is, so a thread that sees only some of the new functions is served all the same.
    Allocator hooks{nullptr, objectMalloc, objectCalloc, objectRealloc, objectFree};
    setAllocator(Memory, &hooks);
    setAllocator(Object, &hooks);
}

/// The first arena proves that the interpreter has settled on pymalloc, whatever PYTHONMALLOC says.
void* allocateArena(void* context, std::size_t size) {
    wrapPymalloc();
    // The interpreter's stack comes from here too, in smaller pieces, and no hook of ours sees inside those.
    constexpr std::size_t kSmallestArena = 256 << 10;
    const bool wasBusy = std::exchange(self.busy, self.busy || (pymalloc.malloc && size >= kSmallestArena));
    void* arena = arenas.allocate(context, size);
    self.busy = wasBusy;
    return arena;
}

template <typename Function>
bool lookUp(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(findDefinition(name, mainModule()).address());
    return function;
}

} // namespace

void hookPythonAllocators(bool running) {
    void (*getArenas)(ArenaAllocator*) = nullptr;
    void (*setArenas)(ArenaAllocator*) = nullptr;
    if (!lookUp(isFinalizing, "Py_IsFinalizing"))
        lookUp(isFinalizing, "_Py_IsFinalizing"); // Before 3.13.
    const char* chosen = std::getenv("PYTHONMALLOC");
    if ((chosen && std::string_view(chosen).starts_with("mimalloc")) || !lookUp(getAllocator, "PyMem_GetAllocator") ||
        !lookUp(setAllocator, "PyMem_SetAllocator") || !lookUp(getArenas, "PyObject_GetArenaAllocator") ||
        !lookUp(setArenas, "PyObject_SetArenaAllocator"))
        return;
    getArenas(&arenas);
    ArenaAllocator hooks{arenas.context, allocateArena, arenas.free};
    setArenas(&hooks);
    if (running)
        wrapPymalloc();
}

void expectEndOfSuite() {
    runsTests = isFinalizing != nullptr;
}

bool suiteHasEnded() {
    return runsTests.load(std::memory_order_relaxed) && isFinalizing() && runsTests.exchange(false);
}

void restartPythonSampler(std::uint64_t seed, std::uint64_t interval, std::uint64_t large) {
    smallObjects = {.random = seed};
    smallObjects.draw(interval, large);
}

} // namespace tidemark::agent

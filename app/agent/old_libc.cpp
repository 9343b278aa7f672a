// Stands in for the few functions that would tie the agent to a recent glibc. A program may bring its own, of any
// age, and the loader refuses to start it if a preloaded library asks for a newer symbol version.
#include "app/agent/modules.h"

#include <atomic>
#include <cstring>
#include <ctime>

namespace {

/// Null in a glibc older than 2.17, where the agent keeps quiet.
template <typename Function>
Function* fromLibc(std::atomic<Function*>& known, const char* name) {
    using namespace tidemark::agent;
    if (!known.load(std::memory_order_relaxed))
        known = reinterpret_cast<Function*>(findDefinition(name, libcModule()).address());
    return known.load(std::memory_order_relaxed);
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
extern "C" {

void* __wrap_memcpy(void* target, const void* source, std::size_t size) {
    return std::memmove(target, source, size);
}

unsigned long __wrap_getauxval(unsigned long type) {
    static constinit std::atomic<unsigned long (*)(unsigned long)> known;
    return fromLibc(known, "getauxval")(type);
}

int __wrap_clock_gettime(clockid_t clock, timespec* time) {
    static constinit std::atomic<int (*)(clockid_t, timespec*)> known;
    return fromLibc(known, "clock_gettime")(clock, time);
}
}
// NOLINTEND(bugprone-reserved-identifier)

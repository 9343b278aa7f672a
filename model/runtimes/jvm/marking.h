// Copies all that is reachable in a JVM's heap, while the JVM runs and collects.
//
// A round of marking counts only if no collection fell into it. A large heap takes longer than that, so what a round
// has marked of the old objects is kept. The next one reads again only the roots, the young objects and the references
// from old objects to young ones, which is about as much as a young collection has to do.
#pragma once

#include "model/runtimes/jvm/copied_heap.h"
#include "model/runtimes/jvm/vm_roots.h"

namespace tidemark::jvm {

/// What marking reads from.
struct RunningJvm {
    const VmStructs& vm;
    TargetMemory& memory;
    const ProcessImage::Memory& direct;
    Collector& collector;
    HandleTables handles;
    Time patience{}; ///< How long to wait for a collection to end.
};

/// The roots, as they were in the round that counted. All are addresses in the copy.
struct Marked {
    std::vector<JavaThread> threads;
    std::vector<Address> ofJni;
    std::vector<Address> ofVm;
    std::vector<Address> loaders; ///< By their places in Classes. 0 for the boot loader, and for those that have died.
    std::vector<Address> mirrors; ///< By class.
    std::vector<Address> constants; ///< By class.
    std::vector<Object> threadEntries;
    std::size_t objects = 0;
};

/// None if every round was torn, or if old objects moved.
std::optional<Marked> markReachable(const RunningJvm& jvm, CopiedHeap& heap);

} // namespace tidemark::jvm

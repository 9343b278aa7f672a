// What refers into a JVM's heap from outside it: the threads with their stacks, and the handles of native code.
#pragma once

#include "model/runtimes/jvm/collector.h"

namespace tidemark::jvm {

struct JavaThread {
    int id = 0; ///< In the JVM's own namespace.
    std::uint64_t object = 0;
    Address stack = 0;
    Bytes resident = 0; ///< Of its stack. 0 for a thread that runs no Java code.
    /// Whatever in its stack could be a reference, from the outermost frame in. The collector must resolve them.
    std::vector<Address> locals;
    std::string name;
};

std::vector<JavaThread> readThreads(const VmStructs& vm, TargetMemory& memory, const ProcessImage::Memory& direct,
                                    const Encoding& encoding, const Collector& collector);

/// The parts of the heap that threads have taken for new objects, and have not filled yet.
std::vector<Mapping> readUnfilled(const VmStructs& vm, TargetMemory& memory);

/// The tables of references that native code holds.
struct HandleTables {
    Address ofJni = 0;
    Address ofVm = 0; ///< 0 if it was not found.

    /// `data` is that of the JVM's library.
    static HandleTables of(const VmStructs& vm, TargetMemory& memory, std::span<const Mapping> data);
};

/// Those in use in one table.
std::vector<std::uint64_t> readHandles(TargetMemory& memory, Address table);

} // namespace tidemark::jvm

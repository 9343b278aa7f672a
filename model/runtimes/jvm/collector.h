// What a census must know of a JVM's collector: where the objects are, and whether they have moved.
#pragma once

#include "model/runtimes/jvm/vm_structs.h"

namespace tidemark::jvm {

/// A stretch of the heap that is filled with objects.
struct Space {
    enum class Kind {
        Eden,
        Young, ///< Any collection may move its objects.
        Old,
        Large, ///< One object that stays in place. A young collection may free it if it has no references.
    };

    Address start = 0;
    Address end = 0;
    Kind kind = Kind::Old;
};

/// Objects have stayed in place between two of these that are equal and not busy.
struct Epoch {
    std::uint64_t ofAll = 0;
    std::uint64_t ofOld = 0; ///< While this stays, old objects move only if their whole space is freed.
    bool busy = false;

    bool operator==(const Epoch&) const = default;
};

class Collector {
public:
    /// Stands for a reference to an object that is just being moved.
    static constexpr Address kMoving = 1;

    /// Throws Unsupported for one that cannot be read. The arguments must outlive it.
    static std::unique_ptr<Collector> of(const VmStructs& vm, TargetMemory& memory);
    virtual ~Collector() = default;

    /// All of these read the JVM afresh. The spaces are in rising order.
    virtual Epoch epoch() = 0;
    virtual std::vector<Space> spaces() = 0;

    /// Where objects can be.
    virtual Mapping range() const = 0;
    /// For a PageReader.
    virtual std::vector<Address> views() const { return {0}; }

    /// Whether a reference is more than an address, and must be resolved.
    virtual bool coloursReferences() const { return false; }
    /// Where its object is, by what was so at the last call of spaces().
    virtual Address resolve(std::uint64_t reference) { return reference; }
    /// The same for the words of a stack. That of a sleeping thread may still have addresses from before a collection.
    virtual void resolveLocals(std::vector<Address>& /*words*/) {}
    /// And for a word of the frames that a virtual thread has left in the heap.
    virtual Address resolveSaved(std::uint64_t word) { return word; }
    /// The address in a word of a stack, whether or not its object is still there.
    virtual Address uncoloured(std::uint64_t word) const { return word; }
};

/// How many collections have begun.
std::uint32_t collectionsOf(const VmStructs& vm, TargetMemory& memory);

} // namespace tidemark::jvm

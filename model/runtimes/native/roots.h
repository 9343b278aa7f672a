// The pointers into the heap from outside it, by the name that a person would look for.
#pragma once

#include "model/runtimes/native/spare_room.h"
#include "model/runtimes/native/threads.h"

namespace tidemark::native {

struct NativeRoot {
    /// Each gets only what those before it left. A lasting name comes before a stack, which may only happen to point
    /// there.
    enum Tier {
        ProgramGlobals,
        MovedGlobals, ///< What one pointed to before the walk, if it now points to a block that is newer than that.
        Locals,
        LocalPointers,
        Structures, ///< Named by what they are, for want of a variable.
        Stacks,
        FormerGlobals,  ///< What one has let go of may have been freed and used again.
        StackLeftovers, ///< The words of a stack that malloc may have left there.
        LibraryGlobals,
        OtherMemory,
        kTiers
    };

    Tier tier = ProgramGlobals;
    Owner owner;
    std::string variable; ///< That it is a field of, if any.
    bool isPlace = false; ///< Its name tells only where the pointers lie: a stack, or a file's static data.
    std::vector<Node> targets;
};

/// What is read before the heap is walked. By the end of the walk, the head of a growing list is a block that the walk
/// has not seen, and only its former head leads to the rest.
struct RootSources {
    struct Pointer {
        Address field = 0;
        Address value = 0;
    };

    std::vector<ThreadStack> threads;
    std::vector<NamedField> fields; ///< In the order of their places.
    std::vector<Pointer> former;    ///< In the program's globals, and in those fields.

    /// Null if the address is in none.
    const NamedField* fieldAt(Address address) const;
};

/// `before` are the threads of the census before. What this reads of the heap does not stay in `memory`.
RootSources readRootSources(TargetMemory& memory, const Target& target, const std::map<Address, ModuleData>& modules,
                            ProgramInfo& program, std::span<const ThreadStack> before);

std::vector<NativeRoot> readRoots(TargetMemory& memory, const Target& target, const GlibcHeap& heap,
                                  const BlockIndex& index, const std::map<Address, ModuleData>& modules,
                                  const RootSources& sources, SpareRoom& spare);

} // namespace tidemark::native

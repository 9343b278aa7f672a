// Recognises the blocks that an extension keeps outside its objects.
#pragma once

#include "model/runtimes/native/glibc_heap.h"

namespace tidemark::python {

class ExtensionMemory {
public:
    struct Block {
        Address start = 0;
        std::uint64_t size = 0; ///< 0 if there is none.
    };

    explicit ExtensionMemory(TargetMemory& memory) : m_memory(memory) {}

    static bool mayHave(const TargetMemory& memory, Address address);
    /// The block of pymalloc's or of glibc's that a pointer begins, or that begins just before it, with a header such
    /// as SQLite's. Any other word that leads into a block is too likely to be a stale one.
    Block blockAt(Address pointer);

private:
    TargetMemory& m_memory;
    std::optional<std::vector<native::Block>> m_chunks; ///< Of malloc's arenas, which are walked at the first need.
};

/// Adds the words of a block that may be pointers.
void addPointersIn(TargetMemory& memory, Address block, std::uint64_t size, std::vector<Address>& pointers);

inline bool mayBePointer(Address word) {
    return word % 8 == 0 && word >> 16 != 0 && word >> 47 == 0;
}

} // namespace tidemark::python

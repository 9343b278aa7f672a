// Recognises the blocks that an extension keeps outside its objects, from a pointer to one and without a walk of the
// heap.
#pragma once

#include "model/runtimes/target_memory.h"

namespace tidemark::python {

/// The size of the block of pymalloc's or of glibc's that begins at this address, or 0 if there is none.
std::uint64_t sizeOfBlockAt(TargetMemory& memory, Address address);

/// Adds the words of a block that may be pointers.
void addPointersIn(TargetMemory& memory, Address block, std::uint64_t size, std::vector<Address>& pointers);

inline bool mayBePointer(Address word) {
    return word % 8 == 0 && word >> 16 != 0 && word >> 47 == 0;
}

} // namespace tidemark::python

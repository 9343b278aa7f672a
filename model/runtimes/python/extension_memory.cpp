#include "model/runtimes/python/extension_memory.h"

#include "model/runtimes/python/layouts.h"

namespace tidemark::python {
namespace {

// A pool of pymalloc has blocks of one size, after a header that gives that size and where the last block begins.
constexpr Address kPoolBytes = 16384;
constexpr Address kPoolHeader = 48;
constexpr Address kPoolSizeClass = 36;
constexpr Address kPoolLastOffset = 44;

/// 0 if the address is in no pool.
std::uint64_t blockSizeOfPool(TargetMemory& memory, Address address) {
    const Address pool = address - address % kPoolBytes;
    const std::uint64_t size = 16 * (memory.part(pool + kPoolSizeClass, 4) + 1);
    return size <= kLargestSmallObject && memory.part(pool + kPoolLastOffset, 4) == kPoolBytes - size ? size : 0;
}

} // namespace

bool ExtensionMemory::mayHave(const TargetMemory& memory, Address address) {
    const Mapping* mapping = memory.mappingAt(address);
    return mapping && mapping->writable && (mapping->anonymous() || mapping->path == "[heap]");
}

ExtensionMemory::Block ExtensionMemory::blockAt(Address pointer) {
    const Address start = pointer - pointer % 16;
    if (const std::uint64_t pooled = blockSizeOfPool(m_memory, start)) {
        const bool begins = pointer % kPoolBytes >= kPoolHeader && (pointer % kPoolBytes - kPoolHeader) % pooled == 0;
        return {start, begins ? pooled : 0};
    }
    if (const std::uint64_t mapped = native::sizeOfMappedChunkAt(m_memory, start))
        return {start, mapped};
    if (!m_chunks)
        m_chunks = native::blocksInArenas(m_memory);
    const auto chunk = std::ranges::lower_bound(*m_chunks, start, {}, &native::Block::start);
    return {start, chunk != m_chunks->end() && chunk->start == start ? chunk->size - 8 : 0};
}

void addPointersIn(TargetMemory& memory, Address block, std::uint64_t size, std::vector<Address>& pointers) {
    // A large block that begins with this much without a pointer is data, and reading the rest would cost the most.
    constexpr Address kTelling = 16384;
    const std::size_t before = pointers.size();
    for (Address field = block; field < block + size && (field < block + kTelling || pointers.size() > before);
         field += 8) {
        memory.budget().step();
        if (const Address word = memory.word(field);
            mayBePointer(word) && word - block >= size && memory.mappingAt(word))
            pointers.push_back(word);
    }
}

} // namespace tidemark::python

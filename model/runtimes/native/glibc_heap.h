// Walks the chunks of glibc's malloc. The heap changes meanwhile, so nothing in it is believed unchecked.
#pragma once

#include "model/runtimes/runtime.h"

#include <span>

namespace tidemark::native {

struct Block {
    Address start = 0;      ///< As malloc returned it.
    std::uint64_t size = 0; ///< Of its chunk, header included.

    /// Its last word is left out, since malloc's own lists point there.
    Address end() const { return start + size - 16; }
    auto operator<=>(const Block&) const = default;
};

struct GlibcHeap {
    std::vector<Block> blocks;           ///< Those in use, in rising order.
    std::vector<Mapping> extents;        ///< All that is malloc's, in rising order.
    std::map<std::string, Bytes> arenas; ///< "arena 2, used", "arena 2, free".
    Bytes used = 0;
    Bytes free = 0;
    Bytes tops = 0;     ///< The unused ends of the arenas, which may or may not have been touched.
    Bytes unlisted = 0; ///< Of `used`, what is not in `blocks`.
    Bytes torn = 0;     ///< Skipped, because it made no sense.
};

/// `libraryData` is where the main arena may be. Each block is taken from the memory's budget. Those for which
/// it has no room go to `unlisted`, with any that are free in malloc's caches.
GlibcHeap walkGlibcHeap(TargetMemory& memory, std::span<const Mapping> mappings, std::span<const Mapping> libraryData,
                        const std::function<void(const Block&)>& unlisted = {});

/// The bytes that the block at this address has for its program, going only by the headers around it. 0 if they say
/// that there is none.
std::uint64_t likelySizeOfBlockAt(TargetMemory& memory, Address address);

/// The bytes that a block with a mapping of its own has for its program, or 0 if none begins at this address.
std::uint64_t sizeOfMappedChunkAt(TargetMemory& memory, Address address);
/// The other blocks in use, in rising order. This leaves out the mappings that are not malloc's.
std::vector<Block> blocksInArenas(TargetMemory& memory);

} // namespace tidemark::native

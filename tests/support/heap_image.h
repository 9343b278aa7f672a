// A made-up process with a glibc heap that is laid out by hand, for the walker to read and for tests to damage.
#pragma once

#include "model/runtimes/native/block_graph.h"
#include "model/runtimes/native/block_types.h"
#include "tests/support/made_image.h"

namespace tidemark::test {

/// It has a main heap, a thread's heap and one mapped block. Each heap begins with a thread cache, and then has
/// kChunks chunks of which every tenth is in a bin, and three are in that cache.
class HeapImage : public MadeImage {
public:
    static constexpr std::size_t kChunks = 200;
    static constexpr std::size_t kBlocksInUse = 2 * (kChunks - kChunks / 10 - 3) + 1;
    /// All but the thread heap's header and its arena.
    static constexpr Bytes kBytesInChunks = 3 * (32 << 10) - 48 - 2208;

    static constexpr Bytes kFastBins = 96;

    HeapImage() {
        map(kStart, kPart, "");
        map(kStart + kPart, kPart, "[heap]");
        map(kStart + 2 * kPart, kPart, "");
        restore();
    }

    void restore() {
        for (Address address = kStart; address < kStart + 3 * kPart; address += 8)
            at(address) = 0;
        at(kStart) = kStart + kHeapHeader; // Its arena.
        at(kStart + 16) = kPart;
        layOut(kStart + kHeapHeader + kArena, kStart + kPart, kOfThreadArena);
        layOut(kStart + kPart, kStart + 2 * kPart, 0);
        at(kStart + 2 * kPart + 8) = kPart | kIsMapped;
    }

    /// It has no fast bins, so its arena is smaller, and a mapped chunk's size leaves out its header.
    void layOutAsGlibc243() {
        for (Address address = kStart + kHeapHeader; address < kStart + kPart; address += 8)
            at(address) = 0;
        at(kStart + kHeapHeader + 8) = kStart + kPart / 2; // Its top.
        layOut(kStart + kHeapHeader + kArena - kFastBins, kStart + kPart, kOfThreadArena);
        at(kStart + 2 * kPart + 8) = (kPart - 16) | kIsMapped;
    }

    /// Each 12 bytes name a word, and give it any value, a small one, or an address within the image.
    void damage(std::string_view bytes) {
        for (; bytes.size() >= 12; bytes.remove_prefix(12)) {
            std::uint32_t place = 0;
            std::uint64_t value = 0;
            std::memcpy(&place, bytes.data(), sizeof place);
            std::memcpy(&value, bytes.data() + sizeof place, sizeof value);
            const std::array choices{value, value % 4096, kStart + value % (3 * kPart) / 16 * 16, value % kPart};
            at(kStart + place % (3 * kPart) / 8 * 8) = choices.at(place >> 30);
        }
    }

    /// Also names the blocks and follows their pointers, as a census would.
    native::GlibcHeap walk() const {
        const Target target = asTarget();
        CensusBudget budget;
        TargetMemory memory(*this, budget);
        native::GlibcHeap heap = native::walkGlibcHeap(memory, target.mappings, {});
        native::BlockTypes types(memory, target.mappings);
        for (const native::Block& block : heap.blocks)
            types.of(block);
        native::readBlockGraph(memory, target, heap, {}, {}, 1 << 20);
        return heap;
    }

    bool contains(const native::Block& block) const {
        return block.start >= kStart && block.end() <= kStart + 3 * kPart;
    }

private:
    static constexpr Address kStart = 0x7f00'0000'0000; ///< A thread's heap begins at a multiple of 64 MiB.
    static constexpr Address kPart = 32 << 10;
    static constexpr Address kHeapHeader = 48;
    static constexpr Address kArena = 2208;
    static constexpr std::uint64_t kPreviousInUse = 1;
    static constexpr std::uint64_t kIsMapped = 2;
    static constexpr std::uint64_t kOfThreadArena = 4;

    void layOut(Address chunk, Address end, std::uint64_t flags) {
        constexpr std::uint64_t kCache = 0x290;
        const Address lists = chunk + 16 + 128;
        at(chunk + 8) = kCache | kPreviousInUse | flags;
        chunk += kCache;
        bool previousInUse = true;
        for (std::size_t i = 0; i < kChunks; ++i) {
            const std::uint64_t bin = i % 7;
            at(chunk + 8) = (32 + 16 * bin) | (previousInUse ? kPreviousInUse : 0) | flags;
            previousInUse = i % 10 != 5;
            if (i == 1 || i == 8 || i == 22) // They share a list, whose links are masked.
                at(chunk + 16) = std::exchange(at(lists + 8 * bin), chunk + 16) ^ (chunk + 16) >> 12;
            chunk += 32 + 16 * bin;
        }
        at(chunk + 8) = (end - chunk) | kPreviousInUse;
    }
};

} // namespace tidemark::test

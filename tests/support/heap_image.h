// A glibc heap that is laid out by hand in our own memory, for the walker to read and for tests to damage.
#pragma once

#include "model/runtimes/native/block_graph.h"
#include "model/runtimes/native/block_types.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace tidemark::test {

/// It has a main heap, a thread's heap and one mapped block. Each heap begins with a thread cache, and then has
/// kChunks chunks of which every tenth is in a bin, and three are in that cache.
class HeapImage {
public:
    static constexpr std::size_t kChunks = 200;
    static constexpr std::size_t kBlocksInUse = 2 * (kChunks - kChunks / 10 - 3) + 1;
    /// All but the thread heap's header and its arena.
    static constexpr Bytes kBytesInChunks = 3 * (32 << 10) - 48 - 2208;

    HeapImage()
        : m_reserved(mmap(nullptr, 2 * kAlignment, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
          m_start((reinterpret_cast<Address>(m_reserved) + kAlignment - 1) / kAlignment * kAlignment) {
        restore();
    }
    ~HeapImage() { munmap(m_reserved, 2 * kAlignment); }
    HeapImage(const HeapImage&) = delete;
    HeapImage& operator=(const HeapImage&) = delete;

    void restore() {
        std::memset(&at(m_start), 0, 3 * kPart);
        at(m_start) = m_start + kHeapHeader; // Its arena.
        at(m_start + 16) = kPart;
        layOut(m_start + kHeapHeader + kArena, m_start + kPart, kOfThreadArena);
        layOut(m_start + kPart, m_start + 2 * kPart, 0);
        at(m_start + 2 * kPart + 8) = kPart | kIsMapped;
    }

    /// Each 12 bytes name a word, and give it any value, a small one, or an address within the image.
    void damage(std::string_view bytes) {
        for (; bytes.size() >= 12; bytes.remove_prefix(12)) {
            std::uint32_t place = 0;
            std::uint64_t value = 0;
            std::memcpy(&place, bytes.data(), sizeof place);
            std::memcpy(&value, bytes.data() + sizeof place, sizeof value);
            const std::array choices{value, value % 4096, m_start + value % (3 * kPart) / 16 * 16, value % kPart};
            at(m_start + place % (3 * kPart) / 8 * 8) = choices.at(place >> 30);
        }
    }

    /// Also names the blocks and follows their pointers, as a census would.
    native::GlibcHeap walk() const {
        const Target target{.pid = getpid(),
                            .mappings = {{m_start, m_start + kPart, 0, "", true},
                                         {m_start + kPart, m_start + 2 * kPart, 0, "[heap]", true},
                                         {m_start + 2 * kPart, m_start + 3 * kPart, 0, "", true}}};
        CensusBudget budget;
        TargetMemory memory(target.pid, budget);
        native::GlibcHeap heap = native::walkGlibcHeap(memory, target.mappings, {});
        native::BlockTypes types(memory, target.mappings);
        for (const native::Block& block : heap.blocks)
            types.of(block);
        native::readBlockGraph(memory, target, heap, {}, {}, 1 << 20);
        return heap;
    }

    bool contains(const native::Block& block) const {
        return block.start >= m_start && block.end() <= m_start + 3 * kPart;
    }

private:
    static constexpr Address kAlignment = 64 << 20;
    static constexpr Address kPart = 32 << 10;
    static constexpr Address kHeapHeader = 48;
    static constexpr Address kArena = 2208;
    static constexpr std::uint64_t kPreviousInUse = 1;
    static constexpr std::uint64_t kIsMapped = 2;
    static constexpr std::uint64_t kOfThreadArena = 4;

    std::uint64_t& at(Address address) {
        return static_cast<std::uint64_t*>(m_reserved)[(address - reinterpret_cast<Address>(m_reserved)) / 8];
    }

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

    void* m_reserved;
    Address m_start;
};

} // namespace tidemark::test

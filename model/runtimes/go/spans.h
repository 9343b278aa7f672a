// The runs of pages that Go's heap consists of, with a copy of those that can hold pointers.
#pragma once

#include "model/runtimes/go/layout.h"
#include "model/runtimes/graph/heap_copy.h"

namespace tidemark::go {

using Words = std::span<const std::uint64_t>;

/// It has objects of one size, or else stacks.
struct Span {
    Address start = 0;
    std::uint64_t size = 0;
    std::uint64_t objectSize = 0;
    std::uint32_t objects = 0;     ///< 0 for stacks.
    std::uint32_t firstObject = 0; ///< Its number among all the heap's places for objects.
    bool hasPointers = false;
    bool isLarge = false;    ///< It is a single object.
    bool hasHeaders = false; ///< Each object follows the address of its type's descriptor.
    Address largeType = 0;
    Address specials = 0; ///< The list of what the runtime has noted about single objects.
    std::uint8_t sizeClass = 0;
    std::uint64_t* words = nullptr;

    /// Of the object at an address within it. It is not below `objects` if there is none.
    std::uint32_t indexOf(Address address) const {
        return isLarge || objects == 0 ? 0 : std::uint32_t(address - start) / std::uint32_t(objectSize);
    }
    bool needsCopy() const { return hasPointers || objects == 0; }
};

/// Whether the allocator would give an object of this size for so many bytes.
inline bool isRoundedFrom(std::uint64_t objectSize, std::uint64_t bytes) {
    return bytes <= objectSize && objectSize - bytes < std::min<std::uint64_t>(8 * kKiB + 8, 16 + objectSize / 5);
}

/// The address of the runtime's slice of all spans, or 0. One of them must hold the `known` object.
Address findSpanList(TargetMemory& memory, const RuntimeLayout& layout, std::span<const Mapping> segments,
                     Address known);

class Spans {
public:
    static constexpr Address kPage = 8192;

    /// Copies the `data` too, and first, so that whatever that points to is in the copy. Throws NoRoom.
    Spans(TargetMemory& memory, const RuntimeLayout& layout, Address list, std::span<const Mapping> data);

    std::span<const Span> all() const { return m_spans; }
    std::size_t places() const { return m_places; }
    /// Null for any address outside the heap.
    const Span* at(Address address) const {
        const Address page = (address - m_lowest) / kPage;
        if (page >= m_pages)
            return nullptr;
        const std::uint32_t number = m_spanOfPage[m_tableOfArena[page / kPagesOfAnArena] + page % kPagesOfAnArena];
        return number == 0 ? nullptr : &m_spans[number - 1];
    }
    /// At most `size` bytes of the copy. Empty where there is none.
    Words wordsAt(Address address, std::uint64_t size) const;
    bool sawSwap() const { return m_copy->sawSwap(); }

private:
    static constexpr Address kPagesOfAnArena = 8192;

    std::uint64_t* copied(Address start, Address end);
    void copyMissing(std::span<Span> spans);
    void index(CensusBudget& budget);
    void clearFalsePointers(CensusBudget& budget);

    std::unique_ptr<ProcessImage::Memory> m_memory;
    std::optional<HeapCopy> m_copy;
    std::vector<std::pair<Address, Words>> m_data;
    std::vector<Span> m_spans; ///< In rising order.
    std::size_t m_places = 0;
    Address m_lowest = 0;
    Address m_pages = 0;
    std::vector<std::uint32_t> m_tableOfArena; ///< Where its pages begin in m_spanOfPage. Unused ones share the first.
    std::vector<std::uint32_t> m_spanOfPage;   ///< From 1.
};

} // namespace tidemark::go

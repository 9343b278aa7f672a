// A copy of just those parts of a heap that are asked for, so that garbage and the insides of large arrays cost
// nothing.
#pragma once

#include "model/core/address_map.h"
#include "model/runtimes/target_memory.h"

#include <array>
#include <cstring>

namespace tidemark::jvm {

/// Reads only pages that are resident. The others are zeros, or what their file has: a JVM maps its first objects from
/// its archive of classes, and the kernel drops those pages whenever it is short of memory.
class PageReader {
public:
    /// ZGC maps each page several times, at these distances, and a page is resident only where it has been used.
    PageReader(const ProcessImage::Memory& memory, TargetMemory& files, std::vector<Address> views);

    /// False if any of them could not be read.
    bool read(Address start, std::span<char> bytes);
    bool sawSwap() const { return m_sawSwap; }

private:
    static constexpr Address kPagesOfAGroup = 128;
    /// For each page, one more than the number of a view that has it.
    using Group = std::array<std::uint8_t, kPagesOfAGroup>;

    void findViews(Address firstPage, std::span<std::uint8_t> views);
    /// Within one page. Returns how much it got.
    std::size_t readFromFile(Address start, std::span<char> bytes);

    const ProcessImage::Memory& m_memory;
    TargetMemory& m_files;
    std::vector<Address> m_views;
    AddressMap<Group> m_groups;
    bool m_sawSwap = false;
};

class LineCopy {
public:
    static constexpr Address kLine = 512;

    /// Where live objects lie `close` together, whole pages are read at once. Its room is taken from the budget as it
    /// grows. Both must outlive this.
    LineCopy(PageReader& reader, CensusBudget& budget, bool close)
        : m_reader(reader), m_budget(budget), m_close(close) {}
    ~LineCopy();
    LineCopy(const LineCopy&) = delete;
    LineCopy& operator=(const LineCopy&) = delete;

    /// The copy of that byte and of the rest of its line, which is read if it has not been.
    char* at(Address address) {
        char* copy = find(address);
        return copy ? copy : load(address);
    }
    /// Null if it has not been read.
    char* find(Address address) {
        const auto* leaf = m_leaves.find(address / kLeaf + 1);
        char* line = leaf ? (**leaf)[address % kLeaf / kLine] : nullptr;
        return line ? line + address % kLine : nullptr;
    }
    /// Rounds the address down to a multiple of the size.
    template <typename Number>
    Number get(Address address) {
        Number value = 0;
        std::memcpy(&value, at(address & ~(sizeof value - 1)), sizeof value);
        return value;
    }
    template <typename Number>
    void set(Address address, Number value) {
        std::memcpy(at(address & ~(sizeof value - 1)), &value, sizeof value);
    }

    /// Brings exactly these bytes up to date.
    void reread(Address start, Address size);
    /// The same for places of one size, in rising order, with one read for each page.
    void reread(std::span<const Address> places, unsigned size);
    /// Forgets all, and keeps its room.
    void clear();

private:
    static constexpr Address kLeaf = 2 * kMiB;
    using Leaf = std::array<char*, kLeaf / kLine>;

    char* load(Address address);
    char* takeRoom(std::size_t size);

    PageReader& m_reader;
    CensusBudget& m_budget;
    bool m_close;
    AddressMap<Leaf*> m_leaves;
    std::vector<std::span<std::uint64_t>> m_chunks;
    std::size_t m_chunksUsed = 0;
    std::span<char> m_room;
};

} // namespace tidemark::jvm

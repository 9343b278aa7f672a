// A copy of a heap whose collector moves objects. It is taken in one short go, so that few collections can tear it, and
// all else is then read from the copy.
#pragma once

#include "model/core/address_map.h"
#include "model/runtimes/process_image.h"

#include <array>

namespace tidemark {

/// Leaves the words of pages that are not resident as they are. Returns whether one of those is in swap.
bool readResident(const ProcessImage::Memory& memory, Address start, std::span<std::uint64_t> words);

/// For a word that may be no address. They are 0 where nothing can be read.
template <std::size_t Count>
std::array<std::uint64_t, Count> residentWords(const ProcessImage::Memory& memory, Address start) {
    std::array<std::uint64_t, Count> words{};
    if (start % 8 == 0 && start >= kTargetPage && start >> 48 == 0)
        readResident(memory, start, words);
    return words;
}

class HeapCopy {
public:
    /// No two ranges may touch the same aligned stretch of this size.
    static constexpr Address kGranule = 64 * kKiB;

    /// Takes room for `most` bytes from the budget, and throws NoRoom if there is none. Both must outlive this.
    HeapCopy(const ProcessImage::Memory& memory, CensusBudget& budget, Bytes most);
    ~HeapCopy();
    HeapCopy(const HeapCopy&) = delete;
    HeapCopy& operator=(const HeapCopy&) = delete;

    /// Copies a range of whole words. Pages that are not resident count as zeros. False if it no longer fits.
    bool add(Address start, Address end);
    /// The same without reading it. It has zeros until parts of it are reread.
    bool reserve(Address start, Address end);
    /// Copies a part of one range again.
    void reread(Address start, Bytes size);

    /// From an aligned address to the end of its range, and empty outside the ranges. A reader may write notes there.
    std::span<std::uint64_t> wordsFrom(Address address) {
        const Range* range = address % 8 == 0 ? m_ranges.find(address / kGranule + 1) : nullptr;
        if (!range || address < range->start || address >= range->end)
            return {};
        return {range->words + (address - range->start) / 8, (range->end - address) / 8};
    }
    /// 0 outside the ranges.
    std::uint64_t word(Address address) {
        const auto words = wordsFrom(address);
        return words.empty() ? 0 : words.front();
    }

    /// Whether a page was left out because it is in swap, or was just being moved.
    bool sawSwap() const { return m_sawSwap; }

private:
    struct Range {
        Address start = 0;
        Address end = 0;
        std::uint64_t* words = nullptr;
    };

    void read(Address start, std::span<std::uint64_t> words);

    const ProcessImage::Memory& m_memory;
    CensusBudget& m_budget;
    std::span<std::uint64_t> m_room;
    std::size_t m_used = 0;
    AddressMap<Range> m_ranges; ///< By the number of each granule, from 1.
    bool m_sawSwap = false;
};

} // namespace tidemark

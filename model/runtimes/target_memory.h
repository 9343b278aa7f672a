// The words of a process's memory, through a copy of bounded size.
//
// It reads only pages that are resident: the rest come from their file, or count as zeros.
#pragma once

#include "model/core/address_map.h"
#include "model/runtimes/resident_pages.h"

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tidemark {

class TargetMemory {
public:
    /// Our copy of the pages takes a quarter of the census's room, within these bounds.
    static constexpr Bytes kSmallestCopy = kMiB;
    static constexpr Bytes kLargestCopy = 24 * kMiB;

    /// Throws if we may not read it. Any read throws once the budget is used up. Both must outlive this.
    TargetMemory(const ProcessImage& image, CensusBudget& budget, Bytes largestCopy = kLargestCopy);
    ~TargetMemory();

    const ProcessImage& image() const { return m_image; }
    CensusBudget& budget() { return m_budget; }
    /// As they were when this was made, or last reloaded. Nothing outside them is read.
    const std::vector<Mapping>& mappings() const { return m_mappings; }
    void reloadMappings();

    /// `address`, or else the start of the next page that can hold anything but zeros. Whoever scans a range takes
    /// each step through this, so that the work follows the resident pages.
    Address skipUntouched(Address address) {
        m_budget.step();
        return m_touched.contains(address) ? address : findTouched(address);
    }
    /// Whether that may have skipped pages that were in use.
    bool missedPages() const { return m_pages.missedAny(); }

    /// Eight aligned bytes, or 0 where nothing can be read. They may date from earlier in the census.
    std::uint64_t word(Address address) {
        const Block& block = blockOf(address);
        return block.words ? block.words[address % kBlockBytes / 8] : 0;
    }
    std::uint64_t operator()(Address address) { return word(address); }

    /// Whether reading there would surely copy no page.
    bool isAtHand(Address address) const {
        return m_recent[address / kBlockBytes % m_recent.size()].number == address / kBlockBytes;
    }

    /// `size` bytes, which lie within one aligned word.
    std::uint64_t part(Address address, unsigned size) {
        return word(address) >> 8 * (address & 7) & ((std::uint64_t(1) << 8 * size) - 1);
    }

    std::string text(Address address, std::size_t most);

    /// The mapping that an address lies in, or null.
    const Mapping* mappingAt(Address address) const;

    /// Whether all of a buffer is mapped.
    bool holds(Address address, std::uint64_t size);

    /// Makes the next reads of this range fresh ones.
    void forget(Address address, std::uint64_t size);
    void forgetAll();

    /// Whether it is still the program that it was when this was made.
    bool alive() const { return m_memory->alive(); }
    /// Whether a page was left out because it is in swap.
    bool missedSwap() const;

private:
    static constexpr Address kBlockBytes = 16384;

    struct Block {
        Address number = 0;
        std::uint64_t* words = nullptr;
    };

    Block& blockOf(Address address) {
        Block& recent = m_recent[address / kBlockBytes % m_recent.size()];
        if (recent.number != address / kBlockBytes) [[unlikely]]
            recent = load(address / kBlockBytes);
        return recent;
    }

    Block load(Address number);
    Address findTouched(Address address);
    void fill(const Block& block);
    void readFromFile(Address page, char* target);
    const Mapping* mappingFrom(Address address) const;

    const ProcessImage& m_image;
    CensusBudget& m_budget;
    std::unique_ptr<ProcessImage::Memory> m_memory;
    ResidentPages m_pages;
    Mapping m_touched; ///< The run of pages that the last scan was in.
    std::vector<Mapping> m_mappings;
    std::map<std::string, Descriptor> m_files;
    std::vector<Block> m_recent = std::vector<Block>(4096);
    AddressMap<Block> m_blocks;
    std::vector<Address> m_slotOwners;
    std::size_t m_evictions = 0;
    /// The size of our copy, in blocks. Beyond that, the oldest are read again when they are needed.
    std::size_t m_slots;
    std::span<std::uint64_t> m_copy;
    int m_mapReloadsLeft = 16;
    bool m_sawSwapEntry = false;
};

} // namespace tidemark

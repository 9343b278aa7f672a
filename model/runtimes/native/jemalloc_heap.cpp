#include "model/runtimes/native/jemalloc_heap.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace tidemark::native {
namespace {

constexpr std::uint64_t kExtentPage = 4096;
constexpr Address kRecordAlignment = 64;
constexpr std::size_t kFewestExtents = 12;

/// A record begins with a word of packed fields, the extent's address, and its size.
struct Packing {
    unsigned stateBit;
    unsigned classBit;
    std::uint64_t quantum;
};
/// Of 5.3 and of 5.0 to 5.2, as usually built and as Redis builds them.
constexpr Packing kPackings[] = {{17, 20, 16}, {17, 20, 8}, {16, 18, 16}, {16, 18, 8}};

/// There are four to each doubling, and none finer than the quantum.
std::vector<std::uint64_t> sizeClasses(std::uint64_t quantum) {
    std::vector<std::uint64_t> sizes{8};
    while (sizes.back() < std::uint64_t(1) << 40)
        sizes.push_back(sizes.back() + std::max(std::min(quantum, sizes.back()), std::bit_floor(sizes.back()) / 4));
    return sizes;
}

struct Reading {
    std::vector<std::uint64_t> classes;
    std::map<Address, std::pair<std::uint64_t, std::int64_t>> slabs; ///< Their blocks' size and number.
    std::map<Address, std::uint64_t> large;                          ///< The length of each one's extent.
    /// As usually built, such an extent has a spare page, within which its block begins at random.
    bool isPadded = false;
};

void consider(const Packing& packing, std::uint64_t bits, Address start, std::uint64_t length, Reading& reading) {
    const bool slab = bits >> 12 & 1;
    const bool active = (bits >> packing.stateBit & ((1U << (packing.classBit - packing.stateBit)) - 1)) == 0;
    const std::size_t sizeClass = bits >> packing.classBit & 0xFF;
    const std::uint64_t free = bits >> (packing.classBit + 8) & 0x3FF;
    if (!active || sizeClass >= reading.classes.size())
        return;
    const std::uint64_t size = reading.classes[sizeClass];
    if (slab && length == std::lcm(size, kExtentPage) && start % kExtentPage == 0 && free <= length / size)
        reading.slabs[start] = {size, length / size - free};
    // From 5.3.1 a large block is only rounded to pages, and has the next class above that.
    if (!slab && size >= 4 * kExtentPage && length > reading.classes[sizeClass - 1] && length <= size + kExtentPage) {
        reading.large[start] = length;
        reading.isPadded |= length > size || start % kExtentPage != 0;
    }
}

} // namespace

std::map<std::uint64_t, std::int64_t> jemallocBlocks(TargetMemory& memory, std::span<const Mapping> mappings) {
    std::vector<Reading> readings;
    for (const Packing& packing : kPackings)
        readings.push_back({sizeClasses(packing.quantum)});
    for (const Mapping& mapping : mappings) {
        for (Address record = mapping.start;
             mapping.anonymous() && mapping.writable && (record = memory.skipUntouched(record)) < mapping.end;
             record += kRecordAlignment) {
            const Address start = memory.word(record + 8);
            const std::uint64_t length = memory.word(record + 16) / kExtentPage * kExtentPage;
            const bool committed = memory.word(record) >> 13 & 1;
            if (!committed || start % kRecordAlignment != 0 || length == 0 || length >> 40 != 0)
                continue;
            const auto home = std::ranges::upper_bound(mappings, start, {}, &Mapping::end);
            for (std::size_t i = 0; home != mappings.end() && home->contains(start) && i < readings.size(); ++i)
                consider(kPackings[i], memory.word(record), start, length, readings[i]);
        }
    }
    const auto extentsIn = [](const Reading& each) { return each.slabs.size() + each.large.size(); };
    const auto best = std::ranges::max_element(readings, {}, extentsIn);
    std::map<std::uint64_t, std::int64_t> blocks;
    for (const auto& [start, slab] : best->slabs)
        blocks[slab.first] += slab.second;
    for (const auto& [start, length] : best->large)
        ++blocks[length - (best->isPadded ? kExtentPage : 0)];
    return extentsIn(*best) >= kFewestExtents && blocks.size() > 3 ? blocks : decltype(blocks)();
}

} // namespace tidemark::native

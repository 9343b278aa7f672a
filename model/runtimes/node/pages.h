// The pages of V8's heaps. Nothing exported describes them, so they are found by their headers.
#pragma once

#include "model/runtimes/process_image.h"

namespace tidemark::node {

/// Each page begins at a multiple of this, and only that of a large object has another size.
inline constexpr Address kPageAlignment = 256 * kKiB;

struct Page {
    /// A scavenge begins by swapping these two flags on all young pages.
    static constexpr std::uint64_t kFromSpace = 0x8;
    static constexpr std::uint64_t kToSpace = 0x10;

    Address start = 0;
    Address firstObject = 0;
    Address end = 0;
    Address flagsAt = 0;
    std::uint64_t flags = 0;
    Address heap = 0; ///< Of its isolate. 0 if it is read-only, and shared by all.
    Bytes allocated = 0;
    Bytes highWater = 0;
    Bytes resident = 0;
    bool isSpare = false; ///< It is in no space, and waits to be used again.

    bool isYoung() const { return flags & (kFromSpace | kToSpace); }
    bool isOld() const { return heap != 0 && !isYoung() && !isSpare; }
};

/// In rising order.
std::vector<Page> pagesIn(std::span<const Mapping> mappings, const ProcessImage::Memory& memory, CensusBudget& budget);
/// In the old pages of one heap, with their garbage.
Bytes allocatedIn(std::span<const Page> pages, Address heap);

} // namespace tidemark::node

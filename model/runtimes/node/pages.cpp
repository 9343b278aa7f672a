#include "model/runtimes/node/pages.h"

#include "model/runtimes/graph/heap_copy.h"

#include <array>

namespace tidemark::node {
namespace {

constexpr Address kLargestPageHeader = 32 * kKiB;
/// V8 maps each page by itself, so anything larger is someone else's reservation.
constexpr Address kLargestMappingOfPages = 256 * kGiB;

using Header = std::array<std::uint64_t, 11>;

/// The words of a page's header.
struct HeaderLayout {
    std::size_t flags, size, heap, firstObject, end, allocated, highWater, space;
    bool isApart = false; ///< All but the flags are in a record that the page's second word points to.
};

constexpr HeaderLayout kHeaderLayouts[] = {
    {1, 0, 2, 3, 4, 5, 7, 8},        // Node.js 18 to 21
    {0, 2, 3, 4, 5, 6, 8, 9},        // 22
    {0, 6, 8, 9, 7, 3, 5, 10, true}, // From 23
};

std::optional<Page> pageAt(Address start, const Mapping& mapping, const ProcessImage::Memory& memory) {
    Header own{};
    memory.read(start, {reinterpret_cast<char*>(own.data()), sizeof own});
    for (const HeaderLayout& layout : kHeaderLayouts) {
        const Header header = layout.isApart ? residentWords<std::tuple_size_v<Header>>(memory, own[1]) : own;
        const Address first = header[layout.firstObject];
        const Address end = header[layout.end];
        const std::uint64_t size = header[layout.size];
        // An ordinary page may have guards within it, which split its mapping.
        const bool fits = end <= mapping.end || size <= kPageAlignment;
        if (!fits || first <= start || first > start + kLargestPageHeader || first % 8 != 0 || end <= first ||
            size % kTargetPage != 0 || end - start > size || size - (end - start) > kLargestPageHeader ||
            header[layout.allocated] > size || (header[layout.heap] == 0) == mapping.writable)
            continue;
        return Page{.start = start,
                    .firstObject = first,
                    .end = end,
                    .flagsAt = start + 8 * layout.flags,
                    .flags = own[layout.flags],
                    .heap = header[layout.heap],
                    .allocated = Bytes(header[layout.allocated]),
                    .highWater = Bytes(header[layout.highWater]),
                    .isSpare = mapping.writable && header[layout.space] == 0};
    }
    return {};
}

Bytes heldIn(std::span<const PageState> states) {
    return Bytes(kTargetPage * (states.size() - std::ranges::count(states, PageState::Absent)));
}

} // namespace

std::vector<Page> pagesIn(std::span<const Mapping> mappings, const ProcessImage::Memory& memory, CensusBudget& budget) {
    std::vector<Page> pages;
    std::vector<PageState> states;
    for (const Mapping& mapping : mappings) {
        if (!mapping.anonymous() || mapping.end - mapping.start > kLargestMappingOfPages)
            continue;
        const auto aligned = [](Address address) { return (address + kPageAlignment - 1) & -kPageAlignment; };
        for (Address start = aligned(mapping.start); start < mapping.end; start += kPageAlignment) {
            budget.step();
            states.resize(1);
            memory.readStates(start, states);
            if (states[0] == PageState::Absent || states[0] == PageState::Swapped)
                continue;
            if (auto page = pageAt(start, mapping, memory)) {
                states.resize((page->end - start + kTargetPage - 1) / kTargetPage);
                memory.readStates(start, states);
                page->resident = heldIn(states);
                pages.push_back(*page);
                start = aligned(page->end) - kPageAlignment;
            }
        }
    }
    return pages;
}

Bytes allocatedIn(std::span<const Page> pages, Address heap) {
    Bytes sum = 0;
    for (const Page& page : pages)
        sum += page.isOld() && page.heap == heap ? page.allocated : 0;
    return sum;
}

} // namespace tidemark::node

#include "model/runtimes/graph/heap_copy.h"

#include "model/runtimes/graph/large_arrays.h"

#include <algorithm>

namespace tidemark {

bool readResident(const ProcessImage::Memory& memory, Address start, std::span<std::uint64_t> words) {
    const Address end = start + words.size_bytes();
    const Address firstPage = start / kTargetPage * kTargetPage;
    const auto isResident = [](PageState page) { return page == PageState::Own || page == PageState::Shared; };
    std::vector<PageState> pages((end - firstPage + kTargetPage - 1) / kTargetPage);
    memory.readStates(firstPage, pages);
    for (auto first = pages.begin(); (first = std::find_if(first, pages.end(), isResident)) != pages.end();) {
        const auto last = std::find_if_not(first, pages.end(), isResident);
        const Address from = std::max(start, firstPage + (first - pages.begin()) * kTargetPage);
        const Address to = std::min(end, firstPage + (last - pages.begin()) * kTargetPage);
        memory.read(from, {reinterpret_cast<char*>(words.data()) + (from - start), to - from});
        first = last;
    }
    return std::ranges::count(pages, PageState::Swapped) > 0;
}

HeapCopy::HeapCopy(const ProcessImage::Memory& memory, CensusBudget& budget, Bytes most)
    : m_memory(memory), m_budget(budget), m_room(reserveZeros(std::size_t(most) / 8 + 1, budget)) {}

HeapCopy::~HeapCopy() {
    releaseZeros(m_room);
}

bool HeapCopy::add(Address start, Address end) {
    if (!reserve(start, end))
        return false;
    if (end > start)
        reread(start, Bytes(end - start));
    return true;
}

bool HeapCopy::reserve(Address start, Address end) {
    if (end <= start)
        return true;
    const std::size_t size = (end - start) / 8;
    if (size > m_room.size() - m_used)
        return false;
    const std::span words = m_room.subspan(m_used, size);
    m_used += size;
    for (Address granule = start / kGranule; granule <= (end - 1) / kGranule; ++granule)
        m_ranges.emplace(granule + 1).first = {start, start + 8 * size, words.data()};
    return true;
}

void HeapCopy::reread(Address start, Bytes size) {
    const std::span words = wordsFrom(start);
    read(start, words.first(std::min(words.size(), std::size_t(size + 7) / 8)));
}

void HeapCopy::read(Address start, std::span<std::uint64_t> words) {
    constexpr std::size_t kWordsAtOnce = 4 * kMiB / 8;
    for (std::size_t done = 0; done < words.size(); done += kWordsAtOnce) {
        m_budget.check();
        m_sawSwap |=
            readResident(m_memory, start + 8 * done, words.subspan(done, std::min(kWordsAtOnce, words.size() - done)));
    }
}

} // namespace tidemark

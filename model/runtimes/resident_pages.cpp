#include "model/runtimes/resident_pages.h"

#include <algorithm>

namespace tidemark {
namespace {

/// The kernel lists pages one by one, whether they exist or not. This much takes one call.
constexpr Address kPiece = 16 * kMiB;
/// A mapping is listed whole if it is this small, or at most this many times what it holds.
constexpr Bytes kSmallMapping = 64 * kMiB;
constexpr Bytes kListedPerHeld = 16;
/// Beyond that, all mappings together are searched this far, which takes some tens of milliseconds.
constexpr Bytes kSearchedInVain = 32 * kGiB;
constexpr Bytes kCostOfARun = 64;

} // namespace

ResidentPages::ResidentPages(const ProcessImage& image, const ProcessImage::Memory& memory, CensusBudget& budget)
    : m_image(image), m_memory(memory), m_budget(budget), m_searchLeft(kSearchedInVain) {}

Bytes ResidentPages::heldIn(const Mapping& mapping) {
    if (m_regions.empty())
        m_regions = m_image.regions();
    Bytes held = 0;
    for (auto region = std::ranges::upper_bound(m_regions, mapping.start, {}, &Region::end);
         region != m_regions.end() && region->start < mapping.end; ++region)
        held += region->held;
    return held;
}

Bytes ResidentPages::searchPiece(Address start, Address end, Runs& runs) {
    m_budget.check();
    std::vector<PageState> entries((end - start) / kTargetPage);
    m_memory.readStates(start, entries);
    const auto holdsAnything = [](PageState page) { return page != PageState::Absent; };
    for (auto first = entries.begin(); (first = std::find_if(first, entries.end(), holdsAnything)) != entries.end();) {
        const auto last = std::find_if_not(first, entries.end(), holdsAnything);
        m_budget.take(kCostOfARun);
        runs[start + (last - entries.begin()) * kTargetPage] = start + (first - entries.begin()) * kTargetPage;
        first = last;
    }
    const auto isOwn = [](PageState page) { return page == PageState::Own || page == PageState::Swapped; };
    return std::ranges::count_if(entries, isOwn) * Bytes(kTargetPage);
}

/// From both ends inwards, since arenas fill from the bottom and stacks from the top.
ResidentPages::Runs ResidentPages::search(const Mapping& mapping) {
    const auto size = Bytes(mapping.end - mapping.start);
    const Bytes held = size <= kSmallMapping ? size : heldIn(mapping);
    Runs runs;
    Bytes found = 0;
    Bytes searched = 0;
    bool fromBottom = true;
    for (Address low = mapping.start, high = mapping.end; low < high; fromBottom = !fromBottom) {
        const Address length = std::min(kPiece, high - low);
        if (searched / kListedPerHeld >= held) {
            if (found >= held || m_searchLeft <= 0) {
                m_missedAny |= found < held;
                break;
            }
            m_searchLeft -= Bytes(length);
        }
        const Address start = fromBottom ? low : high - length;
        found += searchPiece(start, start + length, runs);
        searched += Bytes(length);
        if (fromBottom)
            low += length;
        else
            high -= length;
    }
    return runs;
}

Mapping ResidentPages::runFrom(const Mapping& mapping, Address from) {
    const auto [known, isNew] = m_runs.try_emplace({mapping.start, mapping.end});
    if (isNew)
        known->second = search(mapping);
    const auto run = known->second.upper_bound(from);
    return run == known->second.end() ? Mapping{mapping.end, mapping.end} : Mapping{run->second, run->first};
}

} // namespace tidemark

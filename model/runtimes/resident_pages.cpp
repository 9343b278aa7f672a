#include "model/runtimes/resident_pages.h"

#include "model/system/proc.h"

#include <algorithm>
#include <unistd.h>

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

/// Not the page of zeros that stands for any that was only read.
bool isOwn(std::uint64_t entry) {
    return ResidentPages::isSwapped(entry) || (entry >> 56 & 1);
}

} // namespace

ResidentPages::ResidentPages(int pid, CensusBudget& budget)
    : m_pid(pid), m_budget(budget), m_pagemap(Descriptor::openToRead(Proc().path(pid, "pagemap"))),
      m_searchLeft(kSearchedInVain) {}

void ResidentPages::read(Address start, std::span<std::uint64_t> entries) const {
    if (getpagesize() != kTargetPage || pread(m_pagemap.number(), entries.data(), entries.size_bytes(),
                                              off_t(start / kTargetPage * 8)) != ssize_t(entries.size_bytes()))
        std::ranges::fill(entries, std::uint64_t(1) << 63 | std::uint64_t(1) << 56);
}

Bytes ResidentPages::heldIn(const Mapping& mapping) {
    if (m_regions.empty())
        m_regions = regionsOf(m_pid);
    Bytes held = 0;
    for (auto region = std::ranges::upper_bound(m_regions, mapping.start, {}, &Region::end);
         region != m_regions.end() && region->start < mapping.end; ++region)
        held += region->held;
    return held;
}

Bytes ResidentPages::searchPiece(Address start, Address end, Runs& runs) {
    m_budget.check();
    std::vector<std::uint64_t> entries((end - start) / kTargetPage);
    read(start, entries);
    const auto holdsAnything = [](std::uint64_t entry) { return isPresent(entry) || isSwapped(entry); };
    for (auto first = entries.begin(); (first = std::find_if(first, entries.end(), holdsAnything)) != entries.end();) {
        const auto last = std::find_if_not(first, entries.end(), holdsAnything);
        m_budget.take(kCostOfARun);
        runs[start + (last - entries.begin()) * kTargetPage] = start + (first - entries.begin()) * kTargetPage;
        first = last;
    }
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

// Arrays with an element for each node or edge, in huge pages: page faults would otherwise be a seventh of a census.
#pragma once

#include "model/runtimes/census_budget.h"

#include <cstdint>
#include <span>
#include <sys/mman.h>
#include <vector>

namespace tidemark {

/// For a copy of a process's memory. It is taken from the budget.
std::span<std::uint64_t> reserveZeros(std::size_t words, CensusBudget& budget);
void releaseZeros(std::span<std::uint64_t> words);

/// Its beginning stays in small pages, so that a small census takes no more than it uses.
template <typename T>
void reserveLarge(std::vector<T>& items, std::size_t count) {
    constexpr std::size_t kHugePage = 2 << 20;
    items.reserve(count);
    char* start = reinterpret_cast<char*>(items.data());
    const std::size_t skipped = kHugePage - reinterpret_cast<std::uintptr_t>(start) % kHugePage;
    if (count * sizeof(T) > skipped + kHugePage)
        madvise(start + skipped, (count * sizeof(T) - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

template <typename T>
std::vector<T> largeArray(std::size_t count, T value = {}) {
    std::vector<T> items;
    reserveLarge(items, count);
    items.resize(count, value);
    return items;
}

template <typename T>
std::vector<T> largeCopy(const std::vector<T>& original) {
    std::vector<T> items;
    reserveLarge(items, original.size());
    items.assign(original.begin(), original.end());
    return items;
}

} // namespace tidemark

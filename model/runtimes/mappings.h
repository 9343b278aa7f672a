// A process's address space.
#pragma once

#include "model/core/units.h"

#include <cstdint>
#include <string>

namespace tidemark {

using Address = std::uint64_t;

inline constexpr Address kTargetPage = 4096;

struct Mapping {
    Address start = 0;
    Address end = 0;
    std::uint64_t offset = 0;
    std::string path;
    bool writable = false;

    bool contains(Address address) const { return start <= address && address < end; }
    bool anonymous() const { return path.empty() || path.starts_with("[anon:") || path.starts_with("/anon_hugepage"); }
};

/// A mapping of any kind, with what only the page tables tell.
struct Region {
    Address start = 0;
    Address end = 0;
    bool anonymous = false;
    Bytes held = 0; ///< Anonymous pages, resident or in swap.
};

} // namespace tidemark

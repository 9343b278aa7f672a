// A process's address space, as /proc lists it.
#pragma once

#include "model/core/units.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tidemark {

using Address = std::uint64_t;

struct Mapping {
    Address start = 0;
    Address end = 0;
    std::uint64_t offset = 0;
    std::string path;
    bool writable = false;

    bool contains(Address address) const { return start <= address && address < end; }
    bool anonymous() const { return path.empty() || path.starts_with("[anon:"); }
};

/// A mapping of any kind, with what only the page tables tell.
struct Region {
    Address start = 0;
    Address end = 0;
    bool anonymous = false;
    bool unreserved = false; ///< It was made with MAP_NORESERVE.
    Bytes held = 0;          ///< Anonymous pages, resident or in swap.
};

/// In rising order. It walks the page tables, so it costs about a millisecond for each 100 MiB.
std::vector<Region> regionsOf(int pid);

/// The private, readable mappings, in rising order.
std::vector<Mapping> mappingsOf(int pid);

} // namespace tidemark

#include "model/core/block_names.h"

#include "model/core/units.h"

#include <bit>
#include <fmt/format.h>

namespace tidemark {

std::string sizeClassName(std::uint64_t usable) {
    constexpr std::uint64_t kLargestExactSize = 1024;
    if (usable <= kLargestExactSize)
        return fmt::format("{}-byte blocks", usable);
    const auto least = double(std::bit_floor(usable - 1));
    const SizeUnit unit = unitFor(least);
    return fmt::format("blocks of {:g} to {:g} {}", least / double(unit.size), 2 * least / double(unit.size),
                       unit.name);
}

std::string siteClassName(const std::string& site) {
    return "blocks from " + site;
}

bool isClassless(std::string_view type) {
    return type.starts_with("blocks ") || type.ends_with("-byte blocks");
}

} // namespace tidemark

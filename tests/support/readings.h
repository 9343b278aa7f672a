// For the tests that have a runtime's reader read a made-up image.
#pragma once

#include "model/runtimes/runtime.h"

#include <random>

namespace tidemark::test {

/// An empty name stands for any.
inline Count heldBy(const HeapReading& reading, std::string_view owner, std::string_view type = {}) {
    Count sum;
    for (const auto& [key, count] : reading.census.holdings)
        if ((owner.empty() || (key.owner != OwnerId::Unknown && reading.names[key.owner].name == owner)) &&
            (type.empty() || reading.names[key.type].name == type))
            sum += count;
    return sum;
}

/// Restores an image, and then changes so many of its words.
template <typename Image>
void damageAtRandom(Image& image, std::size_t words, std::mt19937& random) {
    std::string bytes(12 * words, 0);
    std::ranges::generate(bytes, [&] { return char(random()); });
    image.restore();
    image.damage(bytes);
}

} // namespace tidemark::test

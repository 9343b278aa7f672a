// Recognises the standard containers by their words alone, to tell their pointers from what earlier blocks left behind.
#pragma once

#include "model/runtimes/native/glibc_heap.h"

#include <bit>

namespace tidemark::native {

/// Each takes a way to read a word, and a pointer to `block` that lies at `field`.
namespace idioms {

/// Whether a buffer that ends here fills the block, but for malloc's rounding.
inline bool fills(Address end, const Block& block) {
    const Address last = block.end() + 8;
    return end <= last && last - end < (block.size % kTargetPage == 0 ? kTargetPage : 0) + 32;
}

/// libstdc++'s string: the pointer, the length, the capacity, and a word that it never writes.
template <typename Memory>
bool isLongString(Memory& word, Address field, const Block& block) {
    const std::uint64_t capacity = word(field + 16);
    return word(field) == block.start && capacity < block.size && word(field + 8) <= capacity &&
           fills(block.start + capacity + 1, block);
}

/// A vector is three pointers: to its beginning, to its end and to the end of its room. This gives the second, or 0.
template <typename Memory>
Address endOfVector(Memory& word, Address field, const Block& block) {
    const Address end = word(field + 8);
    return word(field) == block.start && end >= block.start && end <= word(field + 16) && fills(word(field + 16), block)
               ? end
               : 0;
}

/// Rust's HashMap points to the control bytes at the end of its block, and its next word is their number less one.
template <typename Memory>
bool isHashTable(Memory& word, Address field, const Block& block) {
    constexpr Address kRepeatedControlBytes = 16;
    const std::uint64_t buckets = word(field + 8) + 1;
    return buckets >= 4 && std::has_single_bit(buckets) && fills(word(field) + buckets + kRepeatedControlBytes, block);
}

} // namespace idioms
} // namespace tidemark::native

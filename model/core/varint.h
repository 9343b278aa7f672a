// Signed numbers as zigzag and base 128, as in Protocol Buffers.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace tidemark {

inline void putNumber(std::string& bytes, std::int64_t number) {
    std::uint64_t bits = std::uint64_t(number) << 1 ^ std::uint64_t(number >> 63);
    for (; bits >= 0x80; bits >>= 7)
        bytes += char(bits | 0x80);
    bytes += char(bits);
}

/// Throws std::range_error if there is none, or it is beyond any size or time: sums of these must not overflow.
inline std::int64_t takeNumber(std::string_view& bytes) {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; !bytes.empty() && shift < 63; shift += 7) {
        const auto byte = std::uint8_t(bytes.front());
        bytes.remove_prefix(1);
        bits |= std::uint64_t(byte & 0x7F) << shift;
        if (byte < 0x80)
            return std::int64_t(bits >> 1) ^ -std::int64_t(bits & 1);
    }
    throw std::range_error("a packed number cannot be decoded");
}

} // namespace tidemark

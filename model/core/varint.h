// Signed numbers as zigzag and base 128, as in Protocol Buffers.
#pragma once

#include <cstdint>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <stdexcept>
#include <string>

namespace tidemark {

inline void putNumber(std::string& bytes, std::int64_t number) {
    protozero::add_varint_to_buffer(&bytes, protozero::encode_zigzag64(number));
}

/// Throws std::range_error if there is none, or it is beyond any size or time: sums of these must not overflow.
inline std::int64_t takeNumber(std::string_view& bytes) try {
    const char* next = bytes.data();
    const std::uint64_t bits = protozero::decode_varint(&next, bytes.data() + bytes.size());
    bytes.remove_prefix(next - bytes.data());
    if (bits >> 63 != 0)
        throw std::range_error("a packed number is too large");
    return protozero::decode_zigzag64(bits);
} catch (const protozero::exception&) {
    throw std::range_error("a packed number cannot be decoded");
}

} // namespace tidemark

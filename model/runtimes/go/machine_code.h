// Finds the global variables that a piece of x86-64 code uses, without decoding all of it.
#pragma once

#include "model/runtimes/mappings.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace tidemark::go {

// Opcodes, each after a REX.W prefix.
constexpr unsigned char kLoad = 0x8B;
constexpr unsigned char kStore = 0x89;
constexpr unsigned char kLoadAddress = 0x8D;

struct Code {
    Address start = 0;
    std::string bytes;

    unsigned char at(std::size_t place) const { return place < bytes.size() ? bytes[place] : 0; }
    std::int32_t number(std::size_t place) const {
        std::int32_t value = 0;
        if (place + sizeof value <= bytes.size())
            std::memcpy(&value, bytes.data() + place, sizeof value);
        return value;
    }
    /// The variable that the instruction here names, if it has this opcode. Else 0.
    Address operand(std::size_t place, unsigned char opcode) const {
        const bool matches = (at(place) & 0xFB) == 0x48 && at(place + 1) == opcode && (at(place + 2) & 0xC7) == 5;
        return matches ? start + place + 7 + number(place + 3) : 0;
    }
    /// Each once, in the order of the code.
    std::vector<Address> operands(unsigned char opcode) const {
        std::vector<Address> found;
        for (std::size_t place = 0; place < bytes.size(); ++place)
            if (const Address variable = operand(place, opcode); variable && std::ranges::count(found, variable) == 0)
                found.push_back(variable);
        return found;
    }
};

} // namespace tidemark::go

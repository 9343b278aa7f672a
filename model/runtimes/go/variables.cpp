#include "model/runtimes/go/variables.h"

#include <algorithm>
#include <cstring>

namespace tidemark::go {
namespace {

constexpr std::size_t kLongestFunction = 16384;
// x86-64 opcodes, each after a REX.W prefix.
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

/// The receiver that `caller` passes to a method.
Address receiverOf(const Code& caller, Address method) {
    Address receiver = 0;
    for (std::size_t place = 0; place < caller.bytes.size(); ++place) {
        if (const Address loaded = caller.operand(place, kLoadAddress); loaded && caller.at(place + 2) == 5)
            receiver = loaded;
        if (caller.at(place) == 0xE8 && caller.start + place + 5 + caller.number(place + 1) == method)
            return receiver;
    }
    return 0;
}

/// The first field of its receiver in which a method stores its first argument, or 0.
Address firstFieldSet(const Code& method) {
    for (std::size_t place = 0; place < method.bytes.size(); ++place) {
        if (method.at(place) == 0x48 && method.at(place + 1) == kStore && method.at(place + 2) == 0x58)
            return method.at(place + 3);
        if (method.at(place) == 0x48 && method.at(place + 1) == kStore && method.at(place + 2) == 0x98)
            return method.number(place + 3);
    }
    return 0;
}

} // namespace

Variables variablesOf(TargetMemory& memory, const FunctionTable& table, const ElfFile& program) {
    static constexpr std::string_view kNames[] = {"runtime.(*gcControllerState).resetLive",
                                                  "runtime.gcMark",
                                                  "runtime.mProf_FlushLocked",
                                                  "runtime.profilealloc",
                                                  "runtime.allgadd",
                                                  "runtime.mallocgc",
                                                  "runtime.mallocgcLarge"};
    auto ranges = table.rangesOf(memory, kNames);
    std::array<Code, std::size(kNames)> code;
    for (std::size_t i = 0; i < code.size(); ++i) {
        const Mapping& range = ranges[std::string(kNames[i])];
        code[i] = {range.start, program.bytesAt(range.start, std::min(range.end - range.start, kLongestFunction))};
    }
    const auto& [resetLive, mark, flush, profile, addGoroutine, allocate, allocateLarge] = code;

    Variables found{.controller = receiverOf(mark, resetLive.start)};
    if (const Address field = firstFieldSet(resetLive); found.controller && field)
        found.heapMarked = found.controller + field;
    if (const auto loads = flush.operands(kLoad); !loads.empty())
        found.buckets = loads.front();
    // It may be written to, so two places must agree. The first load is of the cache that serves before a scheduler.
    if (const auto loads = profile.operands(kLoad);
        loads.size() > 1 &&
        std::ranges::count((allocateLarge.start ? allocateLarge : allocate).operands(kLoad), loads[1]) > 0)
        found.profileRate = loads[1];
    const auto loads = addGoroutine.operands(kLoad);
    for (const Address slice : loads)
        if (std::ranges::count(loads, slice + 8) > 0 && std::ranges::count(loads, slice + 16) > 0)
            found.goroutines = slice;

    const std::vector<Mapping> data = program.data();
    for (Address* variable :
         {&found.controller, &found.heapMarked, &found.buckets, &found.profileRate, &found.goroutines})
        if (*variable % 8 != 0 ||
            std::ranges::none_of(data, [&](const Mapping& range) { return range.contains(*variable); }))
            *variable = 0;
    return found;
}

} // namespace tidemark::go

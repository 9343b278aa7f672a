#include "model/runtimes/go/variables.h"

#include "model/runtimes/go/machine_code.h"

#include <algorithm>

namespace tidemark::go {
namespace {

constexpr std::size_t kLongestFunction = 16384;

/// The receiver that `caller` passes to a method, the first time that it calls it.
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

using CodeByName = std::map<std::string_view, Code>;

Address bucketsIn(CodeByName& code) {
    const Code& flush = code["runtime.mProf_FlushLocked"];
    if (const auto loads = flush.operands(kLoad); !loads.empty())
        return loads.front();
    // Where nothing is inlined, a method loads it.
    const Address method = std::max(code["runtime/internal/atomic.(*UnsafePointer).Load"].start,
                                    code["internal/runtime/atomic.(*UnsafePointer).Load"].start);
    return receiverOf(flush, method);
}

/// It may be written to, so the code that draws the next sample and the allocator must agree.
Address profileRateIn(CodeByName& code) {
    std::vector<Address> loads = code["runtime.nextSample"].operands(kLoad);
    // Where that is inlined, the first load is of the cache that serves before there is a scheduler.
    if (const auto inlined = code["runtime.profilealloc"].operands(kLoad); loads.empty() && inlined.size() > 1)
        loads = {inlined[1]};
    const Code& large = code["runtime.mallocgcLarge"];
    const std::vector<Address> inAllocator = (large.start ? large : code["runtime.mallocgc"]).operands(kLoad);
    return !loads.empty() && std::ranges::count(inAllocator, loads.front()) > 0 ? loads.front() : 0;
}

} // namespace

Variables variablesOf(TargetMemory& memory, const FunctionTable& table, const ElfFile& program) {
    static constexpr std::string_view kNames[] = {"runtime.(*gcControllerState).resetLive",
                                                  "runtime.gcMark",
                                                  "runtime.mProf_FlushLocked",
                                                  "runtime/internal/atomic.(*UnsafePointer).Load",
                                                  "internal/runtime/atomic.(*UnsafePointer).Load",
                                                  "runtime.profilealloc",
                                                  "runtime.nextSample",
                                                  "runtime.allgadd",
                                                  "runtime.mallocgc",
                                                  "runtime.mallocgcLarge"};
    auto ranges = table.rangesOf(memory, kNames);
    CodeByName code;
    for (const std::string_view name : kNames) {
        const Mapping& range = ranges[std::string(name)];
        code[name] = {range.start, program.bytesAt(range.start, std::min(range.end - range.start, kLongestFunction))};
    }
    const Code& resetLive = code["runtime.(*gcControllerState).resetLive"];
    const Code& addGoroutine = code["runtime.allgadd"];

    Variables found{.controller = receiverOf(code["runtime.gcMark"], resetLive.start),
                    .buckets = bucketsIn(code),
                    .profileRate = profileRateIn(code)};
    if (const Address field = firstFieldSet(resetLive); found.controller && field)
        found.heapMarked = found.controller + field;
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

// A made-up Go process that is laid out by hand, for the reader to read and for tests to damage.
#pragma once

#include "model/runtimes/go/heap.h"
#include "tests/support/made_image.h"

namespace tidemark::test {

/// Its globals are a slice, a channel and a map of kOrders orders each, and a weak pointer to one more order. kWaiting
/// goroutines each have a live pointer to a block of 2 KiB, and a dead one to another. The heap profile has sampled
/// every order of the slice, and the one that is only weakly held.
class GoImage : public MadeImage {
public:
    static constexpr std::uint64_t kOrders = 160;
    static constexpr std::uint64_t kOrderSize = 256;
    static constexpr std::uint64_t kChannelCapacity = 200;
    static constexpr std::uint64_t kWaiting = 20;
    static constexpr Bytes kHeapSize = 384 << 10;

    enum class Release { Go126, Go127, Unknown };

    explicit GoImage(Release release = Release::Go126) : m_release(release) {
        for (const auto& [start, size] : kParts)
            map(start, size, "");
        layOutFunctions();
        layOutTypes();
        layOutHeap();
        for (const auto& [start, size] : kParts)
            for (Address address = start; address < start + size; address += 8)
                if (at(address) != 0)
                    m_used.emplace_back(address, at(address));
    }

    void restore() {
        for (const auto& [address, value] : m_used)
            at(address) = value;
    }

    /// Each 12 bytes name a word that is in use. They give it any value, a small one, or that of another word, or they
    /// change one of its bytes.
    void damage(std::string_view bytes) {
        for (; bytes.size() >= 12; bytes.remove_prefix(12)) {
            std::pair<std::uint32_t, std::uint64_t> choice;
            std::memcpy(&choice.first, bytes.data(), 4);
            std::memcpy(&choice.second, bytes.data() + 4, 8);
            const auto [place, value] = choice;
            std::uint64_t& word = at(m_used[place % m_used.size()].first);
            const std::array values{value, value % 300, m_used[value % m_used.size()].second,
                                    word ^ (value & 0xFF) << 8 * (value >> 61)};
            word = values.at(place >> 30);
        }
    }

    /// As a census of a program with debug information would. Throws if it cannot be read.
    std::optional<HeapReading> census() const {
        CensusBudget budget;
        TargetMemory memory(*this, budget, TargetMemory::kSmallestCopy);
        const std::array segments{Mapping{kData, kData + kTargetPage}};
        auto functions = go::FunctionTable::find(memory, segments);
        if (!functions)
            return {};
        go::Program program(std::move(*functions),
                            {.buckets = kBuckets, .profileRate = kRate, .goroutines = kAllGoroutines});
        if (!go::findHeap(program, memory, segments))
            return {};
        for (const auto& [address, name, type] : m_globals)
            program.globals.push_back({address, name, "main", 0, program.types.at(memory, type)});
        go::addStaticObjects(program.globals, program.functions, program.types, memory);
        go::Profile profile;
        go::LastingPaths lasting;
        return go::readHeap(program, profile, lasting, memory);
    }

private:
    static constexpr Address kCode = 0x40'0000;
    static constexpr Address kConstants = 0x41'0000;
    static constexpr Address kData = 0x42'0000;
    static constexpr Address kHeap = 0xc0'0000'0000;
    static constexpr Address kRecords = 0x7f00'0000'0000; ///< It begins with the list of spans.
    static constexpr std::pair<Address, Address> kParts[] = {
        {kCode, kTargetPage}, {kConstants, 16 << 10}, {kData, kTargetPage}, {kHeap, kHeapSize}, {kRecords, 16 << 10}};
    // The data begins with the runtime's description of the program.
    static constexpr Address kAllSpans = kData + 512;
    static constexpr Address kBuckets = kData + 544;
    static constexpr Address kRate = kData + 552;
    static constexpr Address kAllGoroutines = kData + 1024;
    static constexpr Address kFunctionSize = 64;
    static constexpr Address kPage = 8192;

    enum Function { Allocate, Exit, Receive, Wait, Main, FunctionCount };
    enum Kind { Integer = 12, Array = 17, Channel = 18, Map = 21, Pointer = 22, Slice = 23, Struct = 25, Unsafe = 26 };
    using Fields = std::vector<std::pair<std::string, Address>>;

    static Address returnInto(Function function) { return kCode + function * kFunctionSize + 8; }

    template <typename Word = std::uint64_t>
    Address put(Address address, const std::vector<std::type_identity_t<Word>>& words) {
        std::memcpy(&at(address), words.data(), words.size() * sizeof(Word));
        return address;
    }
    template <typename Word = std::uint64_t>
    Address constant(const std::vector<std::type_identity_t<Word>>& words) {
        return put<Word>(std::exchange(m_nextConstant, m_nextConstant + (words.size() * sizeof(Word) + 7) / 8 * 8),
                         words);
    }
    Address text(const std::string& characters) {
        return constant<char>({characters.c_str(), characters.c_str() + characters.size() + 1});
    }
    Address record(const std::vector<std::uint64_t>& words) {
        return put(std::exchange(m_nextRecord, m_nextRecord + 8 * words.size()), words);
    }

    /// All of its tables count from kConstants, which the names follow.
    void layOutFunctions() {
        const Address header = constant({0xFFFFFFF1, FunctionCount, 0, 0, 40, 0});
        const Address names = header + 40;
        const auto offset = [](Address address) { return std::uint32_t(address - kConstants); };
        const auto name = [&](const char* function) { return std::uint32_t(text(function) - names); };
        const auto always = [&](int value) {
            return offset(constant<char>({char(2 * (value + 1)), kFunctionSize, 0}));
        };
        const Address files =
            constant<std::uint32_t>({offset(text("/go/src/runtime/malloc.go")), offset(text("/shop/shop.go"))});
        // What the tables of a function count from must be right too, so it is not where the others count from.
        const Address functionData = constant({0});
        const auto data = [&](const std::vector<std::uint32_t>& words) {
            return std::uint32_t(constant<std::uint32_t>(words) - functionData);
        };
        const char* functions[] = {"runtime.mallocgc", "runtime.goexit", "runtime.chanrecv", "main.wait", "main.main"};
        std::vector<std::uint32_t> index;
        for (std::uint32_t i = 0; i < FunctionCount; ++i) {
            // Each frame has two locals, of which the first is live. The code of main is all inlined.
            const std::uint32_t locals = data({1, 2, 1});
            const std::uint32_t inlined = data({0, name("main.keep"), 0, 0});
            const Address function = constant<std::uint32_t>(
                {0, name(functions[i]), 0, 0, always(i == Exit ? 0 : 24), always(i >= Wait), always(int(10 + i)), 3, 0,
                 0, 4 << 24, 0, always(0), i == Main ? always(0) : 0, UINT32_MAX, locals, UINT32_MAX, inlined});
            index.insert(index.end(), {i * std::uint32_t(kFunctionSize), offset(function)});
        }
        index.push_back(FunctionCount * kFunctionSize);
        put(kData, {header,
                    names,
                    16 << 10,
                    0,
                    files,
                    0,
                    0,
                    kConstants,
                    0,
                    0,
                    kConstants,
                    0,
                    0,
                    kConstants,
                    0,
                    0,
                    constant<std::uint32_t>(index),
                    0,
                    0,
                    0,
                    0,
                    0,
                    kCode});
        put(kData + 8 * Address(26), {kAllGoroutines, kAllGoroutines + 256, kData + 2048, kData + 2048});
        const Address end = kConstants + (16 << 10);
        put(kData + 8 * Address(37),
            m_release == Release::Go127 ? std::vector<Address>{kConstants, 800, end, 900, 100, kConstants, functionData}
                                        : std::vector<Address>{kConstants, end, kConstants, functionData});
    }

    Address nameOf(const std::string& name) { return text(std::string{0, char(name.size())} + name); }
    Address type(const std::string& name, Kind kind, std::uint64_t size, const std::vector<Address>& parts = {}) {
        constexpr std::uint64_t kNamedWithPackage = 5;
        const std::uint64_t flags = kind == Struct && !name.starts_with("map.") ? kNamedWithPackage : 0;
        std::vector<Address> words{size, 0, (flags | 8 << 8 | 8 << 16 | std::uint64_t(kind) << 24) << 32,
                                   0,    0, nameOf(name) - kConstants};
        words.insert(words.end(), parts.begin(), parts.end());
        return constant(words);
    }
    Address structType(const std::string& name, const Fields& fields) {
        std::vector<Address> words;
        std::uint64_t size = 0;
        for (const auto& [field, part] : fields)
            words.insert(words.end(), {nameOf(field), part, std::exchange(size, size + at(part))});
        return type(
            name, Struct, size,
            {0, constant(words), fields.size(), fields.size(), nameOf(name.substr(0, name.find('.'))) - kConstants});
    }

    void layOutTypes() {
        const Address number = type("uintptr", Integer, 8);
        const auto numbers = [&](std::initializer_list<const char*> names, Fields fields = {}) {
            for (const char* name : names)
                fields.emplace_back(name, number);
            return fields;
        };
        const auto array = [&](Address element, std::uint64_t count) {
            return type("array", Array, count * at(element), {element});
        };
        const char* size = m_release == Release::Unknown ? "objectSize" : "elemsize";
        structType("runtime.mspan", numbers({"startAddr", "npages", size, "nelems", "spanclass", "state", "specials"}));
        structType("runtime.special", numbers({"next", "offset"}));
        structType("runtime.sudog", numbers({"waitlink"}));
        structType("runtime.p", numbers({"id", "mcache"}));
        structType("runtime.g", numbers({"syscallsp", "syscallpc", "atomicstatus", "gopc", "m", "waiting"},
                                        {{"stack", structType("runtime.stack", numbers({"lo", "hi"}))},
                                         {"sched", structType("runtime.gobuf", numbers({"sp", "pc", "ctxt"}))}}));
        const Address toNumber = type("*uintptr", Pointer, 8, {number});
        const Address order =
            structType("main.Order", {{"total", toNumber}, {"items", array(number, kOrderSize / 8 - 1)}});
        const Address toOrder = type("*main.Order", Pointer, 8, {order});
        const Address bucket =
            structType("map.bucket[int]*main.Order", {{"topbits", number},
                                                      {"keys", array(number, 8)},
                                                      {"elems", array(toOrder, 8)},
                                                      {"overflow", type("unsafe.Pointer", Unsafe, 8)}});
        m_globals = {
            {kAllGoroutines + 32, "main.history", type("[]*main.Order", Slice, 24, {toOrder})},
            {kAllGoroutines + 64, "main.queue", type("chan *main.Order", Channel, 8, {toOrder})},
            {kAllGoroutines + 72, "main.index", type("map[int]*main.Order", Map, 8, {number, toOrder, bucket})},
            {kAllGoroutines + 80, "main.weak", toNumber}};
    }

    /// Returns the address of the span's record.
    Address addSpan(std::uint64_t objectSize, std::uint64_t count, bool hasPointers, bool ofStacks = false) {
        const std::uint64_t pages = (objectSize * count + kPage - 1) / kPage;
        const Address span = record({std::exchange(m_nextPage, m_nextPage + pages * kPage), pages, objectSize, count,
                                     hasPointers ? 2U : 3U, ofStacks ? 2U : 1U, 0});
        put(kRecords + 8 * at(kAllSpans + 8)++, {span});
        return span;
    }
    Address object(const std::vector<Address>& words) { return put(at(addSpan(8 * words.size(), 1, true)), words); }

    void layOutHeap() {
        put(kAllSpans, {kRecords, 0, 8192});
        const Address span = addSpan(kOrderSize, 3 * kOrders + 1, true);
        const auto orders = [&](std::uint64_t first, std::uint64_t count) {
            std::vector<Address> pointers;
            for (std::uint64_t i = first; i < first + count; ++i)
                pointers.push_back(at(span) + i * kOrderSize);
            return pointers;
        };
        put(std::get<0>(m_globals[0]), {object(orders(1, kOrders)), kOrders, kOrders});
        std::vector<Address> buffer = orders(1 + kOrders, kOrders);
        buffer.resize(kChannelCapacity);
        put(std::get<0>(m_globals[1]),
            {object({kOrders, kChannelCapacity, object(buffer), 0, 0, 0, 0, 0, 0, 0, 0, 0})});
        // Its buckets are a chain of two arrays.
        std::vector<Address> buckets;
        for (std::uint64_t first = 1 + 2 * kOrders; first < 1 + 3 * kOrders; first += 8) {
            buckets.resize(buckets.size() + 9);
            std::ranges::copy(orders(first, 8), std::back_inserter(buckets));
            buckets.push_back(0);
        }
        const Address overflow = object({buckets.end() - 18, buckets.end()});
        buckets.resize(buckets.size() - 18);
        buckets.back() = overflow;
        put(std::get<0>(m_globals[2]), {object({kOrders, 0, object(buckets), 0, 0, 0})});
        put(std::get<0>(m_globals[3]), {put(at(addSpan(8, 1, false)), orders(0, 1))});

        std::vector<Address> profile{0, 0, 1, 0, kOrderSize, 1, returnInto(Main), kOrders + 1};
        profile.resize(24);
        put(kBuckets, {record(profile), 1});
        for (std::uint64_t i = 0; i <= kOrders; ++i)
            at(span + 48) = record({at(span + 48), i * kOrderSize, at(kBuckets)});
        layOutGoroutines();
    }

    void layOutGoroutines() {
        constexpr std::uint64_t kStack = 2048;
        constexpr std::uint64_t kGoroutineSize = 96;
        constexpr std::uint64_t kWaitingStatus = 4;
        const Address stacks = at(addSpan(kStack, kWaiting, false, true));
        const Address blocks = at(addSpan(2048, 2 * kWaiting, false));
        const Address records = at(addSpan(kGoroutineSize, kWaiting, true));
        std::vector<Address> all;
        for (std::uint64_t i = 0; i < kWaiting; ++i) {
            const Address end = stacks + (i + 1) * kStack;
            const Address block = blocks + i * 4096;
            const Address top = put(end - 80, {0, 0, 0, returnInto(Wait), block, block + 2048, 0, returnInto(Exit)});
            all.push_back(put(records + i * kGoroutineSize, {end - kStack, end, top, returnInto(Receive), 0, 0, 0,
                                                             kWaitingStatus, returnInto(Main)}));
        }
        put(kAllGoroutines, {object(all), kWaiting, kWaiting});
    }

    Release m_release;
    Address m_nextConstant = kConstants;
    Address m_nextRecord = kRecords + 512;
    Address m_nextPage = kHeap;
    std::vector<std::tuple<Address, std::string, Address>> m_globals; ///< With their types' descriptors.
    std::vector<std::pair<Address, std::uint64_t>> m_used;
};

} // namespace tidemark::test

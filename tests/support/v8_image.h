// A made-up Node.js process whose heap is laid out by hand, for the reader to read and for tests to damage.
#pragma once

#include "model/runtimes/node/node.h"
#include "tests/support/made_image.h"

namespace tidemark::test {

/// The heap of this script, /srv/shop.js, with the places and the types of Node.js 20:
///
///     const orders = [kOrders Orders, the last of them young], upload = new ArrayBuffer(kUpload);
///     const weak = new WeakRef(new Ghost()), notes = new WeakMap([[orders[0], new Note()], [new Ghost(), new
///     Ghost()]]); function handle() {}
///
/// A strong handle has `handle`, and a weak one has a Ghost.
class V8Image : public MadeImage {
public:
    /// Node.js 18 to 21, 22, and from 23.
    enum class Headers { SizeFirst, FlagsFirst, Apart };

    static constexpr std::int64_t kOrders = 1500;
    static constexpr Bytes kOrderSize = 32;
    static constexpr Bytes kUpload = 3 << 20;
    static constexpr Bytes kLimit = 700 << 20;

    explicit V8Image(Headers headers = Headers::SizeFirst) : m_headers(headers) {
        map(kIsolate, kMalloced, "[heap]");
        map(kReadOnly, kPage, "", false);
        for (const Address page : {kOld, kToSpace, kFromSpace})
            map(page, kPage, "");
        restore();
    }

    static node::Constants constants() {
        return {{"TaggedSize", 8},
                {"SmiShiftSize", 31},
                {"FirstNonstringType", 128},
                {"StringRepresentationMask", 7},
                {"OneByteStringTag", 8},
                {"class_String__length__int32_t", 12},
                {"class_SeqOneByteString__chars__char", 16},
                {"class_ConsString__first__String", 16},
                {"class_Symbol__name__Object", 16},
                {"class_FixedArray__data__uintptr_t", 16},
                {"class_JSObject__elements__Object", 16},
                {"class_Map__instance_size_in_words__char", 8},
                {"class_Map__instance_type__uint16_t", 12},
                {"class_Map__bit_field3__int", 16},
                {"class_Map__prototype__Object", 24},
                {"class_Map__instance_descriptors__DescriptorArray", 40},
                {"class_Script__source__Object", 8},
                {"class_Script__line_ends__Object", 56},
                {"class_UncompiledData__start_position__int32_t", 16},
                {"class_JSFunction__shared__SharedFunctionInfo", 24},
                {"class_JSFunction__context__Context", 32},
                {"class_SharedFunctionInfo__name_or_scope_info__Object", 16},
                {"class_SharedFunctionInfo__script_or_debug_info__HeapObject", 32},
                {"class_JSArrayBuffer__byte_length__size_t", 32},
                {"class_JSArrayBuffer__backing_store__uintptr_t", 48},
                {"class_DescriptorArray__header_size__uintptr_t", 24},
                {"bit_field3_is_dictionary_map_shift", 21},
                {"bit_field3_number_of_own_descriptors_shift", 10},
                {"prop_index_shift", 19},
                {"prop_location_mask", 32},
                {"scopeinfo_idx_ncontextlocals", 2},
                {"scopeinfo_idx_first_vars", 3},
                {"namedictionary_prefix_start_index", 3},
                {"namedictionaryshape_prefix_size", 3},
                {"elements_dictionary_elements", 13},
                {"FirstContextType", kFunctionContext - 5},
                {"LastContextType", kFunctionContext + 4},
                {"type_FixedArray__", kSlots},
                {"type_ByteArray__", kSlots + 12},
                {"type_WeakFixedArray__", 240},
                {"type_FeedbackVector__", 249},
                {"type_UncompiledDataWithPreparseData__", 215},
                {"type_Map__", kMap},
                {"type_Script__", kScript},
                {"type_ScopeInfo__", kScopeInfo},
                {"type_SharedFunctionInfo__", kDefinition},
                {"type_JSProxy__", 278},
                {"type_JSFunction__", kFunction},
                {"type_JSArray__", kArray},
                {"type_JSWeakRef__", kWeakRef},
                {"type_JSWeakMap__", kWeakMap},
                {"type_JSArrayBuffer__", kArrayBuffer}};
    }

    std::unique_ptr<Runtime> open(node::Constants known = constants()) const {
        return node::openWith(asTarget().image, [known = std::move(known)] { return known; });
    }

    std::optional<HeapReading> census() const {
        CensusBudget budget;
        return open()->census(Looking::ReadOnly, budget);
    }

    void restore() {
        rangesRead.clear();
        for (const Mapping& mapping : mappings())
            std::fill_n(&at(mapping.start), (mapping.end - mapping.start) / 8, 0);
        addPage(kReadOnly, 0x40, 0);
        addPage(kOld, 0x4, 1);
        addPage(kToSpace, 0x12, 2);
        addPage(kFromSpace, 0xa, 3);
        addIsolate(addObjects());
    }

    /// As a scavenge leaves it before it has updated the old pointer: in from-space, with the way to its copy.
    void forwardTheYoungOrder() {
        const Address moved = kFromSpace + kFirstObject;
        at(moved) = at(m_orderSlots + 8 * (kOrders - 1)) - 1;
        at(m_orderSlots + 8 * (kOrders - 1)) = moved + 1;
    }
    /// As if a collection had moved these Orders, and cleared where they were.
    void loseOrders(std::int64_t count) {
        for (std::int64_t i = 0; i < count; ++i)
            at(at(m_orderSlots + 8 * i) - 1) = 0;
    }
    static constexpr Address oldPage() { return kOld; }

    /// Each 12 bytes name a word that is in use, and give it any value, a small one, or that of another such word.
    void damage(std::string_view bytes) {
        std::vector<Address> used;
        for (const Mapping& mapping : mappings())
            for (Address address = mapping.start; address < mapping.end; address += 8)
                if (at(address) != 0 && (address < m_firstOrder + 8 * kOrderSize || address >= m_orderSlots - 16) &&
                    (address < m_orderSlots + 64 || address >= m_orderSlots + 8 * (kOrders - 2)))
                    used.push_back(address);
        for (; bytes.size() >= 12; bytes.remove_prefix(12)) {
            std::uint32_t place = 0;
            std::uint64_t value = 0;
            std::memcpy(&place, bytes.data(), sizeof place);
            std::memcpy(&value, bytes.data() + sizeof place, sizeof value);
            const Address other = used[value % used.size()];
            const std::array choices{value, value % 4096 << 32, at(other), other + (value >> 63)};
            at(used[place % used.size()]) = choices.at(place >> 30);
        }
    }

private:
    using Value = std::uint64_t;

    static constexpr Address kPage = 256 << 10;
    static constexpr Address kFirstObject = 0x100;
    static constexpr Address kIsolate = 0x1000'0000;
    static constexpr Address kMalloced = 64 << 10;
    static constexpr Address kHeap = kIsolate + 0x4000;
    static constexpr Address kReadOnly = 0x2000'0000;
    static constexpr Address kOld = 0x3000'0000;
    static constexpr Address kToSpace = 0x4000'0000;
    static constexpr Address kFromSpace = 0x5000'0000;
    static constexpr Address kBufferContents = 0x7f00'0000'0010;

    enum Type : std::uint16_t {
        kString = 8,
        kOddball = 131,
        kScript = 170,
        kSlots = 179,
        kFunctionContext = 210,
        kMap = 255,
        kScopeInfo = 260,
        kDefinition = 261,
        kObject = 1057,
        kFunction = 2066,
        kWeakMap = 2100,
        kArray = 2113,
        kArrayBuffer = 2114,
        kWeakRef = 2130,
    };

    static Value integer(std::int64_t number) { return Value(number) << 32; }

    void addPage(Address page, std::uint64_t flags, int number) {
        const Address heap = page == kReadOnly ? 0 : kHeap;
        const Address space = heap == 0 ? 0 : kHeap + 0x2000;
        const Address record = kIsolate + 0xc000 + 0x100 * Address(number);
        const Address first = page + kFirstObject;
        const Address end = page + kPage;
        if (m_headers == Headers::SizeFirst) {
            put(page, {kPage, flags, heap, first, end, end - first, 0, kPage, space});
        } else if (m_headers == Headers::FlagsFirst) {
            put(page, {flags, page, kPage, heap, first, end, end - first, 0, kPage, space});
        } else {
            put(page, {flags, record});
            put(record, {0, page, kPage, end - first, 0, kPage, kPage, end, heap, first, space});
        }
    }

    void put(Address address, const std::vector<std::uint64_t>& words) { std::ranges::copy(words, &at(address)); }

    Value add(const std::vector<Value>& words) {
        put(m_next, words);
        return std::exchange(m_next, m_next + 8 * words.size()) + 1;
    }

    /// `words` is 0 for objects that have sizes of their own.
    Value addMap(Type type, Value words, Value constructor = 0) {
        constexpr Value kIsBaseClass = Value(1) << 56;
        return add({m_mapOfMaps, kIsBaseClass | Value(type) << 32 | words << 8 | words, 0, m_nothing, constructor, 0});
    }

    Value addString(std::string_view text) {
        std::vector<Value> words(2 + (text.size() + 7) / 8);
        words[0] = m_stringMap;
        words[1] = integer(std::ssize(text));
        std::memcpy(&words[2], text.data(), text.size());
        return add(words);
    }

    Value addSlots(Value map, std::vector<Value> slots) {
        slots.insert(slots.begin(), {map, integer(std::ssize(slots))});
        return add(slots);
    }

    Value addFunction(std::string_view name, Value script, Value context) {
        const Value definition = add({addMap(kDefinition, 5), 0, addString(name), 0, script});
        return add({addMap(kFunction, 5), m_nothing, m_nothing, definition, context});
    }

    Value addClass(std::string_view name, Type type, Value words) {
        return addMap(type, words, addFunction(name, m_nothing, m_nothing));
    }

    /// Returns the values of the two handles.
    std::pair<Value, Value> addObjects() {
        m_next = kReadOnly + kFirstObject;
        m_mapOfMaps = m_next + 1;
        addMap(kMap, 6);
        m_nothing = add({addMap(kOddball, 2), 0});
        m_stringMap = addMap(kString, 0);
        const Value slotsMap = addMap(kSlots, 0);

        m_next = kOld + kFirstObject;
        const auto instance = [&](Value map, Value field = 0) { return add({map, m_nothing, m_nothing, field}); };
        const Value order = addClass("Order", kObject, 4);
        const Value ghost = addClass("Ghost", kObject, 4);
        instance(order); // Garbage.
        m_firstOrder = m_next;
        std::vector<Value> all;
        while (all.size() + 1 < kOrders)
            all.push_back(instance(order));
        const Address old = std::exchange(m_next, kToSpace + kFirstObject);
        all.push_back(instance(order));
        m_next = old;
        m_orderSlots = m_next + 16;
        const Value slots = addSlots(slotsMap, all);
        const Value orders = add({addClass("Array", kArray, 4), m_nothing, slots, integer(kOrders)});
        const Value upload =
            add({addClass("ArrayBuffer", kArrayBuffer, 7), m_nothing, m_nothing, 0, kUpload, kUpload, kBufferContents});
        const Value weak = instance(addClass("WeakRef", kWeakRef, 4), instance(ghost));
        const Value entries =
            addSlots(slotsMap, {integer(2), 0, integer(2), all[0], instance(addClass("Note", kObject, 4)),
                                instance(ghost), instance(ghost)});
        const Value notes = instance(addClass("WeakMap", kWeakMap, 4), entries);

        const Value scope = add({addMap(kScopeInfo, 16), 0, 0, integer(4), addString("orders"), addString("upload"),
                                 addString("weak"), addString("notes"), 0, 0, 0, 0, 0, integer(-1), m_nothing, 0});
        const Value context = addSlots(addMap(kFunctionContext, 0), {scope, m_nothing, orders, upload, weak, notes});
        const Value script = add({addMap(kScript, 9), m_nothing, addString("/srv/shop.js"), 0, 0, 0, 0, 0, integer(7)});
        return {addFunction("handle", script, context), instance(ghost)};
    }

    void addIsolate(std::pair<Value, Value> handles) {
        constexpr Address kTable = kIsolate + 0x8000;
        constexpr Address kSpace = kTable + 0x100;
        constexpr Address kBlock = kTable + 0x1000;
        at(kHeap + 8 * 3) = kIsolate;
        put(kHeap + 8 * 10, {kLimit, 0, 2 * kLimit, kLimit});
        at(kHeap + 8 * 500) = kTable;
        put(kTable, {kIsolate, kSpace});
        put(kSpace, {kTable, kBlock});
        put(kBlock, {handles.first, 1 << 24, 0, 0, handles.second, 2 << 24, kSpace, kTable});
        at(kBlock + 256 * 32 + 16) = kSpace;
    }

    Headers m_headers;
    Address m_next = 0;
    Address m_firstOrder = 0;
    Address m_orderSlots = 0;
    Value m_mapOfMaps = 0;
    Value m_stringMap = 0;
    Value m_nothing = 0;
};

} // namespace tidemark::test

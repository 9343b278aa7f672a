// A made-up JVM with a small heap, for the reader to count and for tests to damage. It describes itself in tables as
// Java 17 does, and has the Serial collector and compressed references.
#pragma once

#include "model/runtimes/jvm/heap_reader.h"
#include "tests/support/made_image.h"

namespace tidemark::test {

/// The class shop.Shop has these statics, each with Orders of 24 bytes that have a byte[] of kPayload bytes in all:
///   ORDERS   an old list of kOrders, whose array and whose second half are young
///   CONTEXT  a ThreadLocal, with a list of kOthers in the one thread
///   SPARE    a soft reference to a list of kOthers
///   WATCHED  a weak reference to another
/// The thread's stack has one more such list, and a last one is garbage.
class HotSpotImage : public MadeImage {
public:
    static constexpr std::uint32_t kOrders = 80;
    static constexpr std::uint32_t kOthers = 36;
    static constexpr std::uint32_t kPayload = 1024;

    int version = 17;
    /// Called before each read of the heap.
    std::function<void()> onRead = [] {};

    explicit HotSpotImage(const std::string& fileOfHeap = "") {
        map(kHeap, kHeapSize, fileOfHeap);
        map(kNative, kNativeSize, "");
        restore();
    }

    void restore() {
        for (const Mapping& mapping : mappings())
            std::fill_n(&at(mapping.start), (mapping.end - mapping.start) / 8, 0);
        m_native = kNative + kStack;
        m_old = kHeap + 8;
        m_young = kHeap + kOldSize + m_collections % 2 * kYoungSize;
        m_classes.clear();
        m_statics.clear();
        addClasses();
        addObjects();
        addSpaces();
        addTables();
    }

    /// Moves the young objects.
    void collect() {
        ++m_collections;
        restore();
    }
    Address anOldOrder() const { return m_anOldOrder; }
    void set32(Address address, std::uint64_t value) { put(address, std::uint32_t(value)); }
    /// Where a class says how large its instances are.
    Address layoutOf(const std::string& type) const { return m_classes.at(type) + kLayout; }

    /// Each 12 bytes name a word, and give it any value, a small one, an address, or references.
    void damage(std::string_view bytes) {
        for (; bytes.size() >= 12; bytes.remove_prefix(12)) {
            std::uint32_t place = 0;
            std::uint64_t value = 0;
            std::memcpy(&place, bytes.data(), sizeof place);
            std::memcpy(&value, bytes.data() + sizeof place, sizeof value);
            const auto some = [&](std::uint64_t choice) { return m_written[choice % m_written.size()]; };
            const std::array choices{value, value % 256, some(value), at(some(value))};
            at(some(place)) = choices.at(place >> 30);
        }
    }

    /// `vm` keeps the tables for it.
    jvm::HeapReader reader(std::optional<jvm::VmStructs>& vm, CensusBudget budget = CensusBudget()) const {
        TargetMemory memory(*this, budget, TargetMemory::kSmallestCopy);
        vm.emplace(memory, m_symbols);
        return {asTarget().image, *vm, {}, budget, Time::zero()};
    }
    /// Throws an Error or Unsupported if it has been damaged too much.
    std::optional<HeapReading> census(const jvm::Sampled& sampled = {}) const {
        const CensusBudget budget({}, monotonicNow() + 20s);
        std::optional<jvm::VmStructs> vm;
        return reader(vm, budget).census(sampled, budget);
    }

    std::unique_ptr<Memory> openMemory() const override {
        return std::make_unique<WatchedMemory>(*this, MadeImage::openMemory());
    }

private:
    static constexpr Address kHeap = 0x1'0000'0000;
    static constexpr Address kOldSize = 256 << 10;
    static constexpr Address kYoungSize = 64 << 10;
    static constexpr Address kHeapSize = kOldSize + 2 * kYoungSize;
    static constexpr Address kNative = 0x7f00'0000'0000;
    static constexpr Address kNativeSize = 64 << 10;
    static constexpr Address kStack = 4096;
    // Of a class.
    static constexpr Address kLayout = 8;
    static constexpr Address kMirror = 40;
    static constexpr Address kClassSize = 104;
    static constexpr std::uint32_t kMirrorSize = 32;

    struct MadeField {
        std::string name;
        std::uint32_t offset = 0;
        char kind = 'L'; ///< 'W' is a weak reference, and 'S' a static one.
    };

    /// Unlike that of a MadeImage, it may be read anywhere.
    class WatchedMemory : public Memory {
    public:
        WatchedMemory(const HotSpotImage& image, std::unique_ptr<Memory> memory)
            : m_image(image), m_memory(std::move(memory)) {}

        void readStates(Address start, std::span<PageState> states) const override {
            m_memory->readStates(start, states);
        }
        std::size_t read(Address start, std::span<char> bytes) const override {
            m_image.rangesRead.clear();
            if (start - kHeap < kHeapSize)
                m_image.onRead();
            return start - kHeap < kHeapSize || start - kNative < kNativeSize ? copy(start, bytes) : 0;
        }
        bool alive() const override { return m_memory->alive(); }

    private:
        /// A MadeImage is read by whole words.
        std::size_t copy(Address start, std::span<char> bytes) const {
            std::vector<char> words(bytes.size() + start % 8);
            const std::size_t size = m_memory->read(start / 8 * 8, words) - start % 8;
            std::memcpy(bytes.data(), words.data() + start % 8, size);
            return size;
        }

        const HotSpotImage& m_image;
        std::unique_ptr<Memory> m_memory;
    };

    template <typename Value>
    void put(Address address, Value value) {
        std::memcpy(reinterpret_cast<char*>(&at(address)) + address % 8, &value, sizeof value);
        if (m_symbols.empty())
            m_written.push_back(address / 8 * 8);
    }
    Address words(const std::vector<std::uint64_t>& values) {
        for (const std::uint64_t value : values)
            put(std::exchange(m_native, m_native + 8), value);
        return m_native - 8 * values.size();
    }
    Address text(std::string_view characters) {
        std::vector<std::uint64_t> packed(characters.size() / 8 + 1);
        std::memcpy(packed.data(), characters.data(), characters.size());
        return words(packed);
    }
    Address symbol(std::string_view name) {
        const Address length = words({name.size()});
        text(name);
        return length;
    }

    void addClass(const std::string& name, const std::string& super, std::uint32_t layout,
                  const std::vector<MadeField>& fields = {}) {
        std::vector<std::uint64_t> pool{0, 0};
        std::vector<std::uint64_t> runs;
        const Address table = words(std::vector<std::uint64_t>(2 * fields.size() + 1));
        for (Address row = table + 4; const auto& [field, offset, kind] : fields) {
            const std::array<std::size_t, 6> numbers{kind == 'S' ? 8U : 0, pool.size() - 2, pool.size() - 1, 0,
                                                     offset << 2 | 1};
            for (const std::size_t number : numbers)
                put(std::exchange(row, row + 2), std::uint16_t(number));
            pool.insert(pool.end(), {symbol(field), symbol(kind == 'I' ? "I" : "L")});
            if (kind == 'L')
                runs.push_back(1ULL << 32 | offset);
        }
        const Address above = super.empty() ? 0 : m_classes.at(super);
        for (std::uint64_t run = 0; above != 0 && run < at(above + 64); ++run)
            runs.push_back(at(above + kClassSize + 8 * run));
        const Address before = m_classes.empty() ? 0 : m_newestClass;
        m_newestClass = m_classes[name] = words({0, layout, symbol(name), above, before, words({0}), 0, 0, runs.size(),
                                                 words(pool), 0, table, fields.size()});
        words(runs);
    }

    void addClasses() {
        const std::string object = "java/lang/Object";
        const std::string reference = "java/lang/ref/Reference";
        addClass(object, "", 16);
        addClass("[B", object, 0xC010'0000);
        addClass("[Ljava/lang/Object;", object, 0x8010'0002);
        addClass("java/lang/Class", object, kMirrorSize);
        addClass("java/lang/String", object, 24, {{"value", 12}, {"coder", 16, 'I'}});
        addClass(reference, object, 24, {{"referent", 12, 'W'}, {"next", 16}});
        addClass("java/lang/ref/SoftReference", reference, 24);
        addClass("java/lang/ThreadLocal", object, 16);
        addClass("java/lang/ThreadLocal$ThreadLocalMap$Entry", reference, 24, {{"value", 20}});
        addClass("java/lang/Thread", object, 24, {{"name", 12}, {"threadLocals", 16}});
        addClass("java/util/AbstractCollection", object, 16);
        addClass("java/util/ArrayList", "java/util/AbstractCollection", 24, {{"size", 12, 'I'}, {"elementData", 16}});
        addClass("shop/Order", object, 24, {{"lines", 16}});
        addClass("shop/Shop", object, 16,
                 {{"ORDERS", 32, 'S'}, {"CONTEXT", 36, 'S'}, {"SPARE", 40, 'S'}, {"WATCHED", 44, 'S'}});
    }

    static std::uint64_t narrow(Address object) { return object == 0 ? 0 : (object - kHeap) / 8; }
    /// With the numbers that follow its header.
    Address make(Address& top, const std::string& type, Address size, const std::vector<std::uint64_t>& numbers) {
        put<std::uint64_t>(top, 1);
        set32(top + 8, m_classes.at(type) - kNative);
        for (std::size_t i = 0; i < numbers.size(); ++i)
            set32(top + 12 + 4 * i, numbers[i]);
        return std::exchange(top, top + (size + 7) / 8 * 8);
    }
    Address makeList(std::uint32_t orders, std::uint32_t youngOnes = 0) {
        std::vector<std::uint64_t> slots{orders};
        for (std::uint32_t i = 0; i < orders; ++i) {
            Address& top = i < orders - youngOnes ? m_old : m_young;
            slots.push_back(
                narrow(make(top, "shop/Order", 24, {0, narrow(make(top, "[B", kPayload, {kPayload - 16}))})));
        }
        const Address array =
            make(youngOnes > 0 ? m_young : m_old, "[Ljava/lang/Object;", 16 + Address(4) * orders, slots);
        return make(m_old, "java/util/ArrayList", 24, {orders, narrow(array)});
    }

    void addObjects() {
        m_anOldOrder = m_old + kPayload;
        const Address orders = makeList(kOrders, kOrders / 2);
        const Address context = make(m_young, "java/lang/ThreadLocal", 16, {});
        const Address spare = make(m_old, "java/lang/ref/SoftReference", 24, {narrow(makeList(kOthers))});
        const Address watched = make(m_old, "java/lang/ref/Reference", 24, {narrow(makeList(kOthers))});
        for (const auto& [name, type] : m_classes) {
            const std::uint64_t statics = name == "shop/Shop" ? 4 : 0;
            const std::uint64_t size = kMirrorSize + 4 * statics;
            std::vector<std::uint64_t> numbers{0, type, type >> 32, size / 8, statics};
            if (statics > 0)
                numbers.insert(numbers.end(), {narrow(orders), narrow(context), narrow(spare), narrow(watched)});
            put(at(type + kMirror), make(m_old, "java/lang/Class", size, numbers));
        }
        const Address entry = make(m_old, "java/lang/ThreadLocal$ThreadLocalMap$Entry", 24,
                                   {narrow(context), 0, narrow(makeList(kOthers))});
        const Address letters = make(m_young, "[B", 24, {6, 0x6B726F77, 0x372D}); // work-7
        const Address name = make(m_young, "java/lang/String", 24, {narrow(letters)});
        const Address object = make(m_old, "java/lang/Thread", 24, {narrow(name), narrow(entry)});
        const Address local = makeList(kOthers);
        makeList(kOthers);
        const Address frame = kNative + kStack - 32;
        put(frame, local + 8); // It is no object.
        put(frame + 8, local);
        const Address thread = words({words({object}), words({7}), frame, 0, kNative + kStack, kStack, 0, 0});
        m_statics["ThreadsSMRSupport::_java_thread_list"] = words({words({1, words({thread})})});
        m_statics["ClassLoaderDataGraph::_head"] = words({words({0, 0, m_newestClass, 0})});
    }

    void addSpaces() {
        const Address survivors = kHeap + kOldSize + m_collections % 2 * kYoungSize;
        const Address empty = words({0, 0});
        const Address young = words({empty, words({survivors, m_young}), empty});
        const Address old = words({words({kHeap + 8, m_old})});
        m_statics["Universe::_collectedHeap"] = words({words({kHeap, kHeapSize / 8, m_collections, 0, young, old})});
    }

    void addTables();

    Address m_native = 0;
    Address m_old = 0;
    Address m_young = 0;
    Address m_newestClass = 0;
    Address m_anOldOrder = 0;
    std::uint64_t m_collections = 0;
    std::map<std::string, Address> m_classes;
    std::map<std::string, Address> m_statics;
    std::vector<Address> m_written; ///< The words that mean anything.
    jvm::VmStructs::Symbols m_symbols;
};

inline void HotSpotImage::addTables() {
    // The fields of each structure lie a word apart.
    static const std::vector<std::pair<std::string, std::vector<std::string>>> kStructures{
        {"Klass", {"", "_layout_helper", "_name", "_super", "_next_link", "_java_mirror", "_vtable_len"}},
        {"InstanceKlass",
         {"", "", "", "", "", "", "", "_itable_len", "_nonstatic_oop_map_size", "_constants", "_methods", "_fields",
          "_java_fields_count"}},
        {"ClassLoaderData", {"_next", "_class_loader", "_klasses", "_has_class_mirror_holder"}},
        {"ConstantPool", {"_length", "_cache"}},
        {"ConstantPoolCache", {"_resolved_references"}},
        {"Method", {"_constMethod"}},
        {"ConstMethod", {"_constMethod_size"}},
        {"Symbol", {"_length", "_body"}},
        {"CollectedHeap", {"_reserved", "", "_total_collections", "_is_gc_active"}},
        {"GenCollectedHeap", {"", "", "", "", "_young_gen", "_old_gen"}},
        {"DefNewGeneration", {"_eden_space", "_from_space", "_to_space"}},
        {"TenuredGeneration", {"_the_space"}},
        {"ContiguousSpace", {"_bottom", "_top"}},
        {"ThreadsList", {"_length", "_threads"}},
        {"JavaThread", {"_threadObj", "_osthread", "_anchor", "_thread_state", "_stack_base", "_stack_size"}},
        {"Thread", {"", "", "", "", "", "", "_tlab"}},
        {"ThreadLocalAllocBuffer", {"_top", "_end"}},
        {"JavaFrameAnchor", {"_last_Java_sp"}},
        {"OSThread", {"_thread_id"}},
        {"JVMFlag", {"_name", "_addr"}}};
    std::vector<std::uint64_t> flags;
    for (const char* flag :
         {"UseSerialGC", "UseCompressedOops", "UseCompressedClassPointers", "ObjectAlignmentInBytes"})
        flags.insert(flags.end(), {text(flag), words({8})});
    for (const auto& [name, value] :
         std::map<std::string, std::uint64_t>{{"JVMFlag::flags", words(flags)},
                                              {"JVMFlag::numFlags", flags.size() / 2},
                                              {"Threads::_number_of_threads", 5},
                                              {"Abstract_VM_Version::_vm_major_version", version},
                                              {"CompressedOops::_base", kHeap},
                                              {"CompressedOops::_shift", 3},
                                              {"CompressedKlassPointers::_base", kNative},
                                              {"CompressedKlassPointers::_shift", 0},
                                              {"JNIHandles::_global_handles", 0},
                                              {"java_lang_Class::_klass_offset", 16},
                                              {"java_lang_Class::_oop_size_offset", 24},
                                              {"java_lang_Class::_static_oop_field_count_offset", 28}})
        m_statics[name] = words({value});

    std::vector<std::uint64_t> fields;
    const Address handle = text("OopHandle");
    for (const auto& [type, names] : kStructures)
        for (std::size_t i = 0; i < names.size(); ++i)
            if (!names[i].empty())
                fields.insert(fields.end(), {text(type), text(names[i]), handle, 0, 8 * i});
    for (const auto& [name, address] : m_statics)
        fields.insert(fields.end(),
                      {text(name.substr(0, name.find(':'))), text(name.substr(name.rfind(':') + 1)), 0, 1, address});
    fields.push_back(0);
    const std::map<std::string, std::uint64_t> exported{
        {"Structs", words(fields)},
        {"StructEntryArrayStride", 40},
        {"StructEntryFieldNameOffset", 8},
        {"StructEntryTypeStringOffset", 16},
        {"StructEntryIsStaticOffset", 24},
        {"StructEntryOffsetOffset", 32},
        {"StructEntryAddressOffset", 32},
        {"Types", words({text("InstanceKlass"), kClassSize, text("ConstantPool"), 16, text("Method"), 8,
                         text("JVMFlag"), 16, 0})},
        {"TypeEntryArrayStride", 16},
        {"TypeEntrySizeOffset", 8},
        {"IntConstants", words({text("_thread_in_Java"), 8, 0})},
        {"IntConstantEntryArrayStride", 16},
        {"IntConstantEntryValueOffset", 8}};
    jvm::VmStructs::Symbols symbols;
    for (const auto& [name, value] : exported)
        symbols["gHotSpotVM" + name] = words({value});
    m_symbols = std::move(symbols);
}

} // namespace tidemark::test

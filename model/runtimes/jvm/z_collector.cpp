#include "model/runtimes/jvm/z_collector.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tidemark::jvm {
namespace {

constexpr unsigned kGranuleShift = 21;
constexpr std::uint64_t kMostForwarded = 1 << 20;

/// The objects that one page has lost, by their offsets in the heap.
struct Forwarding {
    bool exists = false;
    AddressMap<Address> places; ///< Keys count from 1.
};

/// What the three designs have in common. An address is an offset in the heap, with the next higher bit set.
class ZCollector : public Collector {
public:
    /// In Java 21 the names of the design without generations begin with X.
    ZCollector(const VmStructs& structs, TargetMemory& target, std::string prefix)
        : vm(structs), memory(target), m_prefix(std::move(prefix)),
          m_globals(memory(named("GlobalsForVMStructs::_instance_p"))),
          heap(memory(vm("Universe::_collectedHeap")) + named("CollectedHeap::_heap")),
          base((vm.has("ZAddressSpaceStart") ? vm("ZAddressOffsetMask") : global("AddressOffsetMask")) + 1) {
        if (!std::has_single_bit(base) || base >> 45 != 0 || base >> kGranuleShift == 0)
            throw Unsupported("its ZGC has addresses of an unknown kind.");
    }

    Mapping range() const final { return {base, 2 * base}; }
    bool coloursReferences() const final { return true; }

    std::vector<Space> spaces() final {
        memory.forgetAll();
        m_forwardings.clear();
        m_granules = {};
        readColours();
        const Address extent = named("Page::_virtual");
        const bool hasSize = vm.has(m_prefix + "VirtualMemory::_size");
        const Address top = vm.has(m_prefix + "Page::_top") ? named("Page::_top") : extent + 16;
        std::vector<Space> found;
        const Address table = pageTable();
        // From Java 12 the table begins with its length.
        const Address length = vm.has("ZHeap::_pagetable") ? UINT64_MAX : memory(pageTableObject());
        const Address end = table + 8 * std::min(length, base >> kGranuleShift);
        for (Address entry = memory.skipUntouched(table); entry < end; entry = memory.skipUntouched(entry + 8)) {
            const Address page = memory(entry) & ~Address(7);
            const Address start = page == 0 ? base : memory(page + extent);
            if (start != (entry - table) / 8 << kGranuleShift)
                continue;
            const Address limit = memory(page + extent + 8) + (hasSize ? start : 0);
            // In Java 11 a page stays listed after its objects have left.
            if (const Address filled = memory(page + top); start < filled && filled <= limit && limit <= base)
                found.push_back({base + start, base + filled, kindOf(page)});
        }
        return found;
    }

protected:
    virtual void readColours() = 0;
    virtual Space::Kind kindOf(Address /*page*/) { return Space::Kind::Young; }

    std::uint64_t named(const std::string& name) const { return vm(m_prefix + name); }
    Address placeOf(const std::string& name) {
        return memory(m_globals + named("GlobalsForVMStructs::_" + m_prefix + name));
    }
    std::uint64_t global(const std::string& name) {
        const Address place = placeOf(name);
        memory.forget(place, 8);
        return memory(place);
    }
    Address pageTableObject() const { return heap + vm(m_prefix + "Heap::_page_table", "ZHeap::_pagetable"); }
    Address pageTable() {
        return memory(pageTableObject() +
                      vm(m_prefix + "GranuleMapForPageTable::_map", "ZAddressRangeMapForPageTable::_map"));
    }

    /// `table` has a pointer for each granule. What it says is read once.
    Forwarding& forwardingOf(Address table, Address offset) {
        const Address entry = table + 8 * (offset >> kGranuleShift);
        if (Forwarding** known = m_granules.find(entry))
            return **known;
        const Address record = memory(entry) & ~Address(7);
        const auto [forwarding, isNew] = m_forwardings.try_emplace(record);
        if (isNew && record != 0)
            readForwarding(record, forwarding->second);
        return *(m_granules.emplace(entry).first = &forwarding->second);
    }
    Address forwarded(Address table, Address offset) {
        Forwarding& forwarding = forwardingOf(table, offset);
        const Address* place = forwarding.exists ? forwarding.places.find(offset + 1) : &offset;
        return place ? base + *place : kMoving;
    }

    virtual void readForwarding(Address record, Forwarding& forwarding) {
        constexpr unsigned kIndexShift = 46;
        const Address start = memory(record + named("Forwarding::_virtual"));
        const std::uint64_t shift = memory(record + named("Forwarding::_object_alignment_shift")) % 32;
        const std::uint64_t count = std::min(memory(record + named("Forwarding::_entries")), kMostForwarded);
        const Address entries = record + named("Forwarding");
        forwarding.exists = true;
        for (std::uint64_t i = 0; i < count; ++i)
            if (const std::uint64_t entry = memory(entries + 8 * i); entry % 2 == 1)
                addForwarded(forwarding, start + (entry >> kIndexShift << shift), entry >> 1);
    }
    void addForwarded(Forwarding& forwarding, Address from, Address to) {
        constexpr Bytes kCostOfAnEntry = 48;
        memory.budget().step();
        memory.budget().take(kCostOfAnEntry);
        forwarding.places.emplace(from % base + 1).first = to % base;
    }

    const VmStructs& vm;
    TargetMemory& memory;

private:
    std::string m_prefix;
    Address m_globals;
    std::map<Address, Forwarding> m_forwardings;
    AddressMap<Forwarding*> m_granules;

protected:
    const Address heap;
    const Address base;
};

/// Up to Java 23. The bits above the offset choose one of three views of the heap.
class ZWithViews : public ZCollector {
public:
    using ZCollector::ZCollector;

    Epoch epoch() override {
        memory.forget(heap - named("CollectedHeap::_heap"), 128);
        return {.ofAll = global("AddressGoodMask") + collectionsOf(vm, memory)};
    }
    std::vector<Address> views() const override { return {0, base, 3 * base}; }

    Address resolve(std::uint64_t reference) override {
        if (reference == 0)
            return 0;
        return (reference & m_stale) == 0 ? base + reference % base : forwarded(m_table, reference % base);
    }
    void resolveLocals(std::vector<Address>& words) override {
        for (Address& word : words)
            word = resolve(word);
        std::erase(words, kMoving);
    }
    Address resolveSaved(std::uint64_t word) override { return uncoloured(word) == 0 ? 0 : resolve(word); }
    Address uncoloured(std::uint64_t word) const override {
        return word / base == 1 || word / base == 2 || word / base == 4 ? base + word % base : 0;
    }

private:
    void readColours() override {
        m_stale = global("AddressWeakBadMask");
        m_table = pagesForward()
                      ? pageTable()
                      : memory(heap + named("Heap::_forwarding_table") + named("GranuleMapForForwarding::_map"));
    }

    /// In Java 11 each page has its own table.
    bool pagesForward() const { return vm.has("ZPage::_forwarding"); }

    void readForwarding(Address record, Forwarding& forwarding) override {
        constexpr unsigned kIndexShift = 42;
        if (!pagesForward())
            return ZCollector::readForwarding(record, forwarding);
        const Address table = record + vm("ZPage::_forwarding");
        const Address entries = memory(table + vm("ZForwardingTable::_table"));
        const Address start = memory(record + vm("ZPage::_virtual"));
        const bool isSmall = memory.part(record + vm("ZPage::_type"), 1) == vm("ZPageTypeSmall");
        const std::uint64_t shift =
            (isSmall ? memory.part(placeOf("ObjectAlignmentSmallShift"), 4) : vm("ZObjectAlignmentMediumShift")) % 32;
        const std::uint64_t count = std::min(memory(table + vm("ZForwardingTable::_size")), kMostForwarded);
        forwarding.exists = entries != 0;
        for (std::uint64_t i = 0; forwarding.exists && i < count; ++i)
            if (const std::uint64_t entry = memory(entries + 8 * i); entry != UINT64_MAX)
                addForwarded(forwarding, start + (entry >> kIndexShift << shift), entry);
    }

    std::uint64_t m_stale = 0;
    Address m_table = 0;
};

/// From Java 21. A reference has its colour in its low bits, of which one in four says how far each generation had got
/// with moving objects when it was last known to be right.
class ZWithGenerations : public ZCollector {
public:
    ZWithGenerations(const VmStructs& structs, TargetMemory& target) : ZCollector(structs, target, "Z") {
        // The generations are not described. Each begins with its number, and points to the heap's allocator and to its
        // table of pages. Then come the length and the address of its own table.
        const Address allocator = heap + named("Heap::_page_allocator");
        const Address end = heap + std::min<Address>(named("Heap"), kMiB);
        for (Address place = heap; place < end; place += 8)
            if (memory(place) == allocator && memory(place + 8) == pageTableObject() &&
                memory(place + 16) <= memory(pageTableObject()) && memory.part(place - 8, 1) < m_tables.size())
                m_tables[memory.part(place - 8, 1)] = memory(place + 24);
        if (std::ranges::count(m_tables, 0) > 0 || !std::has_single_bit(global("PointerLoadGoodMask") & kColours))
            throw Unsupported("its ZGC has generations of an unknown kind.");
    }

    Epoch epoch() override {
        const std::uint64_t colour = colourOf(global("PointerLoadGoodMask"));
        memory.forget(heap - named("CollectedHeap::_heap"), 128);
        return {std::uint64_t(collectionsOf(vm, memory)) << 2 | colour % 4, colour >> kOld};
    }

    Address resolve(std::uint64_t reference) override {
        constexpr std::uint64_t kRemembered = 0b11 << 4;
        const std::uint64_t colour = colourOf(reference);
        if (reference >> 16 == 0 || colour >= 4)
            return 0;
        const Address offset = (reference >> (kFirstColour + 1 + colour)) % base;
        const std::uint64_t stale = colour ^ m_colour;
        if (stale == 0)
            return base + offset;
        // If both generations have moved on, only one of them can have had that address.
        const bool isYoung = stale == 1 << kYoung || (stale != 1 << kOld && (reference & kRemembered) != kRemembered &&
                                                      forwardingOf(m_tables[kYoung], offset).exists);
        return forwarded(m_tables[isYoung ? kYoung : kOld], offset);
    }
    /// A stack's words have no colour. So one may mean an object that has left its place, or a newer one there.
    void resolveLocals(std::vector<Address>& words) override {
        for (const Address word : std::exchange(words, {})) {
            for (const Address table : m_tables)
                if (const Address moved = forwarded(table, word - base); moved != word && moved != kMoving)
                    words.push_back(moved);
            words.push_back(word);
        }
    }
    /// They get their colours when a collection first meets them.
    Address resolveSaved(std::uint64_t word) override { return word / base == 1 ? word : resolve(word); }

private:
    static constexpr unsigned kYoung = 0;
    static constexpr unsigned kOld = 1;
    static constexpr unsigned kFirstColour = 12;
    static constexpr std::uint64_t kColours = 0b1111 << kFirstColour;

    /// It has a bit for each generation, which flips as that begins to move objects.
    static std::uint64_t colourOf(std::uint64_t reference) {
        return std::countr_zero((reference & kColours) >> kFirstColour);
    }

    void readColours() override { m_colour = colourOf(global("PointerLoadGoodMask")); }
    /// A page's generation follows its type.
    Space::Kind kindOf(Address page) override {
        return memory.part(page + named("Page::_type") + 1, 1) == kOld ? Space::Kind::Old : Space::Kind::Young;
    }

    std::array<Address, 2> m_tables{};
    std::uint64_t m_colour = 0;
};

} // namespace

std::unique_ptr<Collector> zCollectorOf(const VmStructs& vm, TargetMemory& memory) {
    const bool hasBoth = vm.has("XHeap");
    if (hasBoth ? vm.isOn(memory, "ZGenerational") : vm.has("ZGlobalsForVMStructs::_ZPointerLoadGoodMask"))
        return std::make_unique<ZWithGenerations>(vm, memory);
    return std::make_unique<ZWithViews>(vm, memory, hasBoth ? "X" : "Z");
}

} // namespace tidemark::jvm

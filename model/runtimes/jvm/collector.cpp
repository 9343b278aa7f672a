#include "model/runtimes/jvm/collector.h"

#include "model/runtimes/jvm/counters.h"
#include "model/runtimes/jvm/z_collector.h"

#include <algorithm>

namespace tidemark::jvm {
namespace {

constexpr std::uint64_t kMostRegions = 1 << 20;

/// Those whose references are plain addresses in one reservation.
class PlainCollector : public Collector {
public:
    PlainCollector(const VmStructs& structs, TargetMemory& target)
        : vm(structs), memory(target), heap(memory(vm("Universe::_collectedHeap"))),
          m_count(heap + vm("CollectedHeap::_total_collections")),
          m_active(heap + vm("CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active")) {
        const Address reserved = heap + vm("CollectedHeap::_reserved");
        m_range.start = memory(reserved);
        m_range.end = m_range.start + 8 * memory(reserved + 8);
        if (m_range.start == 0 || m_range.end <= m_range.start || m_range.end >> 47 != 0)
            throw Unsupported("its JVM's heap is not where the JVM says.");
    }

    Epoch epoch() override {
        memory.forget(std::min(m_count, m_active), 64);
        // The count of full collections follows that of all.
        return {memory.part(m_count, 4), memory.part(m_count + 4, 4), memory.part(m_active, 1) != 0};
    }
    std::vector<Space> spaces() final {
        memory.forgetAll();
        std::vector<Space> found = listSpaces();
        std::erase_if(found, [&](const Space& space) {
            return space.start >= space.end || space.start < m_range.start || space.end > m_range.end;
        });
        std::ranges::sort(found, {}, &Space::start);
        return found;
    }
    Mapping range() const final { return m_range; }

protected:
    virtual std::vector<Space> listSpaces() = 0;

    const VmStructs& vm;
    TargetMemory& memory;
    const Address heap;

private:
    Address m_count;
    Address m_active;
    Mapping m_range;
};

class G1Collector : public PlainCollector {
public:
    using PlainCollector::PlainCollector;

private:
    /// Java 23 gave these names their prefix.
    std::uint64_t named(const std::string& name) const { return vm("G1" + name, name); }

    std::vector<Space> listSpaces() override {
        const bool isSpace = !vm.has("G1HeapRegion::_top") && !vm.has("HeapRegion::_top");
        const Address bottom = isSpace ? vm("Space::_bottom") : named("HeapRegion::_bottom");
        const Address top = isSpace ? vm("G1ContiguousSpace::_top") : named("HeapRegion::_top");
        const Address type = named("HeapRegion::_type");
        const std::map<std::uint64_t, Space::Kind> kinds{
            {named("HeapRegionType::EdenTag"), Space::Kind::Eden},
            {named("HeapRegionType::SurvTag"), Space::Kind::Young},
            {named("HeapRegionType::StartsHumongousTag"), Space::Kind::Large}};
        const std::uint64_t free = named("HeapRegionType::FreeTag");
        const std::uint64_t continues = named("HeapRegionType::ContinuesHumongousTag");
        const Address manager = heap + vm("G1CollectedHeap::_hrm");
        // In Java 12 to 15 the heap only points to it.
        const std::uint64_t version = memory.part(vm("Abstract_VM_Version::_vm_major_version"), 4);
        const Address table =
            (version >= 12 && version <= 15 ? memory(manager) : manager) + named("HeapRegionManager::_regions");
        const Address regions = memory(table + vm("G1HeapRegionTable::_base"));
        const std::uint64_t count = std::min(memory(table + vm("G1HeapRegionTable::_length")), kMostRegions);
        std::vector<Space> found;
        for (std::uint64_t i = 0; i < count; ++i) {
            memory.budget().step();
            const Address region = memory(regions + 8 * i);
            const std::uint64_t tag = region == 0 ? free : memory.part(region + type, 4);
            if (tag == continues && !found.empty())
                found.back().end = memory(region + top);
            else if (tag != free)
                found.push_back({memory(region + bottom), memory(region + top),
                                 kinds.contains(tag) ? kinds.at(tag) : Space::Kind::Old});
        }
        return found;
    }
};

class ParallelCollector : public PlainCollector {
public:
    using PlainCollector::PlainCollector;

private:
    std::vector<Space> listSpaces() override {
        const auto spaceAt = [&](Address generation, const char* field, Space::Kind kind) {
            const Address space = memory(generation + vm(field));
            return Space{memory(space + vm("MutableSpace::_bottom", "ImmutableSpace::_bottom")),
                         memory(space + vm("MutableSpace::_top")), kind};
        };
        const Address young = memory(vm("ParallelScavengeHeap::_young_gen"));
        return {spaceAt(memory(vm("ParallelScavengeHeap::_old_gen")), "PSOldGen::_object_space", Space::Kind::Old),
                spaceAt(young, "PSYoungGen::_eden_space", Space::Kind::Eden),
                spaceAt(young, "PSYoungGen::_from_space", Space::Kind::Young),
                spaceAt(young, "PSYoungGen::_to_space", Space::Kind::Young)};
    }
};

/// Also Epsilon, which has only one space.
class SerialCollector : public PlainCollector {
public:
    using PlainCollector::PlainCollector;

private:
    std::vector<Space> listSpaces() override {
        const auto spaceAt = [&](Address holder, const char* field, Space::Kind kind) {
            const Address space = memory(holder + vm(field));
            return Space{memory(space + vm("ContiguousSpace::_bottom", "Space::_bottom")),
                         memory(space + vm("ContiguousSpace::_top")), kind};
        };
        if (vm.isOn(memory, "UseEpsilonGC"))
            return {spaceAt(heap, "EpsilonHeap::_space", Space::Kind::Young)};
        const Address young = memory(heap + vm("SerialHeap::_young_gen", "GenCollectedHeap::_young_gen"));
        const Address old = memory(heap + vm("SerialHeap::_old_gen", "GenCollectedHeap::_old_gen"));
        return {spaceAt(old, "TenuredGeneration::_the_space", Space::Kind::Old),
                spaceAt(young, "DefNewGeneration::_eden_space", Space::Kind::Eden),
                spaceAt(young, "DefNewGeneration::_from_space", Space::Kind::Young),
                spaceAt(young, "DefNewGeneration::_to_space", Space::Kind::Young)};
    }
};

/// It moves objects while the program runs, but only while some regions are chosen for that. It chooses them in a
/// pause.
class ShenandoahCollector : public PlainCollector {
public:
    using PlainCollector::PlainCollector;

    Epoch epoch() override {
        Epoch now = PlainCollector::epoch();
        const Counters counters = countersInMemory(vm, memory);
        now.ofAll += std::uint64_t(counters.pauses());
        if (now.ofAll != m_quietAt || counters.pauses() == 0) {
            spaces();
            now.busy |= m_evacuates;
            m_quietAt = now.busy ? UINT64_MAX : now.ofAll;
        }
        return now;
    }

private:
    std::vector<Space> listSpaces() override {
        const auto named = [&](const char* name) { return vm(std::string("ShenandoahHeapRegion::") + name); };
        const std::array fields{named("_bottom"), named("_top"), named("_state")};
        const std::array chosen{named("_cset"), named("_pinned_cset")};
        const std::uint64_t continues = named("_humongous_cont");
        const std::uint64_t trash = named("_trash");
        const Address regions = memory(heap + vm("ShenandoahHeap::_regions"));
        const std::uint64_t count = std::min(memory(heap + vm("ShenandoahHeap::_num_regions")), kMostRegions);
        std::vector<Space> found;
        m_evacuates = false;
        for (std::uint64_t i = 0; i < count; ++i) {
            memory.budget().step();
            const auto [bottom, top, stateAt] = fields;
            const Address region = memory(regions + 8 * i);
            const std::uint64_t state = memory.part(region + stateAt, 4);
            m_evacuates |= std::ranges::count(chosen, state) > 0;
            if (state == continues && !found.empty())
                found.back().end = memory(region + top);
            else if (state != trash)
                found.push_back({memory(region + bottom), memory(region + top), Space::Kind::Young});
        }
        return found;
    }

    bool m_evacuates = false;
    std::uint64_t m_quietAt = UINT64_MAX;
};

} // namespace

std::unique_ptr<Collector> Collector::of(const VmStructs& vm, TargetMemory& memory) {
    if (vm.isOn(memory, "UseG1GC"))
        return std::make_unique<G1Collector>(vm, memory);
    if (vm.isOn(memory, "UseParallelGC"))
        return std::make_unique<ParallelCollector>(vm, memory);
    if (vm.isOn(memory, "UseSerialGC") || vm.isOn(memory, "UseEpsilonGC"))
        return std::make_unique<SerialCollector>(vm, memory);
    if (vm.isOn(memory, "UseShenandoahGC"))
        return std::make_unique<ShenandoahCollector>(vm, memory);
    if (vm.isOn(memory, "UseZGC"))
        return zCollectorOf(vm, memory);
    throw Unsupported("only the heaps of G1, Parallel, Serial, ZGC, Shenandoah and Epsilon can be read.");
}

std::uint32_t collectionsOf(const VmStructs& vm, TargetMemory& memory) {
    return std::uint32_t(
        memory.part(memory(vm("Universe::_collectedHeap")) + vm("CollectedHeap::_total_collections"), 4));
}

} // namespace tidemark::jvm

#include "model/runtimes/native/roots.h"

#include "model/runtimes/graph/object_graph.h"

namespace tidemark::native {
namespace {

using Tier = NativeRoot::Tier;

class RootScanner {
public:
    RootScanner(TargetMemory& memory, const BlockIndex& index, const std::map<Address, ModuleData>& modules,
                const RootSources& sources, SpareRoom& spare)
        : m_memory(memory), m_index(index), m_modules(modules), m_sources(sources), m_spare(spare) {}

    void scanModules();
    void scanFields();
    void addFormer();
    void scanThreads();
    void scanRest(const Target& target, const GlibcHeap& heap);
    std::vector<NativeRoot> take();

private:
    /// Calls `found` with the address of each pointer to a block, and with that block.
    template <typename Found>
    void scan(const Mapping& range, Found found);
    void add(Tier tier, NativeRoot root, Node target);
    NativeRoot rootAt(Address field) const;

    TargetMemory& m_memory;
    const BlockIndex& m_index;
    const std::map<Address, ModuleData>& m_modules;
    const RootSources& m_sources;
    SpareRoom& m_spare;
    std::map<std::pair<Tier, std::string>, NativeRoot> m_roots;
    std::vector<Mapping> m_scanned;
};

NativeRoot rootOf(const NamedField& field) {
    const OwnerKind whole = field.rank == NamedField::OfGlobal ? OwnerKind::Global : OwnerKind::Local;
    return {.tier = field.rank == NamedField::OfGlobal  ? Tier::ProgramGlobals
                    : field.rank == NamedField::OfLocal ? Tier::Locals
                                                        : Tier::LocalPointers,
            .owner = {field.name, field.variable.empty() ? whole : OwnerKind::Field},
            .variable = field.variable};
}

template <typename Found>
void RootScanner::scan(const Mapping& range, Found found) {
    for (Address field = range.start / 8 * 8; (field = m_memory.skipUntouched(field)) < range.end; field += 8) {
        if (const Node node = m_index.nodeAt(m_memory.word(field))) {
            found(field, node);
            m_spare.note(field, node);
        }
    }
}

void RootScanner::add(Tier tier, NativeRoot root, Node target) {
    m_memory.budget().take(kCostOfAnEdge);
    root.tier = tier;
    std::pair key(tier, root.owner.name);
    m_roots.try_emplace(std::move(key), std::move(root)).first->second.targets.push_back(target);
}

/// For an address in a named field or in static data.
NativeRoot RootScanner::rootAt(Address field) const {
    if (const NamedField* named = m_sources.fieldAt(field))
        return rootOf(*named);
    const ModuleData& module = std::prev(m_modules.upper_bound(field))->second;
    return {.tier = module.installed ? Tier::LibraryGlobals : Tier::ProgramGlobals,
            .owner = {module.nameAt(field), OwnerKind::Global},
            .isPlace = !module.variableAt(field)};
}

void RootScanner::scanModules() {
    for (const auto& [start, module] : m_modules) {
        for (const Mapping& range : module.ranges) {
            m_scanned.push_back(range);
            if (module.isProgram())
                m_memory.forget(range.start, range.end - range.start);
            if (!module.isAgent())
                scan(range, [&](Address field, Node node) {
                    const NativeRoot root = rootAt(field);
                    add(root.tier, root, node);
                });
        }
    }
}

void RootScanner::scanFields() {
    for (const NamedField& field : m_sources.fields) {
        const NativeRoot root = rootOf(field);
        // A block's last word is not in the index.
        if (m_index.nodeAt(field.place.start) || m_index.nodeAt(field.place.start - 8))
            scan(field.place, [&](Address, Node node) { add(root.tier, root, node); });
        for (const Address value : field.values)
            if (const Node node = m_index.nodeAt(value))
                add(root.tier, root, node);
    }
}

void RootScanner::addFormer() {
    for (const auto& [field, value] : m_sources.former) {
        m_memory.budget().step();
        const Address now = m_memory.word(field);
        if (const Node node = now == value ? 0 : m_index.nodeAt(value))
            add(now != 0 && !m_index.nodeAt(now) ? Tier::MovedGlobals : Tier::FormerGlobals, rootAt(field), node);
    }
}

void RootScanner::scanThreads() {
    for (const ThreadStack& stack : m_sources.threads) {
        // A stack that lies in a block is read with that.
        if (stack.mapping.end == 0 || m_index.nodeAt(stack.stackPointer) || stack.mapping.path == "[heap]")
            continue;
        const NativeRoot root{.owner = {stack.name, OwnerKind::Untold}, .isPlace = true};
        m_scanned.push_back(stack.mapping);
        scan(stack.inUse(), [&](Address field, Node node) {
            add(m_index.mayBeLeftover(m_memory, field, node) ? Tier::StackLeftovers : Tier::Stacks, root, node);
        });
        for (const Address argument : stack.arguments)
            if (const Node node = m_index.nodeAt(argument))
                add(Tier::Stacks, root, node);
    }
}

void RootScanner::scanRest(const Target& target, const GlibcHeap& heap) {
    m_scanned.insert(m_scanned.end(), heap.extents.begin(), heap.extents.end());
    m_scanned.push_back({UINT64_MAX, UINT64_MAX});
    std::ranges::sort(m_scanned, {}, &Mapping::start);
    auto known = m_scanned.begin();
    NativeRoot root{.tier = Tier::OtherMemory, .owner = owners::kOtherMemory};
    for (const Mapping& mapping : target.mappings) {
        for (Address from = mapping.start; mapping.writable && !mapping.path.starts_with('/') && from < mapping.end;) {
            while (known->end <= from)
                ++known;
            scan({from, std::min(mapping.end, known->start)}, [&](Address, Node node) {
                m_memory.budget().take(kCostOfAnEdge);
                root.targets.push_back(node);
            });
            from = known->end;
        }
    }
    m_roots[{Tier::OtherMemory, ""}] = std::move(root);
}

std::vector<NativeRoot> RootScanner::take() {
    std::vector<NativeRoot> roots;
    roots.reserve(m_roots.size());
    for (auto& [key, root] : m_roots)
        roots.push_back(std::move(root));
    return roots;
}

} // namespace

std::vector<NativeRoot> readRoots(TargetMemory& memory, const Target& target, const GlibcHeap& heap,
                                  const BlockIndex& index, const std::map<Address, ModuleData>& modules,
                                  const RootSources& sources, SpareRoom& spare) {
    RootScanner scanner(memory, index, modules, sources, spare);
    scanner.scanModules();
    scanner.scanFields();
    scanner.addFormer();
    scanner.scanThreads();
    scanner.scanRest(target, heap);
    return scanner.take();
}

} // namespace tidemark::native

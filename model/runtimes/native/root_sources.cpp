#include "model/runtimes/native/block_types.h"
#include "model/runtimes/native/roots.h"

namespace tidemark::native {
namespace {

constexpr std::size_t kMostFormerPointers = 1 << 20;
/// The threads of a large pool all have the same locals.
constexpr std::size_t kMostThreadsToUnwind = 64;
/// The counts of make_shared and of Arc come before the value.
constexpr Address kSharedCounts = 16;

void addPointersIn(const Mapping& range, TargetMemory& memory, std::vector<RootSources::Pointer>& pointers) {
    for (Address field = range.start;
         (field = memory.skipUntouched(field)) < range.end && pointers.size() < kMostFormerPointers; field += 8)
        if (const Address value = memory.word(field); value >= kTargetPage && value >> 47 == 0)
            pointers.push_back({field, value});
}

const Mapping* heapMappingAt(const TargetMemory& memory, Address address) {
    const Mapping* mapping = memory.mappingAt(address);
    return mapping && (mapping->anonymous() || mapping->path == "[heap]") ? mapping : nullptr;
}

std::uint64_t roomInBlockAt(TargetMemory& memory, Address address) {
    if (address % 16 != 0 || !heapMappingAt(memory, address))
        return 0;
    for (const Address before : {Address(0), kSharedCounts})
        if (const std::uint64_t size = likelySizeOfBlockAt(memory, address - before); size > before)
            return size - before;
    return 0;
}

std::vector<NamedField> namedFields(TargetMemory& memory, const std::map<Address, ModuleData>& modules,
                                    ProgramInfo& program, const RootSources& sources) {
    BlockTypes types(memory, memory.mappings());
    FieldWalk walk({.word = [&](Address address) { return memory.word(address); },
                    .roomAt = [&](Address address) { return roomInBlockAt(memory, address); },
                    .classAt =
                        [&](Address object) {
                            const std::string name = types.classOfObject(object);
                            return name.empty() ? nullptr : program.classNamed(name);
                        }});
    // The stacks first, as they change soonest.
    std::vector<LocalValue> locals;
    for (const ThreadStack& stack :
         std::span(sources.threads).first(std::min(sources.threads.size(), kMostThreadsToUnwind)))
        std::ranges::move(localsOf(stack, memory, program), std::back_inserter(locals));
    const ModuleData::Variable* last = nullptr;
    for (const auto& [field, value] : sources.former) {
        memory.budget().step();
        const ModuleData& module = std::prev(modules.upper_bound(field))->second;
        const ModuleData::Variable* variable = heapMappingAt(memory, value) ? module.variableAt(field) : nullptr;
        if (!variable || variable == last)
            continue;
        last = variable;
        if (const Layout* layout = program.globalAt(variable->start); layout && layout->size <= variable->size)
            walk.addGlobal(module.nameAt(field), variable->start, *layout);
    }
    walk.follow();
    for (const LocalValue& local : locals)
        walk.addLocal(local);
    walk.follow();
    return walk.fields();
}

} // namespace

const NamedField* RootSources::fieldAt(Address address) const {
    const auto after =
        std::ranges::upper_bound(fields, address, {}, [](const NamedField& field) { return field.place.start; });
    return after != fields.begin() && after[-1].place.contains(address) ? &after[-1] : nullptr;
}

RootSources readRootSources(TargetMemory& memory, const Target& target, const std::map<Address, ModuleData>& modules,
                            ProgramInfo& program, std::span<const ThreadStack> before) {
    RootSources sources;
    for (const auto& [start, module] : modules)
        for (const Mapping& range : module.isProgram() ? module.ranges : std::vector<Mapping>())
            addPointersIn(range, memory, sources.former);
    std::optional<TargetMemory> early;
    if (program.hasTypes())
        early.emplace(*target.image, memory.budget());
    sources.threads = readThreads(target, before, memory.budget());
    if (!early)
        return sources;
    sources.fields = namedFields(*early, modules, program, sources);
    std::ranges::stable_sort(sources.fields, {}, [](const NamedField& field) { return field.place.start; });
    for (const NamedField& field : sources.fields)
        if (heapMappingAt(*early, field.place.start))
            addPointersIn(field.place, *early, sources.former);
    return sources;
}

} // namespace tidemark::native

#include "model/runtimes/go/heap.h"

#include "model/runtimes/go/names.h"
#include "model/runtimes/go/roots.h"
#include "model/runtimes/native/block_types.h"
#include "model/symbols/debug_info.h"

#include <fcntl.h>

namespace tidemark::go {
namespace {

/// The runtime starts a few of its own before the program's code runs.
constexpr std::uint64_t kGoroutinesOfAStart = 2;
constexpr Bytes kLargestDebugInfo = 512 * kMiB;

ObjectType labelOf(const Type& type, Form form) {
    const bool isBucket = type.role == Type::Role::OldBucket || type.role == Type::Role::SwissGroup;
    if (isBucket)
        return {"storage of map" + type.name.substr(type.name.find('[')), TypeKind::Storage};
    if (form == Form::Storage)
        return {"storage of " + type.name, TypeKind::Storage};
    // The runtime's records come with a goroutine or a timer, and are never what a program keeps.
    const Type& inner = type.kind == Type::Kind::Pointer && type.element ? *type.element : type;
    const std::string name = form == Form::Text ? "string" : form == Form::Array ? "[]" + type.name : type.name;
    if (inner.package == "runtime")
        return {name + " records", TypeKind::Storage};
    return {name, type.package.empty() ? TypeKind::General : TypeKind::Class};
}

/// Copies the tracer's objects into a graph, node for node.
class GraphBuilder {
public:
    GraphBuilder(Program& program, const Spans& spans, const Tracer& tracer, TargetMemory& memory, ObjectGraph& graph)
        : m_program(program), m_spans(spans), m_tracer(tracer), m_memory(memory), m_graph(graph) {}

    void build(std::span<const GoroutineStack> stacks, HeapReading& reading);

private:
    TypeId add(ObjectType type) {
        m_graph.types.push_back(std::move(type));
        return TypeId(m_graph.types.size());
    }
    TypeId typeOf(Node node, std::uint64_t size);

    Program& m_program;
    const Spans& m_spans;
    const Tracer& m_tracer;
    TargetMemory& m_memory;
    ObjectGraph& m_graph;
    AddressMap<TypeId> m_ids;
};

TypeId GraphBuilder::typeOf(Node node, std::uint64_t size) {
    const Object& object = m_tracer[node];
    const Type* type = m_tracer.typeOf(node);
    const std::uint64_t which = object.form == Form::Closure ? m_tracer.wordsOf(node)[0] : type ? object.type : size;
    const Form form = type || object.form == Form::Closure ? object.form : Form::Unknown;
    TypeId& id = m_ids.emplace(which << 4 | std::uint64_t(form)).first;
    if (id != TypeId::Unknown)
        return id;
    if (form == Form::Closure)
        return id = add({"closures of " + withoutPaths(m_program.functions.functionAt(m_memory, which)),
                         TypeKind::Closures});
    return id = add(type ? labelOf(*type, form) : native::sizeClassOf(size));
}

void GraphBuilder::build(std::span<const GoroutineStack> stacks, HeapReading& reading) {
    std::map<Address, Amount> byCreator;
    for (const GoroutineStack& stack : stacks)
        byCreator[stack.creator] += {stack.size, Amount::kOneBlock};
    std::map<Address, std::pair<TypeId, std::size_t>> ofCreator; // With the number of its line.
    for (const auto& [creator, amount] : byCreator) {
        const std::size_t line = reading.stacks->size();
        ofCreator[creator] = {add(addGoroutineStacks(m_program.functions.frameAt(m_memory, creator), amount, reading)),
                              line};
    }
    m_graph.reserve(m_tracer.end());
    for (Node node = 1; node < m_tracer.end(); ++node) {
        m_memory.budget().step();
        const Object& object = m_tracer[node];
        if (object.form == Form::Stack) {
            const auto [type, line] = ofCreator[stacks.front().creator];
            m_graph.setSize(m_graph.add(object.address, type), stacks.front().size);
            m_graph.samples.emplace_back(node, sampleOfLiveStack(line, {stacks.front().size, Amount::kOneBlock}));
            stacks = stacks.subspan(1);
        } else if (object.form == Form::Variable || object.address == 0) {
            m_graph.add(object.address, TypeId::Unknown);
        } else {
            const std::uint64_t size = m_spans.at(object.address)->objectSize;
            m_graph.setSize(m_graph.add(object.address, typeOf(node, size)), Bytes(size));
        }
        const std::span<const Node> held = m_tracer.edgesOf(node);
        m_graph.edges.targets.insert(m_graph.edges.targets.end(), held.begin(), held.end());
        m_graph.edges.ends.push_back(std::uint32_t(m_graph.edges.targets.size()));
    }
}

void addSamples(Program& program, Profile& profile, const Tracer& tracer, std::span<const ProfiledObject> profiled,
                TargetMemory& memory, ObjectGraph& graph, HeapReading& reading) {
    const auto rate = std::int64_t(memory.word(program.variables.profileRate));
    if (rate <= 0)
        return;
    std::unordered_map<Address, int> reached;
    for (const auto& [address, bucket] : profiled)
        reached[bucket] += tracer.nodeAt(address) != 0;
    const Profile::Samples samples =
        profile.addStacks(memory, program.functions, memory.word(program.variables.buckets), rate, &reached, reading);
    for (const auto& [address, bucket] : profiled)
        if (const auto sample = samples.find(bucket); sample != samples.end() && tracer.nodeAt(address) != 0)
            graph.samples.emplace_back(tracer.nodeAt(address), sample->second);
}

} // namespace

bool findHeap(Program& program, TargetMemory& memory, std::span<const Mapping> segments) {
    const Address goroutines = program.variables.goroutines;
    if (goroutines != 0 && memory.word(goroutines + 8) < kGoroutinesOfAStart)
        return false;
    const auto isSound = [&](const Mapping& data) {
        return data.start % 8 == 0 && data.start <= data.end && memory.holds(data.start, data.end - data.start);
    };
    const bool hasModule =
        isSound(program.types.descriptors()) && std::ranges::all_of(program.functions.scannedData(), isSound);
    const auto layout = hasModule && goroutines ? RuntimeLayout::of(memory, program.types) : std::nullopt;
    program.spanList = layout ? findSpanList(memory, *layout, segments, memory.word(memory.word(goroutines))) : 0;
    if (program.spanList == 0)
        throw Unsupported("its runtime is not laid out as those of Go 1.19 to 1.26 are.");
    program.layout = *layout;
    return true;
}

bool describe(Program& program, const ProcessImage& image, const Mapping& executable, CensusBudget& budget,
              std::vector<std::string>& notSeen) {
    TargetMemory memory(image, budget);
    const ElfFile own(image, executable);
    if (!findHeap(program, memory, own.data()))
        return false;
    Descriptor file(fcntl(own.file().number(), F_DUPFD_CLOEXEC, 3));
    program.globals = globalsInSymbols(program.functions, own);
    if (const std::string link = own.section(".gnu_debuglink", 256); DebugInfo::costOf(file) == 0 && !link.empty()) {
        file = image.debugFile({executable.path, link.substr(0, link.find('\0')), buildIdOf(file)});
        if (file && program.globals.empty())
            program.globals =
                globalsInSymbols(program.functions, ElfFile(Descriptor(fcntl(file.number(), F_DUPFD_CLOEXEC, 3)), own));
    }
    const bool hasSymbols = !program.globals.empty();
    if (!hasSymbols)
        program.globals = globalsInCode(memory, program.functions, own);

    const Bytes cost = DebugInfo::costOf(file);
    program.debug.reset();
    notSeen.clear();
    if (cost > 0 && cost <= std::min(kLargestDebugInfo, budget.room() / 2)) {
        program.debug.emplace(std::move(file), cost, own.bias(), program.types);
        program.debug->describe(memory, program.globals);
    } else {
        notSeen.push_back(std::string(cost > 0 ? "This Go program's debug information is too large to read"
                                               : "This Go program has no debug information") +
                          (hasSymbols ? ", so its locals have no names" : ", so its variables have no names") +
                          ", and some blocks have no types." + (cost > 0 ? "" : " Build it without -s and -w."));
    }
    addStaticObjects(program.globals, program.functions, program.types, memory);
    return true;
}

std::optional<HeapReading> readHeap(Program& program, Profile& profile, LastingPaths& lasting, TargetMemory& memory) {
    const Spans spans(memory, program.layout, program.spanList, program.functions.scannedData());
    ObjectGraph graph;
    Tracer tracer(program, spans, memory);
    Paths paths(tracer, graph.names, lasting, memory);
    Roots roots(program, spans, tracer, paths, graph.names, memory);
    roots.trace();
    if (roots.stacks.empty())
        return {};

    HeapReading reading{.stacks = std::vector<LiveStack>()};
    GraphBuilder(program, spans, tracer, memory, graph).build(roots.stacks, reading);
    addSamples(program, profile, tracer, roots.profiled, memory, graph, reading);
    graph.tiers = std::move(roots.tiers);
    std::ranges::move(paths.rareStructs(), std::back_inserter(graph.tiers[Roots::Own].roots));
    graph.tiers[Roots::Pools].roots = paths.pools();
    reading.census = censusOf(graph, paths, memory.budget());
    for (const auto& [function, count] : roots.calls)
        reading.census.fills.push_back({function, count});
    reading.names = std::move(graph.names);
    if (spans.sawSwap() && memory.image().sizes().swapped > 0)
        reading.notSeen.emplace_back("Some of Go's heap is in swap, and what only that leads to was not counted.");
    return reading;
}

} // namespace tidemark::go

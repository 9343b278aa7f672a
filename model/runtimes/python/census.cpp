#include "model/runtimes/python/census.h"

#include "model/protocol/ipython_cells.h"
#include "model/runtimes/python/roots.h"
#include "model/runtimes/python/speller.h"
#include "model/runtimes/python/type_counter.h"
#include "model/runtimes/python/variables.h"
#include "model/system/launch.h"

#include <fmt/format.h>
#include <malloc.h>

namespace tidemark::python {
namespace {

/// Items that the collector does not track vanish with a container that was torn, so a census that names less than this
/// share of the one before is taken again.
constexpr double kSuspiciousFall = 0.9;
/// With no census before it, one is taken again if this share of it is unreached.
constexpr double kSuspiciousAtFirst = 0.25;

const ObjectType kNativeBlocks{"native blocks", TypeKind::Blocks};

ObjectType nameOf(Objects& objects, const Type& type) {
    const auto [module, name] = objects.nameOfType(type.address);
    const bool plain = module.empty() || module == "builtins" || module == "__main__" || module == "__mp_main__";
    return {plain ? name : fmt::format("{}.{}", module, name)};
}

/// A sampled block that the graph does not have may still be an object, which nothing that we can read refers to.
ObjectType typeOfBlock(Objects& objects, Address block) {
    for (const Address header : {0, 16, 32})
        if (const Type* type = objects.typeAt(block + header); type && objects.headerOf(*type) == header)
            return nameOf(objects, *type);
    return kNativeBlocks;
}

/// These alone are estimates.
std::vector<Holding> holdingsOfNoName(Objects& objects, std::span<const SampledBlock> samples, NameIndex& names) {
    std::map<TypeId, std::vector<SampledBlock>> byType;
    for (const SampledBlock& sample : samples) {
        objects.memory().budget().step();
        byType[names.idOf(typeOfBlock(objects, sample.address))].push_back(sample);
    }
    std::vector<Holding> holdings;
    for (const auto& [type, blocks] : byType) {
        Amount sum;
        for (const SampledBlock& block : blocks)
            sum += block.amount;
        const Holding whole{{names.idOf(owners::kNoName), type}, {sum.bytes, sum.blocks / Amount::kOneBlock}};
        std::ranges::copy(divideAmongStacks(whole, blocks), std::back_inserter(holdings));
    }
    return holdings;
}

class CPython : public Runtime {
public:
    CPython(Target target, const Interpreter& interpreter) : m_target(std::move(target)), m_interpreter(interpreter) {}

    std::optional<HeapReading> census(Looking looking, CensusBudget& budget) override;
    std::vector<HeldByVariable> variables(Glance glance, CensusBudget& budget) override;

private:
    /// Empty if the interpreter was starting or ending.
    std::optional<HeapReading> read(CensusBudget budget, bool withOwners);
    HeapReading readOwners(Objects& objects, const Seeds& seeds, std::span<const CallStack> stacks);
    std::optional<HeapReading> readUntorn(const CensusBudget& budget);

    Target m_target;
    Interpreter m_interpreter;
    LastingLocals m_locals;
    Makers m_makers;
    std::optional<Reach> m_reach; ///< Of the last census that was kept.
    int m_untilNextGraph = 0;     ///< Censuses, after one whose graph did not fit.
};

HeapReading readTypes(Objects& objects, const Seeds& seeds) {
    HeapReading reading{
        .census = {.hasTypes = true},
        .notSeen = {"Python's objects have types but no owners while their graph would take more than a "
                    "quarter of the memory that the recorder has left."}};
    for (std::size_t index = 0; const Count& count : countTypes(objects, seeds))
        reading.census.holdings.push_back(
            {{.type = reading.names.idOf(nameOf(objects, objects.types()[index++]))}, count});
    return reading;
}

HeapReading CPython::readOwners(Objects& objects, const Seeds& seeds, std::span<const CallStack> stacks) {
    Heap heap(objects);
    ObjectGraph& graph = heap.graph;
    std::vector<SampledBlock> unjoined = readGraph(heap, seeds, m_target.sampledBlocks());
    const std::vector<Fill> calls = addRoots(heap, stacks, m_locals);
    heap.index.reset();
    graph.types = {kNativeBlocks};
    for (const Type& type : objects.types())
        graph.types.push_back(nameOf(objects, type));

    const LastingSamples lasting(graph.samples.empty() && unjoined.empty() ? std::vector<SampledBlock>()
                                                                           : m_target.sampledBlocks());
    std::erase_if(graph.samples, [&](const auto& joined) { return !lasting.contains(joined.second); });
    std::erase_if(unjoined, [&](const SampledBlock& sample) { return !lasting.contains(sample); });
    std::ranges::sort(unjoined, {}, &SampledBlock::address);
    const std::vector<Holding> nameless = holdingsOfNoName(objects, unjoined, graph.names);
    malloc_trim(0); // The owner pass needs the room that reading took.

    TargetMemory later(*m_target.image, objects.memory().budget(), TargetMemory::kSmallestCopy);
    Objects afresh(m_interpreter, later);
    PathSpeller speller(heap, afresh, m_makers);
    Census census = censusOf(graph, speller, objects.memory().budget());
    std::ranges::copy(nameless, std::back_inserter(census.holdings));
    std::ranges::copy(calls, std::back_inserter(census.fills));
    return {std::move(graph.names), std::move(census)};
}

std::optional<HeapReading> CPython::read(CensusBudget budget, bool withOwners) {
    TargetMemory memory(*m_target.image, budget);
    const RuntimeState runtime = readRuntime(m_interpreter, memory);
    if (runtime.interpreters.empty())
        return {};
    Objects objects(m_interpreter, memory);
    const std::vector<CallStack> stacks = readCallStacks(objects, runtime.threads);
    const Seeds seeds = seedsOf(objects, runtime, stacks);
    HeapReading reading = withOwners ? readOwners(objects, seeds, stacks) : readTypes(objects, seeds);
    if (memory.missedSwap())
        reading.notSeen.emplace_back(
            "Python objects that were in swap were not counted, since reading them would have brought them back.");
    // What a program frees on its way out would look like a fall in every group.
    if (reading.census.holdings.empty() || !memory.alive() || readRuntime(m_interpreter, memory).interpreters.empty())
        return {};
    return reading;
}

/// A tear does not repeat itself, so what two readings in a row have both lost is lost indeed.
std::optional<HeapReading> CPython::readUntorn(const CensusBudget& budget) {
    const auto reachOf = [](const HeapReading& reading) { return Reach::of(reading.census, reading.names.all()); };
    std::optional<HeapReading> reading = read(budget, true);
    if (!reading)
        return {};
    const Reach first = reachOf(*reading);
    if (m_reach ? first.looksTornAfter(*m_reach) || double(first.named) < kSuspiciousFall * double(m_reach->named)
                : double(first.unreached) > kSuspiciousAtFirst * double(first.named + first.unreached)) {
        reading.reset();
        reading = read(budget, true);
        if (!reading)
            return {};
        const Reach second = reachOf(*reading);
        const bool confirmed = !second.looksTornAfter(first) && !first.looksTornAfter(second);
        if (!confirmed && second.looksTornAfter(m_reach.value_or(first)))
            return {};
    }
    m_reach = reachOf(*reading);
    return reading;
}

std::optional<HeapReading> CPython::census(Looking looking, CensusBudget& budget) {
    constexpr int kCensusesWithoutGraph = 8;
    if (looking == Looking::No)
        return {};
    if (m_interpreter.identity.build != Build::Supported)
        throw Unsupported(whyUnsupported(m_interpreter.identity));
    if (m_untilNextGraph == 0) {
        try {
            return readUntorn(budget);
        } catch (const NoRoom&) {
            m_untilNextGraph = kCensusesWithoutGraph;
        }
    }
    --m_untilNextGraph;
    return read(budget, false);
}

std::vector<HeldByVariable> CPython::variables(Glance glance, CensusBudget& budget) {
    if (m_interpreter.identity.build != Build::Supported)
        return {};
    const std::vector<SampledBlock> samples = m_target.sampledBlocks();
    TargetMemory memory(*m_target.image, budget);
    const RuntimeState runtime = readRuntime(m_interpreter, memory);
    Objects objects(m_interpreter, memory);
    return readVariables(objects, readCallStacks(objects, runtime.threads), samples, glance);
}

} // namespace

void prepareForAgent(std::map<std::string, std::string>& environment) {
    environment[protocol::ipython::kScriptVariable] = besideThisProgram("../lib/tidemark/python/cells.py");
}

std::unique_ptr<Runtime> open(const Target& target) {
    const Interpreter interpreter = findInterpreter(target);
    return interpreter.identity.build == Build::None ? nullptr : std::make_unique<CPython>(target, interpreter);
}

} // namespace tidemark::python

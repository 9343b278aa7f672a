#include "model/runtimes/native/native.h"

#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/runtimes/native/block_graph.h"
#include "model/runtimes/native/block_types.h"
#include "model/runtimes/native/jemalloc_heap.h"
#include "model/runtimes/native/lost_blocks.h"
#include "model/runtimes/native/structures.h"
#include "model/runtimes/native/tangles.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::native {
namespace {

/// Registers cannot be read without stopping the target, and each thread may have this many pointers only there.
constexpr std::size_t kPointersInRegisters = 8;
/// Stacks, static data and the like come to less than this, or than this share of the heap.
constexpr Bytes kLeastUnseen = 8 * kMiB;
constexpr double kUnseenShare = 0.25;
/// In one census, the heap may just have grown since it was walked, or a runtime be about to load.
constexpr int kCensusesToTellUnseen = 3;
/// What is still unreached after this many has really been lost.
constexpr int kMostTornInARow = 2;
/// The walk has taken the rest of a node's cost, for a list that is given back before the owners are worked out.
constexpr Bytes kRestOfANode = kCostOfANode - 2 * sizeof(Block);

/// In the order of their nodes.
using Samples = std::vector<std::pair<Node, SampledBlock>>;

/// Counts blocks by type, in no memory of their own.
class TypeCounts {
public:
    explicit TypeCounts(BlockTypes& types) : m_types(types) {}

    TypeId add(const Block& block) {
        const TypeId type = m_types.of(block);
        m_counts.resize(std::max(m_counts.size(), std::size_t(type) + 1));
        m_counts[std::size_t(type)] += {Bytes(block.size), 1};
        return type;
    }

    /// Adds the blocks that the walk has listed, and gives all.
    void finish(const GlibcHeap& heap, const Samples& samples, HeapReading& reading, CensusBudget& budget) {
        std::map<TypeId, std::vector<SampledBlock>> ofType;
        auto sample = samples.begin();
        for (Node node = 1; node <= heap.blocks.size(); ++node) {
            budget.step();
            const TypeId type = add(heap.blocks[node - 1]);
            for (; sample != samples.end() && sample->first == node; ++sample)
                ofType[type].push_back(sample->second);
        }
        reading.census = {.hasTypes = true};
        for (std::size_t type = 1; type < m_counts.size(); ++type)
            std::ranges::copy(divideAmongStacks({{.type = reading.names.idOf(m_types.all()[type - 1])}, m_counts[type]},
                                                ofType[TypeId(type)]),
                              std::back_inserter(reading.census.holdings));
    }

private:
    BlockTypes& m_types;
    std::vector<Count> m_counts;
};

class Native : public Runtime {
public:
    explicit Native(Target target)
        : m_target(std::move(target)), m_program(*m_target.image), m_structures(m_target.labelOfLine) {}
    std::optional<HeapReading> census(Looking looking, CensusBudget& budget) override;

private:
    std::span<const Mapping> dataOfMalloc(const std::map<Address, ModuleData>& modules) const;
    RootSources rootSources(TargetMemory& memory, const std::map<Address, ModuleData>& modules);
    Samples joinSamples(std::span<const SampledBlock> sampled, const GlibcHeap& heap) const;
    /// False if the census is torn.
    bool countOwners(ObjectGraph graph, BlockGraph pointers, TargetMemory& memory, HeapReading& reading);
    void addOtherHeaps(TargetMemory& memory, const GlibcHeap& heap, HeapReading& reading);
    void addGaps(const TargetMemory& memory, HeapReading& reading) const;

    Target m_target;
    Globals m_globals;
    ProgramInfo m_program;
    StructureNames m_structures;
    int m_censusesWithUnseen = 0;
    int m_tornInARow = 0;
    // Of the census before:
    std::vector<ThreadStack> m_threads;
    LostBlocks::Keys m_unreached;
    Reach m_ofRoots;
    Reach m_ofVariables;
};

std::span<const Mapping> Native::dataOfMalloc(const std::map<Address, ModuleData>& modules) const {
    for (const Mapping* home : {m_target.module("libc.so"), m_target.module("libc-2"), m_target.executable()})
        if (home && modules.contains(home->start))
            return modules.at(home->start).ranges;
    return {};
}

RootSources Native::rootSources(TargetMemory& memory, const std::map<Address, ModuleData>& modules) {
    m_program.update(modules, memory.budget());
    RootSources sources = readRootSources(memory, m_target, modules, m_program, m_threads);
    m_threads = sources.threads;
    return sources;
}

Samples Native::joinSamples(std::span<const SampledBlock> sampled, const GlibcHeap& heap) const {
    if (sampled.empty())
        return {};
    const LastingSamples lasting(m_target.sampledBlocks());
    Samples samples;
    for (const SampledBlock& sample : sampled) {
        const auto block = std::ranges::lower_bound(heap.blocks, sample.address, {}, &Block::start);
        if (block != heap.blocks.end() && block->start == sample.address && lasting.contains(sample))
            samples.emplace_back(block - heap.blocks.begin() + 1, sample);
    }
    std::ranges::sort(samples, {}, &Samples::value_type::first);
    return samples;
}

/// Takes the heap's list of blocks, which is a third of a census's memory.
ObjectGraph graphOfBlocks(GlibcHeap& heap, BlockTypes& types, std::size_t roots, CensusBudget& budget) {
    const std::vector<Block> blocks = std::move(heap.blocks);
    ObjectGraph graph;
    graph.reserve(blocks.size() + 2 * roots + 1024); // Structures get roots of their own.
    for (const Block& block : blocks) {
        budget.step();
        graph.setSize(graph.add(block.start, types.of(block)), Bytes(block.size));
    }
    graph.types = types.all();
    return graph;
}

bool Native::countOwners(ObjectGraph graph, BlockGraph pointers, TargetMemory& memory, HeapReading& reading) {
    CensusBudget& budget = memory.budget();
    std::vector<NativeRoot>& roots = pointers.roots;
    graph.edges = std::move(pointers.edges);
    detachTangles(graph, roots, budget);
    m_structures.name(graph, roots, budget);
    addRoots(std::move(roots), graph);
    LostBlocks lost(graph, std::move(pointers.changing), m_unreached,
                    memory.missedPages() ? SIZE_MAX : kPointersInRegisters * m_threads.size(), memory);
    reading.census = censusOf(graph, lost, budget);
    reading.names = std::move(graph.names);
    // What a variable seems to drop may be unreached, or be reached by a stale copy of its pointer.
    Reach ofRoots;
    Reach ofVariables;
    for (const auto& [key, count] : reading.census.holdings) {
        const Owner& owner = reading.names[key.owner];
        const bool isNamed = owner.kind != OwnerKind::Untold && !isUnreached(owner.kind);
        (isNamed ? ofRoots.named : ofRoots.unreached) += count.bytes;
        const bool isVariable = isNamed && owner.kind != OwnerKind::Shared && !m_structures.gave(owner.name);
        (isVariable ? ofVariables.named : ofVariables.unreached) += count.bytes;
    }
    if ((ofRoots.looksTornAfter(m_ofRoots) || ofVariables.looksTornAfter(m_ofVariables)) &&
        ++m_tornInARow <= kMostTornInARow)
        return false;
    m_tornInARow = 0;
    m_ofRoots = ofRoots;
    m_ofVariables = ofVariables;
    m_unreached = lost.takeUnreached();
    return true;
}

void Native::addOtherHeaps(TargetMemory& memory, const GlibcHeap& heap, HeapReading& reading) {
    Bytes unseen = m_target.image->sizes().anonymous - heap.used - heap.free - heap.tops;
    Bytes used = heap.used;
    const auto blocks =
        unseen > heap.used ? jemallocBlocks(memory, m_target.mappings) : std::map<std::uint64_t, std::int64_t>();
    for (const auto& [size, count] : blocks) {
        reading.census.holdings.push_back(
            {{reading.names.idOf(owners::kNotTraced), reading.names.idOf(sizeClassOf(size))},
             {Bytes(size) * count, count}});
        used += Bytes(size) * count;
    }
    reading.figures.sizes = {{runtime_heap::kMallocUsed, used}, {runtime_heap::kMallocFree, heap.free}};
    m_censusesWithUnseen =
        unseen > std::max(kLeastUnseen, Bytes(kUnseenShare * double(used))) ? m_censusesWithUnseen + 1 : 0;
    if (!blocks.empty()) {
        reading.figures.sizes.erase(runtime_heap::kMallocFree);
        reading.notSeen.emplace_back("jemalloc's blocks are counted by size alone, without classes or owners.");
    } else if (m_censusesWithUnseen >= kCensusesToTellUnseen) {
        reading.notSeen.emplace_back(
            "Much of the anonymous memory is in neither glibc's heap nor jemalloc's, so it has no "
            "types or owners. --by type shows how much, as Not attributed.");
    }
}

void Native::addGaps(const TargetMemory& memory, HeapReading& reading) const {
    for (const std::string& path : m_program.skipped())
        reading.notSeen.push_back(
            fmt::format("The debug information of {} is too large for a census to read, so owners "
                        "are not named by its fields and locals.",
                        quote(baseName(path))));
    if (memory.missedPages())
        reading.notSeen.emplace_back(
            "A few pages lie far apart in a huge reservation, as a sanitizer's do, and were not "
            "searched for. So no block is called Lost.");
    if (memory.missedSwap())
        reading.notSeen.emplace_back(
            "Part of the heap was in swap and was not read, so blocks may be missing or falsely lost.");
}

std::optional<HeapReading> Native::census(Looking looking, CensusBudget& budget) {
    if (looking == Looking::No)
        return {};
    const std::vector<SampledBlock> sampled = m_target.sampledBlocks();
    TargetMemory memory(*m_target.image, budget);
    m_target.mappings = memory.mappings();
    const auto& modules = m_globals.of(m_target);
    const Interpreter* interpreter = m_target.interpreter();
    const RootSources sources = !interpreter ? rootSources(memory, modules) : RootSources();
    // The heap may have grown meanwhile, and the walk must reach all that those point to.
    memory.reloadMappings();
    m_target.mappings = memory.mappings();
    BlockTypes types(memory, m_target.mappings);
    TypeCounts counts(types);
    GlibcHeap heap =
        walkGlibcHeap(memory, m_target.mappings, dataOfMalloc(modules), [&](const Block& block) { counts.add(block); });
    // A heap that was changing too fast would look like a fall in every group.
    if (heap.torn > heap.used / 10 + kMiB)
        return {};

    // Some is kept back for the roots, whose number is not known yet.
    const Bytes roomForEdges = budget.room() / 8 * 7 - std::ssize(heap.blocks) * kRestOfANode;
    auto pointers = !interpreter && heap.unlisted == 0 && roomForEdges > 0
                        ? readBlockGraph(memory, m_target, heap, modules, sources,
                                         std::min<Bytes>(roomForEdges / kCostOfAnEdge, INT32_MAX))
                        : std::nullopt;
    Samples samples = joinSamples(sampled, heap);
    HeapReading reading{.arenas = heap.arenas};
    if (pointers) {
        ObjectGraph graph = graphOfBlocks(heap, types, pointers->roots.size(), budget);
        graph.samples = std::move(samples);
        if (!countOwners(std::move(graph), std::move(*pointers), memory, reading))
            return {};
    } else {
        counts.finish(heap, samples, reading, budget);
        reading.notSeen.push_back(
            !interpreter
                ? "The heap's blocks have types but no owners while their graph would take more than a quarter of the "
                  "memory that the recorder has left."
                : fmt::format(
                      "{}'s own objects and variables are not read, so its blocks have no owners. Use {} for those.",
                      interpreter->language, interpreter->tool));
    }
    addOtherHeaps(memory, heap, reading);
    addGaps(memory, reading);
    return memory.alive() ? std::optional(std::move(reading)) : std::nullopt;
}

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    return std::make_unique<Native>(target);
}

} // namespace tidemark::native

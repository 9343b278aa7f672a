#include "model/runtimes/native/native.h"

#include "model/core/runtime_heap.h"
#include "model/runtimes/graph/owner_pass.h"
#include "model/runtimes/native/block_graph.h"
#include "model/runtimes/native/block_types.h"
#include "model/runtimes/native/jemalloc_heap.h"
#include "model/system/proc.h"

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

/// The number of structures that the unreached blocks make up.
std::size_t countHeads(const ObjectGraph& graph, std::span<const Node> unreached, CensusBudget& budget) {
    std::vector<bool> seen(graph.end(), true);
    for (const Node node : unreached)
        seen[node] = false;
    std::vector<bool> pointedTo(seen.size());
    for (const Node node : unreached)
        for (const Node target : graph.edges.from(node))
            pointedTo[target] = true;
    std::size_t heads = 0;
    for (const bool inCycle : {false, true}) {
        for (const Node head : unreached) {
            if (seen[head] || pointedTo[head] != inCycle)
                continue;
            ++heads;
            for (std::vector<Node> ahead{head}; !ahead.empty();) {
                budget.step();
                const Node node = ahead.back();
                ahead.pop_back();
                if (!seen[node])
                    std::ranges::copy(graph.edges.from(node), std::back_inserter(ahead));
                seen[node] = true;
            }
        }
    }
    return heads;
}

class BlockSpeller : public Speller {
public:
    /// `unreached` has those of the census before, and gets this one's.
    BlockSpeller(const ObjectGraph& graph, TargetMemory& memory, std::size_t threads, std::vector<Block>& unreached)
        : m_graph(graph), m_memory(memory), m_threads(threads), m_unreached(unreached) {}

    std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) override {
        const bool tooMany =
            !m_memory.missedPages() && countHeads(m_graph, nodes, m_memory.budget()) > kPointersInRegisters * m_threads;
        const std::vector<Block> before = std::exchange(m_unreached, {});
        std::vector<const Owner*> result;
        for (const Node node : nodes) {
            m_memory.budget().step();
            m_unreached.push_back({m_graph.address(node), std::uint64_t(m_graph.size(node))});
            result.push_back(tooMany && std::ranges::binary_search(before, m_unreached.back()) ? &owners::kLost
                                                                                               : &owners::kNotTraced);
        }
        return result;
    }

private:
    const ObjectGraph& m_graph;
    TargetMemory& m_memory;
    std::size_t m_threads;
    std::vector<Block>& m_unreached;
};

class Native : public Runtime {
public:
    explicit Native(Target target) : m_target(std::move(target)) {}
    std::optional<HeapReading> census(Looking looking, CensusBudget& budget) override;

private:
    void joinSamples(std::span<const SampledBlock> sampled, const GlibcHeap& heap, ObjectGraph& graph) const;
    void addOtherHeaps(TargetMemory& memory, const GlibcHeap& heap, HeapReading& reading);

    Target m_target;
    Globals m_globals;
    int m_censusesWithUnseen = 0;
    std::vector<Block> m_unreached; ///< In the census before.
};

void Native::joinSamples(std::span<const SampledBlock> sampled, const GlibcHeap& heap, ObjectGraph& graph) const {
    if (sampled.empty())
        return;
    const LastingSamples lasting(m_target.sampledBlocks());
    for (const SampledBlock& sample : sampled) {
        const auto block = std::ranges::lower_bound(heap.blocks, sample.address, {}, &Block::start);
        if (block != heap.blocks.end() && block->start == sample.address && lasting.contains(sample))
            graph.samples.emplace_back(block - heap.blocks.begin() + 1, sample);
    }
}

/// For a graph without edges.
Census censusOfTypes(ObjectGraph& graph, CensusBudget& budget) {
    std::vector<Count> counts(graph.types.size() + 1);
    std::vector<std::vector<SampledBlock>> samples(counts.size());
    for (Node node = 1; node < graph.end(); ++node) {
        budget.step();
        counts[std::size_t(graph.type(node))] += {graph.size(node), 1};
    }
    for (const auto& [node, sample] : graph.samples)
        samples[std::size_t(graph.type(node))].push_back(sample);
    Census census{.hasTypes = true};
    for (std::size_t type = 1; type < counts.size(); ++type)
        std::ranges::copy(
            divideAmongStacks({{.type = graph.names.idOf(graph.types[type - 1])}, counts[type]}, samples[type]),
            std::back_inserter(census.holdings));
    return census;
}

void Native::addOtherHeaps(TargetMemory& memory, const GlibcHeap& heap, HeapReading& reading) {
    Bytes unseen =
        Proc().status(m_target.pid).value_or(ProcStatus{}).anonymous.value_or(0) - heap.used - heap.free - heap.tops;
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

std::optional<HeapReading> Native::census(Looking looking, CensusBudget& budget) {
    if (looking == Looking::No)
        return {};
    const std::vector<SampledBlock> sampled = m_target.sampledBlocks();
    TargetMemory memory(m_target.pid, budget);
    m_target.mappings = memory.mappings();
    const auto& modules = m_globals.of(m_target);
    std::span<const Mapping> mallocData;
    for (const Mapping* home : {m_target.executable(), m_target.module("libc-2"), m_target.module("libc.so")})
        if (home && modules.contains(home->start))
            mallocData = modules.at(home->start).ranges;
    const std::vector<FormerPointer> former = pointersInGlobals(memory, modules);
    // The heap may have grown meanwhile, and the walk must reach all that those point to.
    memory.reloadMappings();
    m_target.mappings = memory.mappings();
    const GlibcHeap heap = walkGlibcHeap(memory, m_target.mappings, mallocData);
    BlockTypes types(memory, m_target.mappings);
    ObjectGraph graph;
    for (const Block& block : heap.blocks) {
        budget.step();
        graph.setSize(graph.add(block.start, types.of(block)), Bytes(block.size));
    }
    graph.types = types.all();

    HeapReading reading{.arenas = heap.arenas};
    // Some is kept back for the roots, whose number is not known yet.
    const Bytes roomForEdges = budget.room() / 8 * 7 - std::ssize(heap.blocks) * kCostOfANode;
    auto pointers = roomForEdges > 0 ? readBlockGraph(memory, m_target, heap, modules, former,
                                                      std::min<Bytes>(roomForEdges / kCostOfAnEdge, INT32_MAX))
                                     : std::nullopt;
    joinSamples(sampled, heap, graph);
    if (pointers) {
        graph.edges = std::move(pointers->edges);
        graph.tiers = std::move(pointers->tiers);
        while (graph.end() < graph.edges.ends.size())
            graph.add(0, TypeId::Unknown);
        BlockSpeller speller(graph, memory, pointers->threads, m_unreached);
        reading.census = censusOf(graph, speller, budget);
    } else {
        reading.census = censusOfTypes(graph, budget);
        reading.notSeen.emplace_back(
            "The heap has too many pointers to follow in the memory that a census may take, so "
            "its blocks have types but no owners.");
    }
    reading.names = std::move(graph.names);
    addOtherHeaps(memory, heap, reading);
    if (memory.missedPages())
        reading.notSeen.emplace_back(
            "A few pages lie far apart in a huge reservation, as a sanitizer's do, and were not "
            "searched for. So no block is called Lost.");
    if (memory.missedSwap())
        reading.notSeen.emplace_back(
            "Part of the heap was in swap and was not read, so blocks may be missing or falsely lost.");
    // A heap that was changing too fast would look like a fall in every group.
    return memory.alive() && heap.torn <= heap.used / 10 + kMiB ? std::optional(std::move(reading)) : std::nullopt;
}

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    return std::make_unique<Native>(target);
}

} // namespace tidemark::native

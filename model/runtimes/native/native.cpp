#include "model/runtimes/native/native.h"

#include "model/core/block_names.h"
#include "model/core/objects.h"
#include "model/core/runtime_heap.h"
#include "model/runtimes/native/block_graph.h"
#include "model/runtimes/native/block_sites.h"
#include "model/runtimes/native/block_types.h"
#include "model/runtimes/native/jemalloc_heap.h"
#include "model/runtimes/owner_table.h"
#include "model/system/proc.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::native {
namespace {

/// The graph and its owners may take this much, where the budget has more.
constexpr Bytes kLargestGraph = kGiB;
constexpr Bytes kCostOfANode = 64;
/// Registers cannot be read without stopping the target, and each thread may have this many pointers only there.
constexpr std::size_t kPointersInRegisters = 8;
/// Stacks, static data and the like come to less than this, or than this share of the heap.
constexpr Bytes kLeastUnseen = 8 * kMiB;
constexpr double kUnseenShare = 0.25;
/// In one census, the heap may just have grown since it was walked, or a runtime be about to load.
constexpr int kCensusesToTellUnseen = 3;
constexpr Bytes kSmallestChained = 256 * kKiB;
constexpr std::size_t kMostLinks = 6;

/// The number of structures that the unreached blocks make up.
std::size_t countHeads(const BlockGraph& graph, const std::vector<Node>& unreached, std::vector<bool> seen,
                       CensusBudget& budget) {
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

/// From each large owner down to its heaviest blocks, by their classes.
void addChains(const BlockGraph& graph, const OwnerTable& table, const BlockTypes& names,
               const std::vector<std::uint32_t>& types, Census& census) {
    std::vector<Node> heaviest(table.retained.size());
    for (const Node node : table.dominators.order) {
        table.budget.step();
        if (Node& best = heaviest[table.dominators.parent[node]];
            best == 0 || table.retained[node] > table.retained[best])
            best = node;
    }
    for (std::size_t i = 0; i < graph.rootNames.size(); ++i) {
        const Node root = types.size() + 1 + i;
        std::vector<std::string> chain;
        for (Node node = heaviest[root]; node != 0 && chain.size() < kMostLinks; node = heaviest[node])
            if (const std::string& name = names.names()[types[node - 1]];
                (names.isClass(types[node - 1]) || heaviest[node] == 0) && std::ranges::count(chain, name) == 0)
                chain.push_back(name);
        if (table.retained[root] >= kSmallestChained)
            census.chains[graph.rootNames[i]] = chain;
    }
}

void addBlocks(const std::vector<Block>& blocks, const BlockTypes& names, const std::vector<std::uint32_t>& types,
               const std::optional<OwnerTable>& table, const std::vector<SampledBlock>& sampled, CensusBudget& budget,
               Census& census) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, SizeClass> sums; // By type and owner.
    const auto sumOf = [&](std::size_t block) -> SizeClass& {
        return sums[{types[block], table ? table->owners[block + 1] : 0}];
    };
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        budget.step();
        SizeClass& sum = sumOf(i);
        sum.bytes += Bytes(blocks[i].size);
        ++sum.count;
    }
    for (const SampledBlock& sample : sampled) {
        const std::size_t i = std::ranges::lower_bound(blocks, sample.address, {}, &Block::start) - blocks.begin();
        if (i < blocks.size() && blocks[i].start == sample.address && !names.isClass(types[i]))
            sumOf(i).samples[*sample.site] += sample.amount;
    }
    for (const auto& [key, sum] : sums) {
        const std::string owner = table ? table->names[key.second] : objects::owner::kNotTraced;
        for (const auto& [site, bytes, count] : divideAmongSites(sum)) {
            const std::string type = site.empty() ? names.names()[key.first] : siteClassName(site);
            census.types.add(type, bytes, count);
            census.owners.add(owner, bytes, count);
            census.holdings[objects::holdingName(type, owner)] += bytes;
        }
    }
}

class Native : public Runtime {
public:
    explicit Native(Target target) : m_target(std::move(target)) {}
    std::optional<Census> census(Looking looking, CensusBudget& budget) override;

private:
    OwnerTable ownersOf(const BlockGraph& graph, const GlibcHeap& heap, TargetMemory& memory);
    void addOtherHeaps(TargetMemory& memory, const GlibcHeap& heap, Census& census);

    Target m_target;
    Globals m_globals;
    int m_censusesWithUnseen = 0;
    std::vector<Block> m_unreached; ///< In the census before.
};

OwnerTable Native::ownersOf(const BlockGraph& graph, const GlibcHeap& heap, TargetMemory& memory) {
    std::vector<Bytes> sizes(graph.edges.ends.size());
    std::ranges::transform(heap.blocks, sizes.begin() + 1, &Block::size);
    CensusBudget& budget = memory.budget();
    OwnerTable table(dominatorsOf(graph.edges, graph.tiers, budget), std::move(sizes), budget);
    for (std::size_t i = 0; i < graph.rootNames.size(); ++i)
        table.owners[heap.blocks.size() + 1 + i] = table.indexOf(graph.rootNames[i]);
    for (std::size_t tier = 0; tier < graph.tiers.size(); ++tier)
        table.nameSharers(graph.edges, tier);
    table.inherit();

    std::vector<Node> unreached;
    std::vector<bool> reached(table.owners.size());
    for (Node node = 1; node < table.owners.size(); ++node) {
        reached[node] = table.owners[node] != OwnerTable::kUnnamed;
        if (!reached[node])
            unreached.push_back(node);
    }
    const bool tooMany =
        !memory.missedPages() && countHeads(graph, unreached, reached, budget) > kPointersInRegisters * graph.threads;
    const std::uint32_t lost = table.indexOf(objects::owner::kLost);
    const std::uint32_t notTraced = table.indexOf(objects::owner::kNotTraced);
    const std::vector<Block> before = std::exchange(m_unreached, {});
    for (const Node node : unreached) {
        budget.step();
        m_unreached.push_back(heap.blocks[node - 1]);
        table.owners[node] = tooMany && std::ranges::binary_search(before, m_unreached.back()) ? lost : notTraced;
    }
    return table;
}

void Native::addOtherHeaps(TargetMemory& memory, const GlibcHeap& heap, Census& census) {
    Bytes unseen =
        Proc().status(m_target.pid).value_or(ProcStatus{}).anonymous.value_or(0) - heap.used - heap.free - heap.tops;
    Bytes used = heap.used;
    const auto blocks =
        unseen > heap.used ? jemallocBlocks(memory, m_target.mappings) : std::map<std::uint64_t, std::int64_t>();
    for (const auto& [size, count] : blocks) {
        census.types.add(sizeClassName(size), Bytes(size) * count, count);
        census.owners.add(objects::owner::kNotTraced, Bytes(size) * count, count);
        used += Bytes(size) * count;
    }
    census.figures.sizes = {{runtime_heap::kMallocUsed, used}, {runtime_heap::kMallocFree, heap.free}};
    m_censusesWithUnseen =
        unseen > std::max(kLeastUnseen, Bytes(kUnseenShare * double(used))) ? m_censusesWithUnseen + 1 : 0;
    if (!blocks.empty()) {
        census.figures.sizes.erase(runtime_heap::kMallocFree);
        census.notSeen.emplace_back("jemalloc's blocks are counted by size alone, without classes or owners.");
    } else if (m_censusesWithUnseen >= kCensusesToTellUnseen) {
        census.notSeen.emplace_back(
            "Much of the anonymous memory is in neither glibc's heap nor jemalloc's, so it has no "
            "types or owners. --by type shows how much, as Not attributed.");
    }
}

std::optional<Census> Native::census(Looking looking, CensusBudget& budget) {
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
    BlockTypes names(memory, m_target.mappings);
    std::vector<std::uint32_t> types(heap.blocks.size());
    std::ranges::transform(heap.blocks, types.begin(), [&](const Block& block) {
        budget.step();
        return names.of(block);
    });

    Census census{.arenas = heap.arenas};
    // Some is kept back for the roots, whose number is not known yet.
    const Bytes roomForEdges = std::min(kLargestGraph, budget.room() / 8 * 7) - std::ssize(heap.blocks) * kCostOfANode;
    const auto graph = roomForEdges > 0
                           ? readBlockGraph(memory, m_target, heap, modules, former, roomForEdges / kCostOfAnEdge)
                           : std::nullopt;
    std::optional<OwnerTable> table;
    if (graph) {
        table.emplace(ownersOf(*graph, heap, memory));
        addChains(*graph, *table, names, types, census);
    } else {
        census.notSeen.emplace_back("The heap has too many pointers to follow in the memory that a census may take, so "
                                    "its blocks have types but no owners.");
    }
    addBlocks(heap.blocks, names, types, table, sampled, budget, census);
    addOtherHeaps(memory, heap, census);
    if (memory.missedPages())
        census.notSeen.emplace_back(
            "A few pages lie far apart in a huge reservation, as a sanitizer's do, and were not "
            "searched for. So no block is called Lost.");
    if (memory.missedSwap())
        census.notSeen.emplace_back(
            "Part of the heap was in swap and was not read, so blocks may be missing or falsely lost.");
    // A heap that was changing too fast would look like a fall in every group.
    return memory.alive() && heap.torn <= heap.used / 10 + kMiB ? std::optional(std::move(census)) : std::nullopt;
}

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    return std::make_unique<Native>(target);
}

} // namespace tidemark::native

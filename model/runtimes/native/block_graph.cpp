#include "model/runtimes/native/block_graph.h"

#include "model/core/text.h"
#include "model/system/proc.h"

#include <algorithm>
#include <bit>

namespace tidemark::native {
namespace {

/// A function may keep this much below its stack pointer.
constexpr Address kRedZone = 128;

constexpr std::size_t kMostFormerPointers = 1 << 20;

/// Our agent knows of blocks that the program has lost.
bool isAgent(const ModuleData& module) {
    return module.name.starts_with("libtidemark-agent");
}

bool isProgram(const ModuleData& module) {
    return !module.installed && !isAgent(module);
}

/// Finds the block that an address lies in. Its size follows the number of blocks, however large they are.
class BlockIndex {
public:
    explicit BlockIndex(const GlibcHeap& heap) : m_blocks(heap.blocks) {
        std::size_t block = 0;
        for (const Mapping& extent : heap.extents) {
            const std::size_t after =
                std::ranges::lower_bound(m_blocks, extent.end, {}, &Block::start) - m_blocks.begin();
            const Address roomOfABlock = (extent.end - extent.start) / (after - std::min(after, block) + 1);
            const auto shift = unsigned(std::bit_width(std::max(kSmallestGranule, roomOfABlock)) - 1);
            m_extents.push_back({extent.start, extent.end, m_firsts.size(), shift});
            for (Address granule = extent.start; granule < extent.end; granule += Address(1) << shift) {
                while (block < m_blocks.size() && m_blocks[block].end() <= granule)
                    ++block;
                m_firsts.push_back(block);
            }
        }
        m_firsts.push_back(m_blocks.size());
    }

    /// 0 if there is none.
    Node nodeAt(Address address) const {
        if (m_extents.empty() || address < m_extents.front().start || address >= m_extents.back().end)
            return 0;
        const auto extent = std::ranges::upper_bound(m_extents, address, {}, &Extent::end);
        if (address < extent->start)
            return 0;
        const std::size_t granule = extent->firstGranule + ((address - extent->start) >> extent->shift);
        const auto block = std::ranges::upper_bound(m_blocks.begin() + m_firsts[granule],
                                                    m_blocks.begin() + m_firsts[granule + 1], address, {}, &Block::end);
        return block != m_blocks.end() && block->start <= address ? block - m_blocks.begin() + 1 : 0;
    }

    /// Whether malloc may have left this address in that node's block: its own are aligned, and are no block's start.
    bool mayBeLeftover(Address address, Node node) const {
        return address % 16 == 0 && address != m_blocks[node - 1].start;
    }

private:
    static constexpr Address kSmallestGranule = 256;
    struct Extent {
        Address start;
        Address end;
        std::size_t firstGranule;
        unsigned shift; ///< Its granules are 2 to this power long.
    };
    const std::vector<Block>& m_blocks;
    std::vector<Extent> m_extents;
    std::vector<std::uint32_t> m_firsts; ///< For each granule, the first block that ends after its start.
};

class RootScanner {
public:
    RootScanner(TargetMemory& memory, const BlockIndex& index) : m_memory(memory), m_index(index) {}

    void scanModules(const std::map<Address, ModuleData>& modules);
    void addFormer(const std::map<Address, ModuleData>& modules, std::span<const FormerPointer> former);
    std::size_t scanThreads(const Target& target);
    void scanRest(const Target& target, const GlibcHeap& heap);
    void addTo(BlockGraph& graph) const;

private:
    void scan(const Mapping& range, BlockGraph::Tier tier, const std::function<std::string(Address)>& nameAt);

    TargetMemory& m_memory;
    const BlockIndex& m_index;
    std::map<std::pair<BlockGraph::Tier, std::string>, std::vector<Node>> m_roots;
    std::vector<Mapping> m_scanned;
};

void RootScanner::scan(const Mapping& range, BlockGraph::Tier tier, const std::function<std::string(Address)>& nameAt) {
    for (Address field = range.start / 8 * 8; (field = m_memory.skipUntouched(field)) < range.end; field += 8) {
        const Address word = m_memory.word(field);
        if (const Node node = m_index.nodeAt(word)) {
            m_memory.budget().take(kCostOfAnEdge);
            const bool leftover = tier == BlockGraph::Stacks && m_index.mayBeLeftover(word, node);
            m_roots[{leftover ? BlockGraph::StackLeftovers : tier, nameAt(field)}].push_back(node);
        }
    }
}

void RootScanner::scanModules(const std::map<Address, ModuleData>& modules) {
    for (const auto& [start, module] : modules) {
        for (const Mapping& range : module.ranges) {
            m_scanned.push_back(range);
            if (isProgram(module))
                m_memory.forget(range.start, range.end - range.start);
            if (!isAgent(module))
                scan(range, module.installed ? BlockGraph::LibraryGlobals : BlockGraph::ProgramGlobals,
                     [&, &owner = module](Address field) { return owner.nameAt(field); });
        }
    }
}

void RootScanner::addFormer(const std::map<Address, ModuleData>& modules, std::span<const FormerPointer> former) {
    for (const auto& [field, value] : former)
        if (const Node node = m_memory.word(field) == value ? 0 : m_index.nodeAt(value))
            m_roots[{BlockGraph::FormerGlobals, std::prev(modules.upper_bound(field))->second.nameAt(field)}].push_back(
                node);
}

/// A thread's local storage lies above its stack. Below the stack pointer are only the leavings of finished calls.
std::size_t RootScanner::scanThreads(const Target& target) {
    const Proc proc;
    const std::vector<ProcEntry> threads = proc.threads(target.pid);
    for (const ProcEntry& thread : threads) {
        m_memory.budget().check();
        const auto call = proc.systemCall(thread.pid);
        const auto stack = std::ranges::find_if(target.mappings, [&](const Mapping& mapping) {
            return call ? mapping.contains(call->stackPointer) : thread.pid == target.pid && mapping.path == "[stack]";
        });
        if (stack == target.mappings.end() || m_index.nodeAt(call ? call->stackPointer : 0))
            continue;
        std::string name = thread.pid == target.pid ? "stack of the main thread"
                                                    : stacksOfThreads(proc.stat(thread.pid).value_or(ProcStat{}).name);
        m_scanned.push_back(*stack);
        scan({call ? std::max(stack->start, call->stackPointer - kRedZone) : stack->start, stack->end},
             BlockGraph::Stacks, [&](Address) { return name; });
        for (const Address argument : call ? call->arguments : decltype(call->arguments){})
            if (const Node node = m_index.nodeAt(argument))
                m_roots[{BlockGraph::Stacks, name}].push_back(node);
    }
    return threads.size();
}

void RootScanner::scanRest(const Target& target, const GlibcHeap& heap) {
    m_scanned.insert(m_scanned.end(), heap.extents.begin(), heap.extents.end());
    m_scanned.push_back({UINT64_MAX, UINT64_MAX});
    std::ranges::sort(m_scanned, {}, &Mapping::start);
    auto known = m_scanned.begin();
    for (const Mapping& mapping : target.mappings) {
        for (Address from = mapping.start; mapping.writable && !mapping.path.starts_with('/') && from < mapping.end;) {
            while (known->end <= from)
                ++known;
            scan({from, std::min(mapping.end, known->start)}, BlockGraph::OtherMemory,
                 [](Address) { return owners::kOtherMemory.name; });
            from = known->end;
        }
    }
}

void RootScanner::addTo(BlockGraph& graph) const {
    for (const auto& [root, targets] : m_roots) {
        const auto& [tier, name] = root;
        const OwnerKind kind = tier == BlockGraph::OtherMemory                                    ? OwnerKind::Untold
                               : tier == BlockGraph::Stacks || tier == BlockGraph::StackLeftovers ? OwnerKind::Local
                                                                                                  : OwnerKind::Global;
        graph.tiers[tier].roots.push_back({Node(graph.edges.ends.size()), {name, kind}});
        graph.edges.targets.insert(graph.edges.targets.end(), targets.begin(), targets.end());
        graph.edges.ends.push_back(graph.edges.targets.size());
    }
}

/// A block's unused bytes may still hold malloc's links to chunks that are long gone, and these now point into the
/// middle of any block. So such a pointer counts only if no surer path leads to that block.
void dropNeedless(const std::vector<bool>& doubtful, BlockGraph& graph, CensusBudget& budget) {
    auto& [ends, targets] = graph.edges;
    std::vector<bool> sure(ends.size());
    std::vector<Node> ahead;
    for (const auto tier :
         {BlockGraph::ProgramGlobals, BlockGraph::Stacks, BlockGraph::FormerGlobals, BlockGraph::StackLeftovers})
        std::ranges::transform(graph.tiers[tier].roots, std::back_inserter(ahead), &Root::node);
    while (!ahead.empty()) {
        const Node node = ahead.back();
        ahead.pop_back();
        for (std::uint32_t edge = ends[node - 1]; edge < ends[node]; ++edge) {
            budget.step();
            if (!doubtful[edge] && !sure[targets[edge]]) {
                sure[targets[edge]] = true;
                ahead.push_back(targets[edge]);
            }
        }
    }
    std::uint32_t kept = 0;
    std::uint32_t edge = 0;
    for (std::uint32_t& end : ends) {
        budget.step();
        for (; edge < end; ++edge)
            if (!doubtful[edge] || !sure[targets[edge]])
                targets[kept++] = targets[edge];
        end = kept;
    }
    targets.resize(kept);
}

} // namespace

std::vector<FormerPointer> pointersInGlobals(TargetMemory& memory, const std::map<Address, ModuleData>& modules) {
    std::vector<FormerPointer> pointers;
    for (const auto& [start, module] : modules)
        for (const Mapping& range : isProgram(module) ? module.ranges : std::vector<Mapping>())
            for (Address field = range.start;
                 (field = memory.skipUntouched(field)) < range.end && pointers.size() < kMostFormerPointers; field += 8)
                if (const Address value = memory.word(field); value != 0 && value >> 47 == 0)
                    pointers.push_back({field, value});
    return pointers;
}

std::optional<BlockGraph> readBlockGraph(TargetMemory& memory, const Target& target, const GlibcHeap& heap,
                                         const std::map<Address, ModuleData>& modules,
                                         std::span<const FormerPointer> former, std::size_t mostEdges) {
    const BlockIndex index(heap);
    BlockGraph graph;
    std::vector<Node>& targets = graph.edges.targets;
    std::vector<bool> doubtful;
    graph.edges.ends.reserve(heap.blocks.size() + 1024);
    for (const Block& block : heap.blocks) {
        const Node self = graph.edges.ends.size();
        for (Address field = block.start;
             (field = memory.skipUntouched(field)) <= block.end() && targets.size() <= mostEdges; field += 8) {
            const Address word = memory.word(field);
            if (const Node node = index.nodeAt(word); node != 0 && node != self) {
                targets.push_back(node);
                doubtful.push_back(index.mayBeLeftover(word, node));
            }
        }
        graph.edges.ends.push_back(targets.size());
        if (targets.size() > mostEdges)
            return {};
    }
    memory.budget().take(std::ssize(targets) * kCostOfAnEdge);
    RootScanner roots(memory, index);
    roots.scanModules(modules);
    roots.addFormer(modules, former);
    graph.threads = roots.scanThreads(target);
    roots.scanRest(target, heap);
    roots.addTo(graph);
    doubtful.resize(targets.size());
    dropNeedless(doubtful, graph, memory.budget());
    return graph;
}

} // namespace tidemark::native

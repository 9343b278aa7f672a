#include "model/runtimes/native/block_graph.h"

#include "model/runtimes/native/links.h"
#include "model/runtimes/native/odd_pointers.h"

namespace tidemark::native {
namespace {

/// A larger block whose size has changed is an array that has grown, and still has its pointers.
constexpr std::uint64_t kSmallestArray = 16 * kKiB;

/// For a block whose only pointer is in its last word. Half of all blocks were asked for without that word, so a buffer
/// may have anything there. A list's node has a pointer to its like.
bool mayHaveSlack(const Block& block, const Block& target) {
    constexpr std::uint64_t kSmallestBuffer = 128;
    return block.size >= kSmallestBuffer && block.size != target.size;
}

/// A list whose links lie inside its items points from a field to about the same place in the next.
bool isInnerLink(const Block& block, Address field, const Block& target, Address pointer) {
    return block.size == target.size && (field - block.start) - (pointer - target.start) <= 8;
}

/// Its pages may be read again long after the walk, and it may have been freed and divided since.
bool isAsWalked(TargetMemory& memory, const Block& block) {
    return (memory.word(block.start - 8) & ~Address(7)) == block.size;
}

void trustWhatPointsBack(const Edges& edges, std::vector<bool>& doubtful, CensusBudget& budget) {
    for (Node source = 1; source < edges.ends.size(); ++source) {
        for (std::uint32_t edge = edges.ends[source - 1]; edge < edges.ends[source]; ++edge) {
            budget.step();
            if (doubtful[edge] && pointsBack(edges, edges.targets[edge], source))
                doubtful[edge] = false;
        }
    }
}

/// The nodes that the roots before a tier reach, by edges that are not `doubtful`.
std::vector<bool> surelyReached(const BlockGraph& graph, NativeRoot::Tier before, const std::vector<bool>& doubtful,
                                CensusBudget& budget) {
    const auto& [ends, targets] = graph.edges;
    std::vector<bool> sure(ends.size());
    sure[0] = true;
    std::vector<Node> ahead;
    const auto reach = [&](Node node) {
        if (!sure[node])
            ahead.push_back(node);
        sure[node] = true;
    };
    for (const NativeRoot& root : graph.roots)
        if (root.tier < before)
            std::ranges::for_each(root.targets, reach);
    while (!ahead.empty()) {
        const Node node = ahead.back();
        ahead.pop_back();
        for (std::uint32_t edge = ends[node - 1]; edge < ends[node]; ++edge) {
            budget.step();
            if (!doubtful[edge])
                reach(targets[edge]);
        }
    }
    return sure;
}

/// An odd pointer may also be the one that leads to a whole list, which a stack only happens to point into. So it takes
/// a variable's path to overrule it.
void cutOdd(const std::vector<bool>& odd, const std::vector<bool>& doubtful, BlockGraph& graph, CensusBudget& budget) {
    std::vector<bool> either = doubtful;
    for (std::size_t edge = 0; edge < odd.size(); ++edge)
        either[edge] = odd[edge] || doubtful[edge];
    const std::vector<bool> sure = surelyReached(graph, NativeRoot::Structures, either, budget);
    for (std::size_t edge = 0; edge < odd.size(); ++edge) {
        if (Node& target = graph.edges.targets[edge]; odd[edge] && sure[target])
            target = 0;
    }
}

/// A block's unused bytes still hold what was there before: malloc's links, and the pointers of an earlier block. So a
/// pointer that may be one of those counts only if no surer path leads to its target.
void dropNeedless(const std::vector<bool>& doubtful, BlockGraph& graph, CensusBudget& budget) {
    const std::vector<bool> sure = surelyReached(graph, NativeRoot::LibraryGlobals, doubtful, budget);
    auto& [ends, targets] = graph.edges;
    std::uint32_t kept = 0;
    std::uint32_t edge = 0;
    for (std::uint32_t& end : ends) {
        budget.step();
        for (; edge < end; ++edge)
            if (targets[edge] != 0 && (!doubtful[edge] || !sure[targets[edge]]))
                targets[kept++] = targets[edge];
        end = kept;
    }
    targets.resize(kept);
}

} // namespace

std::optional<BlockGraph> readBlockGraph(TargetMemory& memory, const Target& target, const GlibcHeap& heap,
                                         const std::map<Address, ModuleData>& modules, const RootSources& sources,
                                         std::size_t mostEdges) {
    constexpr std::size_t kUsualRoots = 4096;
    const BlockIndex index(heap);
    BlockGraph graph;
    std::vector<Node>& targets = graph.edges.targets;
    std::vector<bool> doubtful;
    graph.edges.ends.reserve(heap.blocks.size() + kUsualRoots);
    targets.reserve(std::min(mostEdges, 2 * heap.blocks.size()) + kUsualRoots);
    SpareRoom spare(memory, index);
    OddPointers odd(heap.blocks.size());
    auto named = sources.fields.begin();
    for (const Block& block : heap.blocks) {
        const Node self = graph.edges.ends.size();
        Address unused = 0;
        while (named != sources.fields.end() && named->place.end <= block.start)
            ++named;
        const bool hasNames = named != sources.fields.end() && named->place.start <= block.end();
        const bool isSmall = block.size < kSmallestArray;
        const Address last = !isSmall || isAsWalked(memory, block) ? block.end() : 0;
        for (Address field = block.start; (field = memory.skipUntouched(field)) <= last && targets.size() <= mostEdges;
             field += 8) {
            const Address word = memory.word(field);
            const Node node = index.nodeAt(word);
            if (word == field + 16 &&
                memory.word(field + 8) < 8) // A short string, which lies in the word after its length.
                unused = field + 24;
            if (node == 0 || node == self || (hasNames && sources.fieldAt(field)))
                continue;
            targets.push_back(node);
            const bool isSlack = field == block.end() && targets.size() == graph.edges.ends.back() + 1 &&
                                 mayHaveSlack(block, index.blockOf(node));
            const bool isLeftover =
                index.mayBeLeftover(memory, field, node) && !isInnerLink(block, field, index.blockOf(node), word);
            doubtful.push_back(field == unused || isSlack || isLeftover);
            if (idioms::isLongString(memory, field, index.blockOf(node)))
                unused = field + 24;
            spare.note(field, node);
            odd.note(block, field, index.blockOf(node), node);
        }
        graph.edges.ends.push_back(targets.size());
        if (targets.size() > mostEdges)
            return {};
    }
    memory.budget().take(std::ssize(targets) * kCostOfAnEdge);
    graph.roots = readRoots(memory, target, heap, index, modules, sources, spare);
    trustWhatPointsBack(graph.edges, doubtful, memory.budget());
    spare.doubt(graph.edges, doubtful);
    const std::vector<bool> isOdd = std::move(odd).among(graph.edges, memory.budget());
    graph.changing = dropTornLinks(graph.edges, index, memory, memory.budget());
    cutOdd(isOdd, doubtful, graph, memory.budget());
    dropNeedless(doubtful, graph, memory.budget());
    return graph;
}

void addRoots(std::vector<NativeRoot> roots, ObjectGraph& graph) {
    graph.tiers.resize(NativeRoot::kTiers);
    // To say which stacks share something, or which pointers have moved, helps nobody.
    for (const auto tier :
         {NativeRoot::Stacks, NativeRoot::StackLeftovers, NativeRoot::FormerGlobals, NativeRoot::OtherMemory})
        graph.tiers[tier].namesSharers = false;
    for (NativeRoot& root : roots) {
        if (!root.variable.empty())
            root.owner.parent = graph.names.idOf(
                Owner{root.variable, root.tier == NativeRoot::Locals ? OwnerKind::Local : OwnerKind::Global});
        // Locals come and go, and each small one would be a group that is mostly empty.
        const bool isLocal = root.variable.empty() && root.owner.kind == OwnerKind::Local;
        const OwnerId whenSmall =
            isLocal ? graph.names.idOf(Owner{"Small locals", OwnerKind::Untold}) : root.owner.parent;
        graph.tiers[root.tier].roots.push_back({graph.add(0, TypeId::Unknown), root.owner, whenSmall});
        graph.edges.targets.insert(graph.edges.targets.end(), root.targets.begin(), root.targets.end());
        graph.edges.ends.push_back(graph.edges.targets.size());
    }
}

} // namespace tidemark::native

#include "model/runtimes/native/links.h"

#include <utility>

namespace tidemark::native {
namespace {

constexpr std::size_t kLinksOfANode = 8;
constexpr std::uint64_t kLargestNode = 4096;
/// Links often lead both ways if one in this many does.
constexpr std::size_t kLinksForOneBothWays = 8;
constexpr std::size_t kMostReadAgain = 50'000;

/// In rising order.
std::vector<Node> endsOfOneWayLinks(const Edges& edges, const BlockIndex& index, CensusBudget& budget) {
    struct Links {
        std::size_t all = 0;
        std::size_t bothWays = 0;
    };
    std::vector<Links> bySize(kLargestNode / 16 + 1);
    std::vector<bool> isEnd(edges.ends.size());
    for (Node source = 1; source < edges.ends.size(); ++source) {
        const std::uint64_t size = index.blockOf(source).size;
        for (const Node target : size <= kLargestNode ? edges.from(source) : std::span<const Node>()) {
            budget.step();
            if (target == 0 || index.blockOf(target).size != size)
                continue;
            ++bySize[size / 16].all;
            if (pointsBack(edges, target, source))
                ++bySize[size / 16].bothWays;
            else
                isEnd[source] = isEnd[target] = true;
        }
    }
    std::vector<Node> ends;
    for (Node node = 1; node < isEnd.size() && ends.size() < kMostReadAgain; ++node) {
        if (!isEnd[node])
            continue;
        if (const auto [all, bothWays] = bySize[index.blockOf(node).size / 16]; bothWays * kLinksForOneBothWays >= all)
            ends.push_back(node);
    }
    return ends;
}

} // namespace

bool pointsBack(const Edges& edges, Node target, Node source) {
    const std::span<const Node> links = edges.from(target);
    return std::ranges::count(links.first(std::min(links.size(), kLinksOfANode)), source) > 0;
}

std::vector<Node> dropTornLinks(Edges& edges, const BlockIndex& index, const TargetMemory& memory,
                                CensusBudget& budget) {
    const std::vector<Node> ends = endsOfOneWayLinks(edges, index, budget);
    if (ends.empty())
        return {};
    TargetMemory afresh(memory.image(), budget, TargetMemory::kSmallestCopy);
    std::vector<Node> now;
    std::vector<Node> inUse;
    for (const Node node : ends) {
        now.clear();
        const Block& block = index.blockOf(node);
        for (Address field = block.start; field <= block.end(); field += 8) {
            budget.step();
            if (const Node target = index.nodeAt(afresh.word(field)))
                now.push_back(target);
        }
        for (std::uint32_t edge = edges.ends[node - 1]; edge < edges.ends[node]; ++edge)
            if (std::ranges::count(now, edges.targets[edge]) == 0)
                inUse.insert(inUse.end(), {node, std::exchange(edges.targets[edge], 0)});
    }
    return inUse;
}

} // namespace tidemark::native

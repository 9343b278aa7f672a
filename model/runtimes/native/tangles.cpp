#include "model/runtimes/native/tangles.h"

#include "model/runtimes/native/flood.h"

#include <numeric>

namespace tidemark::native {
namespace {

/// A tangle is found by its hub, which its members point back to, as children do to their parent. The nodes of a list
/// or a map lead to each other too, but have no hub.
constexpr std::uint32_t kFewestSpokes = 32;
/// Each costs a pass over the graph.
constexpr std::size_t kMostHubs = 4;

/// Those that are pointed to most, first.
std::vector<Node> hubsOf(const Edges& edges, const std::function<bool(Node)>& qualifies, CensusBudget& budget) {
    std::vector<std::uint32_t> spokes(edges.ends.size());
    for (const Node target : edges.targets) {
        budget.step();
        ++spokes[target];
    }
    std::vector<Node> hubs;
    for (Node node = 1; node < spokes.size(); ++node)
        if (spokes[node] >= kFewestSpokes && !edges.from(node).empty() && qualifies(node))
            hubs.push_back(node);
    std::ranges::stable_sort(hubs, std::greater(), [&](Node node) { return spokes[node]; });
    hubs.resize(std::min(hubs.size(), kMostHubs));
    return hubs;
}

/// The edges that leave these nodes, turned round.
Edges reversed(const Edges& edges, std::span<const Node> nodes, CensusBudget& budget) {
    Edges back{.ends = std::vector<std::uint32_t>(edges.ends.size())};
    for (const Node node : nodes)
        for (const Node target : edges.from(node))
            back.ends[target] += target == 0 ? 0 : 1;
    back.targets.resize(std::reduce(back.ends.begin(), back.ends.end()));
    std::exclusive_scan(back.ends.begin(), back.ends.end(), back.ends.begin(), 0U);
    for (const Node node : nodes) {
        budget.step();
        for (const Node target : edges.from(node))
            if (target != 0)
                back.targets[back.ends[target]++] = node;
    }
    return back;
}

bool namesIt(const NativeRoot& root, Node hub) {
    return !root.isPlace && root.tier <= NativeRoot::LocalPointers && std::ranges::count(root.targets, hub) > 0;
}

void detach(Node hub, bool ofALibrary, Edges& edges, std::vector<NativeRoot>& roots, CensusBudget& budget) {
    Flood below(edges, budget);
    const Edges back = reversed(edges, below.from(hub), budget);
    if (back.from(hub).size() < kFewestSpokes)
        return;
    Flood members(back, budget);
    members.from(hub);
    // What holds the hub itself from outside is its owner, unless a library keeps it anyway.
    for (Node node = 1; node < edges.ends.size() && !ofALibrary; ++node) {
        budget.step();
        if (!members.has(node) && std::ranges::count(edges.from(node), hub) > 0)
            return;
    }
    for (Node node = 1; node < edges.ends.size(); ++node) {
        budget.step();
        for (std::uint32_t edge = edges.ends[node - 1]; edge < edges.ends[node] && !members.has(node); ++edge)
            if (members.has(edges.targets[edge]))
                edges.targets[edge] = 0;
    }
    for (NativeRoot& root : roots)
        std::erase_if(root.targets, [&](Node target) { return members.has(target); });
    roots.push_back({.tier = NativeRoot::Structures, .owner = owners::kShared, .isPlace = true, .targets = {hub}});
}

} // namespace

void detachTangles(ObjectGraph& graph, std::vector<NativeRoot>& roots, CensusBudget& budget) {
    std::vector<std::pair<Node, bool>> hubs;
    {
        std::optional<Flood> ofProgram;
        std::optional<Flood> ofLibraries;
        const auto qualifies = [&](Node node) {
            if (!ofProgram) { // Most heaps have no hub.
                ofProgram.emplace(graph.edges, budget);
                ofLibraries.emplace(graph.edges, budget);
                for (const NativeRoot& root : roots)
                    if (root.tier <= NativeRoot::LibraryGlobals)
                        (root.tier == NativeRoot::LibraryGlobals ? ofLibraries : ofProgram)->from(root.targets);
            }
            const bool isObject = graph.types[std::size_t(graph.type(node)) - 1].kind == TypeKind::Class;
            return ofProgram->has(node) && (isObject || ofLibraries->has(node));
        };
        for (const Node hub : hubsOf(graph.edges, qualifies, budget))
            hubs.emplace_back(hub, ofLibraries->has(hub));
    }
    for (const auto& [hub, ofALibrary] : hubs)
        if (std::ranges::none_of(roots, [node = hub](const NativeRoot& root) { return namesIt(root, node); }))
            detach(hub, ofALibrary, graph.edges, roots, budget);
}

} // namespace tidemark::native

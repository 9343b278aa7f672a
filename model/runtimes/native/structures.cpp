#include "model/runtimes/native/structures.h"

#include "model/runtimes/graph/owner_pass.h"
#include "model/runtimes/native/flood.h"

namespace tidemark::native {
namespace {

/// A class or a line names a structure if it has this part of the bytes, and below the other it is slight.
constexpr Bytes kPartToName = 4;
constexpr Bytes kPartToKeep = 20;
/// A larger head is a table, which whichever line happens to fill it will allocate again.
constexpr Bytes kLargestLastingHead = 4 * kKiB;
constexpr std::size_t kMostNamesKept = 4096;

template <typename Key>
std::vector<std::pair<Key, Bytes>> heaviestFirst(const std::map<Key, Bytes>& sizes) {
    std::vector<std::pair<Key, Bytes>> ranked(sizes.begin(), sizes.end());
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<Key, Bytes>::second);
    return ranked;
}

} // namespace

std::vector<StructureNames::Candidate> StructureNames::candidatesFor(const ObjectGraph& graph,
                                                                     std::span<const Node> nodes, Bytes size) const {
    const auto typeOf = [&](TypeId id) -> const ObjectType& { return graph.types[std::size_t(id) - 1]; };
    const Node head = nodes.front();
    std::map<TypeId, Bytes> classes;
    std::map<FrameId, Bytes> lines;
    std::optional<FrameId> lineOfHead;
    for (const Node node : nodes) {
        if (typeOf(graph.type(node)).kind == TypeKind::Class)
            classes[graph.type(node)] += graph.size(node);
        const auto sample = std::ranges::lower_bound(graph.samples, node, {}, &std::pair<Node, SampledBlock>::first);
        if (sample == graph.samples.end() || sample->first != node)
            continue;
        lines[sample->second.line] += sample->second.amount.bytes;
        if (node == head && graph.size(head) <= kLargestLastingHead)
            lineOfHead = sample->second.line;
    }
    std::vector<Candidate> candidates;
    const auto addLine = [&](FrameId line, bool isTelling, bool isSlight) {
        if (const std::string label = m_labelOfLine(line); !label.empty())
            candidates.push_back({"structure made by " + label, isTelling, isSlight});
    };
    if (const auto own = classes.find(graph.type(head)); own != classes.end())
        candidates.push_back({"structure under " + typeOf(own->first).name, own->second == graph.size(head)});
    for (const auto& [type, bytes] : heaviestFirst(classes))
        candidates.push_back({"structure of " + typeOf(type).name + " objects", bytes >= size / kPartToName,
                              bytes < size / kPartToKeep});
    if (lineOfHead)
        addLine(*lineOfHead, true, false);
    // Not held against the whole size: after an attach, the old blocks have no samples.
    const auto ranked = heaviestFirst(lines);
    for (const auto& [line, bytes] : ranked)
        addLine(line, line == ranked.front().first, bytes < ranked.front().second / kPartToKeep);
    return candidates;
}

std::string StructureNames::nameOf(const ObjectGraph& graph, std::span<const Node> nodes,
                                   const std::string& suffix) const {
    Bytes size = 0;
    for (const Node node : nodes)
        size += graph.size(node);
    if (size < kSmallestOwner)
        return {};
    const std::vector<Candidate> candidates = candidatesFor(graph, nodes, size);
    const auto before = m_ofHeads.find(graph.address(nodes.front()));
    auto chosen = std::ranges::find_if(candidates, [&](const auto& each) {
        return before != m_ofHeads.end() && before->second == each.name + suffix;
    });
    if (chosen == candidates.end())
        chosen = std::ranges::find_if(
            candidates, [&](const auto& each) { return !each.isSlight && m_used.contains(each.name + suffix); });
    if (chosen == candidates.end())
        chosen = std::ranges::find_if(candidates, &Candidate::isTelling);
    return chosen == candidates.end() ? "" : chosen->name + suffix;
}

void StructureNames::name(const ObjectGraph& graph, std::vector<NativeRoot>& roots, CensusBudget& budget) {
    std::ranges::stable_sort(roots, {}, [](const NativeRoot& root) { return std::pair(root.tier, root.isPlace); });
    Flood flood(graph.edges, budget);
    std::map<std::pair<NativeRoot::Tier, std::string>, NativeRoot> named;
    for (NativeRoot& root : roots) {
        const bool isStatic = root.owner.kind == OwnerKind::Global;
        if (!root.isPlace || root.tier == NativeRoot::FormerGlobals) {
            flood.from(root.targets);
            continue;
        }
        const NativeRoot::Tier tier = root.tier == NativeRoot::Stacks ? NativeRoot::Structures : root.tier;
        const std::string suffix = isStatic ? " in " + root.owner.name : "";
        std::vector<Node> rest;
        for (const Node target : root.targets) {
            if (flood.has(target)) // It would only share what has a better name.
                continue;
            const std::string name = nameOf(graph, flood.from(target), suffix);
            if (name.empty())
                rest.push_back(target);
            else
                named
                    .try_emplace({tier, name},
                                 NativeRoot{tier, {name, isStatic ? OwnerKind::Global : OwnerKind::Local}})
                    .first->second.targets.push_back(target);
        }
        root.targets = std::move(rest);
    }
    if (m_used.size() > kMostNamesKept)
        m_used.clear();
    m_ofHeads.clear();
    for (auto& [key, root] : named) {
        for (const Node head : root.targets)
            m_ofHeads[graph.address(head)] = root.owner.name;
        m_used.insert(root.owner.name);
        roots.push_back(std::move(root));
    }
}

} // namespace tidemark::native

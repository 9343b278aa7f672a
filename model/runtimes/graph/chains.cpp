#include "model/runtimes/graph/ownership.h"

#include <algorithm>

namespace tidemark {
namespace {

constexpr std::size_t kMostLinks = 6;
/// A linked list goes on for ever, with nothing new to say.
constexpr std::size_t kMostSteps = 64;

/// For each node, the one of the same owner that it dominates and that retains the most.
std::vector<Node> heaviestOf(const Ownership& ownership) {
    std::vector<Node> heaviest = largeArray<Node>(ownership.owners.size());
    for (const Node node : ownership.dominators.order) {
        ownership.budget.step();
        const Node parent = ownership.dominators.parent[node];
        if (Node& best = heaviest[parent]; ownership.owners[node] == ownership.owners[parent] &&
                                           (best == 0 || ownership.retained[node] > ownership.retained[best]))
            best = node;
    }
    return heaviest;
}

/// Of a container's many items, the heaviest is the likeliest to have a stale pointer. This is the middle one of the
/// type that retains the most. There is none where the bulk is in objects that it reaches in several ways.
Node typicalItemOf(const Ownership& ownership, Node container, Node heaviest) {
    constexpr Bytes kPartOfAnItem = 8;
    constexpr Bytes kPartOfTheBulk = 20;
    constexpr std::size_t kMostLookedAt = 1000;
    const std::vector<Bytes>& retained = ownership.retained;
    if (heaviest == 0 || retained[heaviest] > retained[container] / kPartOfAnItem)
        return heaviest;
    const std::span<const Node> held = ownership.graph.edges.from(container);
    std::map<TypeId, std::pair<Bytes, std::vector<Node>>> byType;
    const std::size_t stride = held.size() / kMostLookedAt + 1;
    for (std::size_t i = 0; i < held.size(); i += stride) {
        if (const Node item = held[i];
            ownership.dominators.parent[item] == container && ownership.owners[item] == ownership.owners[container]) {
            auto& [bytes, items] = byType[ownership.graph.type(item)];
            bytes += retained[item];
            items.push_back(item);
        }
    }
    if (byType.empty())
        return heaviest;
    auto& [bytes, items] =
        std::ranges::max_element(byType, {}, [](const auto& each) { return each.second.first; })->second;
    if (bytes * Bytes(stride) < (retained[container] - ownership.graph.size(container)) / kPartOfTheBulk)
        return 0;
    std::ranges::sort(items, {}, [&](Node item) { return retained[item]; });
    return items[items.size() / 2];
}

} // namespace

std::vector<Chain> chainsOf(const Ownership& ownership, Speller& speller, const std::map<OwnerId, Node>& heads) {
    const ObjectGraph& graph = ownership.graph;
    const std::vector<Node> heaviest = heaviestOf(ownership);
    std::vector<Chain> chains;
    for (const auto& [owner, head] : heads) {
        std::vector<std::string> links;
        std::size_t steps = 0;
        for (Node node = head; node != 0 && links.size() < kMostLinks && ++steps < kMostSteps;) {
            Node next = typicalItemOf(ownership, node, heaviest[node]);
            std::string field = next == 0 ? "" : speller.fieldOf(node, next);
            // An object may keep its fields in a table apart.
            if (const Node beyond = next == 0 ? 0 : heaviest[next]; field.empty() && beyond != 0) {
                field = speller.fieldOf(node, beyond);
                next = field.empty() ? next : beyond;
            }
            const TypeId id = graph.type(node);
            const ObjectType* type = id == TypeId::Unknown ? nullptr : &graph.types[std::size_t(id) - 1];
            // The owner's name stands for its own object, and a block without a class says something only at the end.
            const bool tells = !field.empty() || (node != head && type && (type->kind == TypeKind::Class || next == 0));
            if (type && tells && std::ranges::count(links, type->name + field) == 0)
                links.push_back(type->name + field);
            node = next;
        }
        if (!links.empty())
            chains.push_back({owner, std::move(links)});
    }
    return chains;
}

} // namespace tidemark

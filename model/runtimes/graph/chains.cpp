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

} // namespace

std::vector<Chain> chainsOf(const Ownership& ownership, Speller& speller, const std::map<OwnerId, Node>& heads) {
    const ObjectGraph& graph = ownership.graph;
    const std::vector<Node> heaviest = heaviestOf(ownership);
    std::vector<Chain> chains;
    for (const auto& [owner, head] : heads) {
        std::vector<std::string> links;
        std::size_t steps = 0;
        for (Node node = head; node != 0 && links.size() < kMostLinks && ++steps < kMostSteps;) {
            Node next = heaviest[node];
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

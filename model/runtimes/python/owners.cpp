#include "model/runtimes/python/owners.h"

#include "model/core/objects.h"
#include "model/runtimes/owner_table.h"
#include "model/runtimes/python/paths.h"
#include "model/runtimes/python/roots.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <numeric>

namespace tidemark::python {
namespace {

constexpr int kLongestPath = 8;
constexpr Bytes kLargeOwner = 256 * kKiB;

class OwnerFinder {
public:
    OwnerFinder(Objects& objects, const ObjectGraph& graph, Roots roots)
        : m_objects(objects), m_graph(graph), m_roots(std::move(roots)),
          m_table(dominatorsOf(graph.edges, m_roots.tiers, objects.memory().budget(),
                               m_roots.tiers[Roots::StandardGlobals]),
                  graph.sizes, objects.memory().budget()) {}
    Ownership find();

private:
    const Type& typeOf(Node node) const { return m_objects.types()[m_graph.types[node]]; }
    void nameAttributes(Node node, const std::string& path, int depth);
    void nameAliased(Node node, const Root& root);
    void nameRoots();
    void sortUnowned();

    Objects& m_objects;
    const ObjectGraph& m_graph;
    Roots m_roots;
    OwnerTable m_table;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> m_folded; ///< A small owner, and the one that takes it.
    Containers m_containers;
    std::map<std::string, std::string> m_originals;
};

void OwnerFinder::nameAttributes(Node node, const std::string& path, int depth) {
    m_table.owners[node] = m_table.indexOf(path);
    if (m_table.retained[node] < kSmallestOwner)
        return;
    addContainers(m_objects, {m_graph, m_table.dominators.parent, m_table.retained}, node, path, m_containers);
    const Address object = m_graph.addresses[node];
    const Node dict = nodeAt(m_objects, m_objects.dictOf(object, typeOf(node)));
    std::vector<Attribute> attributes = m_objects.attributesOf(object, typeOf(node));
    std::ranges::sort(attributes, {}, &Attribute::name);
    for (const auto& [name, value] : attributes) {
        const Node held = nodeAt(m_objects, value);
        const Node holder = m_table.dominators.parent[held];
        // A linked list is one owner, not a name for each link.
        if (held != 0 && holder != 0 && (holder == node || holder == dict) &&
            m_table.retained[held] >= kSmallestOwner && m_table.owners[held] == OwnerTable::kUnnamed &&
            depth < kLongestPath && !path.ends_with("." + name))
            nameAttributes(held, pathToAttribute(path, name), depth + 1);
    }
}

void OwnerFinder::nameAliased(Node node, const Root& root) {
    const std::string path = fmt::format("{}: {}", objects::owner::kShared, fmt::join(root.names, " = "));
    if (!root.standard && m_table.retained[node] >= kLargeOwner && root.original != root.names.back())
        m_originals[path] = root.original;
    nameAttributes(node, path, 0);
}

void OwnerFinder::nameRoots() {
    for (const Node local : m_table.dominators.borrowed)
        m_roots.named.erase(local);
    // The same local in many tasks is one owner.
    std::unordered_map<std::string, Bytes> locals;
    for (const auto& [node, root] : m_roots.named)
        if (root.rank >= Root::Local)
            locals[root.names.front()] += m_table.retained[node];
    for (const auto& [name, bytes] : locals)
        if (const std::string function = objects::functionOfLocal(name);
            bytes >= kSmallestOwner && m_roots.calls[function] > 1)
            m_containers.lengths[function] = m_roots.calls[function];
    for (auto& [node, root] : m_roots.named) {
        std::ranges::sort(root.names);
        root.names.erase(std::ranges::unique(root.names).begin(), root.names.end());
        root.names.resize(std::min(root.names.size(), kMostSharers));
        const bool small =
            (root.rank >= Root::Local ? locals[root.names.front()] : m_table.retained[node]) < kSmallestOwner;
        // A small list may share a great deal, so it keeps its name until the sharers are known.
        if (small && !root.standard && root.rank != Root::Definition && !m_table.indexes.contains(root.names.front()))
            m_folded.push_back({m_table.indexOf(root.names.front()), m_table.indexOf(root.holder)});
        if (small)
            m_table.owners[node] =
                m_table.indexOf(root.standard || root.rank == Root::Definition ? root.holder : root.names.front());
        else if (root.names.size() == 1)
            nameAttributes(node, root.names.front(), 0);
        else
            nameAliased(node, root);
    }
}

/// As the collector would: an object with more references than the graph shows is held from outside it, and one with
/// fewer was changing as it was read.
void OwnerFinder::sortUnowned() {
    const Edges& edges = m_graph.edges;
    const auto unowned = [&](Node node) { return node != 0 && m_table.owners[node] == OwnerTable::kUnnamed; };
    std::unordered_map<Node, std::int64_t> unexplained;
    for (Node node = 1; node < m_graph.sizes.size(); ++node) {
        if (!unowned(node))
            continue;
        m_table.budget.step();
        unexplained[node] += std::uint32_t(m_objects.memory().word(m_graph.addresses[node]));
        for (const Node target : edges.from(node))
            if (unowned(target))
                --unexplained[target];
    }
    std::vector<Node> held;
    for (const auto& [node, references] : unexplained)
        if (references > 0)
            held.push_back(node);
    while (!held.empty()) {
        m_table.budget.step();
        const Node node = held.back();
        held.pop_back();
        if (unexplained.erase(node) == 0)
            continue;
        m_containers.bytes[objects::owner::kHeldByC] += m_graph.sizes[node];
        std::ranges::copy_if(edges.from(node), std::back_inserter(held), unowned);
    }
    for (const auto& [node, references] : unexplained)
        m_containers.bytes[objects::owner::kGarbage] += references == 0 ? m_graph.sizes[node] : 0;
}

Ownership OwnerFinder::find() {
    nameRoots();
    m_table.nameSharers(m_graph.edges, Roots::ProgramGlobals);
    m_table.nameSharers(m_graph.edges, Roots::ProgramLocals);
    m_table.inherit();
    sortUnowned();

    const std::uint32_t unowned = m_table.indexOf(objects::owner::kUnowned);
    std::vector<std::uint32_t> final(m_table.names.size());
    std::iota(final.begin(), final.end(), 0);
    for (const auto& [small, holder] : m_folded)
        final[small] = holder;
    for (std::uint32_t& owner : m_table.owners)
        owner = owner == OwnerTable::kUnnamed ? unowned : final[owner];
    return {std::move(m_table.names), std::move(m_table.owners), std::move(m_roots.fullCaches), std::move(m_containers),
            std::move(m_originals)};
}

} // namespace

Ownership ownersOf(Objects& objects, const ObjectGraph& graph, const RuntimeState& runtime) {
    return OwnerFinder(objects, graph, rootsOf(objects, graph, runtime)).find();
}

} // namespace tidemark::python

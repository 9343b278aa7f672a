#include "model/python/owners.h"

#include "model/core/python_groups.h"
#include "model/python/roots.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <numeric>
#include <set>

namespace tidemark::python {
namespace {

/// What retains less than this stays part of its holder.
constexpr Bytes kSmallestOwner = 32 * kKiB;
constexpr int kLongestPath = 8;
/// How many names a shared owner may list.
constexpr std::size_t kMostSharers = 3;

/// Numbers the sets of owners that share an object. Set 0 is empty, and set 1 is any that is too large to list.
class SharerSets {
public:
    std::uint32_t with(std::uint32_t set, std::uint32_t owner) {
        const auto [step, isNew] = m_steps.emplace(std::uint64_t(set + 1) << 32 | owner);
        if (!isNew)
            return step;
        std::set<std::uint32_t> larger = sets[set];
        larger.insert(owner);
        if (set == 1 || larger.size() > kMostSharers)
            return step = 1;
        const auto [number, isNewSet] = m_numbers.try_emplace(larger, sets.size());
        if (isNewSet)
            sets.push_back(larger);
        return step = number->second;
    }

    std::vector<std::set<std::uint32_t>> sets{2};

private:
    AddressMap<std::uint32_t> m_steps;
    std::map<std::set<std::uint32_t>, std::uint32_t> m_numbers;
};

class OwnerFinder {
public:
    OwnerFinder(Objects& objects, const ObjectGraph& graph) : m_objects(objects), m_graph(graph) {}

    Ownership find(Roots roots);

private:
    static constexpr std::uint32_t kUnnamed = UINT32_MAX;
    /// For a while, a shared object has this and the number of its set of sharers in place of an owner.
    static constexpr std::uint32_t kUndecided = 1U << 31;

    const Type& typeOf(Node node) const { return m_objects.types()[m_graph.types[node]]; }
    std::uint32_t indexOf(const std::string& name);
    void nameAttributes(Node node, const std::string& path, int depth);
    void nameRoots(Roots& roots);
    void nameSharers(std::span<const Node> tier);

    Objects& m_objects;
    const ObjectGraph& m_graph;
    Dominators m_dominators;
    std::vector<Bytes> m_retained;
    std::unordered_map<std::string, std::uint32_t> m_indexes;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> m_folded; ///< A small owner, and the one that takes it.
    Ownership m_result;
};

std::uint32_t OwnerFinder::indexOf(const std::string& name) {
    const auto [entry, isNew] = m_indexes.try_emplace(name, m_result.names.size());
    if (isNew)
        m_result.names.push_back(name);
    return entry->second;
}

void OwnerFinder::nameAttributes(Node node, const std::string& path, int depth) {
    m_result.owners[node] = indexOf(path);
    if (m_retained[node] < kSmallestOwner)
        return;
    const Address object = m_graph.addresses[node];
    const Node dict = nodeAt(m_objects, m_objects.dictOf(object, typeOf(node)));
    std::vector<Attribute> attributes = m_objects.attributesOf(object, typeOf(node));
    std::ranges::sort(attributes, {}, &Attribute::name);
    for (const auto& [name, value] : attributes) {
        const Node held = nodeAt(m_objects, value);
        const Node holder = m_dominators.parent[held];
        // A linked list is one owner, not a name for each link.
        if (held != 0 && holder != 0 && (holder == node || holder == dict) && m_retained[held] >= kSmallestOwner &&
            m_result.owners[held] == kUnnamed && depth < kLongestPath && !path.ends_with("." + name))
            nameAttributes(held, fmt::format("{}.{}", path, name), depth + 1);
    }
}

void OwnerFinder::nameRoots(Roots& roots) {
    for (const Node local : m_dominators.borrowed)
        roots.named.erase(local);
    // The same local in many tasks is one owner.
    std::unordered_map<std::string, Bytes> locals;
    for (const auto& [node, root] : roots.named)
        if (root.rank >= Root::Local)
            locals[root.names.front()] += m_retained[node];
    for (auto& [node, root] : roots.named) {
        std::ranges::sort(root.names);
        root.names.erase(std::ranges::unique(root.names).begin(), root.names.end());
        root.names.resize(std::min(root.names.size(), kMostSharers));
        const bool small = (root.rank >= Root::Local ? locals[root.names.front()] : m_retained[node]) < kSmallestOwner;
        // A small list may share a great deal, so it keeps its name until the sharers are known.
        if (small && !root.standard && root.rank != Root::Definition && !m_indexes.contains(root.names.front()))
            m_folded.push_back({indexOf(root.names.front()), indexOf(root.holder)});
        if (small)
            m_result.owners[node] =
                indexOf(root.standard || root.rank == Root::Definition ? root.holder : root.names.front());
        else if (root.names.size() == 1)
            nameAttributes(node, root.names.front(), 0);
        else
            nameAttributes(node, fmt::format("{}: {}", owner::kShared, fmt::join(root.names, " = ")), 0);
    }
}

/// Records that are both in an index and in a list belong to neither, and the programmer needs to hear of both.
void OwnerFinder::nameSharers(std::span<const Node> tier) {
    std::vector<std::uint32_t>& owners = m_result.owners;
    const std::uint32_t unlisted = owners[0];
    std::vector<Node> shared;
    for (const Node node : tier) {
        const Node parent = m_dominators.parent[node];
        if (owners[node] == kUnnamed && parent == 0) {
            owners[node] = kUndecided;
            shared.push_back(node);
        } else if (owners[node] == kUnnamed && owners[parent] < kUndecided) {
            owners[node] = owners[parent];
        }
    }
    SharerSets sharers;
    for (const Node node : tier) {
        const std::uint32_t holder = owners[node];
        for (auto edge = m_graph.edges.ends[node - 1];
             holder < kUndecided && holder != unlisted && edge < m_graph.edges.ends[node]; ++edge)
            if (std::uint32_t& held = owners[m_graph.edges.targets[edge]]; held >= kUndecided && held != kUnnamed)
                held = kUndecided + sharers.with(held - kUndecided, holder);
    }
    std::vector<Bytes> bytes(sharers.sets.size());
    for (const Node node : shared)
        bytes[owners[node] - kUndecided] += m_retained[node];
    std::vector<std::uint32_t> names(bytes.size(), unlisted);
    for (std::size_t set = 0; set < bytes.size(); ++set) {
        std::set<std::string> sorted;
        for (const std::uint32_t sharer : sharers.sets[set])
            sorted.insert(m_result.names[sharer]);
        if (sorted.size() > 1 && bytes[set] >= kSmallestOwner)
            names[set] = indexOf(fmt::format("{}: {}", owner::kShared, fmt::join(sorted, " + ")));
    }
    for (const Node node : shared)
        owners[node] = names[owners[node] - kUndecided];
}

Ownership OwnerFinder::find(Roots roots) {
    m_dominators = dominatorsOf(m_graph.edges, roots.tiers, roots.tiers[Roots::StandardGlobals]);
    const std::vector<Node>& order = m_dominators.order;
    m_retained = m_graph.sizes;
    for (auto node = order.rbegin(); node != order.rend(); ++node)
        m_retained[m_dominators.parent[*node]] += m_retained[*node];

    std::vector<std::uint32_t>& owners = m_result.owners;
    owners.assign(m_graph.addresses.size(), kUnnamed);
    owners[0] = indexOf(owner::kShared);
    nameRoots(roots);
    const std::span program = std::span(order).first(m_dominators.tierEnds[Roots::ProgramLocals]);
    nameSharers(program.first(m_dominators.tierEnds[Roots::ProgramGlobals]));
    nameSharers(program.subspan(m_dominators.tierEnds[Roots::ProgramGlobals]));
    for (const Node node : order)
        if (owners[node] == kUnnamed)
            owners[node] = owners[m_dominators.parent[node]];
    const std::uint32_t unowned = indexOf(owner::kUnowned);
    std::vector<std::uint32_t> final(m_result.names.size());
    std::iota(final.begin(), final.end(), 0);
    for (const auto& [small, holder] : m_folded)
        final[small] = holder;
    for (std::uint32_t& owner : owners)
        owner = owner == kUnnamed ? unowned : final[owner];
    m_result.fullCaches = std::move(roots.fullCaches);
    return std::move(m_result);
}

} // namespace

Ownership ownersOf(Objects& objects, const ObjectGraph& graph, const RuntimeState& runtime) {
    return OwnerFinder(objects, graph).find(rootsOf(objects, graph, runtime));
}

} // namespace tidemark::python

#include "model/python/owners.h"

#include "model/core/python_groups.h"
#include "model/core/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

namespace tidemark::python {
namespace {

/// What retains less than this stays part of its holder.
constexpr Bytes kSmallestOwner = 32 * kKiB;
constexpr int kLongestPath = 8;

/// An object that is known by a name of its own. Of several names, those of the first rank count.
struct Root {
    enum Rank { Definition, Global, ClassAttribute, Local } rank = Definition;
    std::string holder; ///< Takes it if it is small.
    std::vector<std::string> names;
};

class OwnerFinder {
public:
    OwnerFinder(Objects& objects, const ObjectGraph& graph) : m_objects(objects), m_graph(graph) {}

    Ownership find(const RuntimeState& runtime);

private:
    static constexpr std::uint32_t kUnnamed = UINT32_MAX;

    Node nodeAt(Address address) {
        const std::uint32_t* note = m_objects.memory().note(address);
        return note ? nodeIn(*note, address) : 0;
    }
    const Type& typeOf(Node node) const { return m_objects.types()[m_graph.types[node]]; }
    std::string moduleName(const std::string& name) const {
        return name == "__main__" ? m_script : name.empty() ? "(no module)" : name;
    }

    void addRoot(Address object, Root::Rank rank, const std::string& holder, const std::string& name);
    void addNamespace(Node node, const std::string& holder, const std::string& name, Root::Rank rank);
    void addCache(Node node);
    void addRoots(const RuntimeState& runtime);
    std::uint32_t indexOf(const std::string& name);
    void nameAttributes(Node node, const std::string& path, int depth);

    Objects& m_objects;
    const ObjectGraph& m_graph;
    std::string m_script = "__main__";
    std::unordered_map<Node, Root> m_roots;
    std::array<std::vector<Node>, 2> m_tiers;
    Dominators m_dominators;
    std::vector<Bytes> m_retained;
    std::map<std::string, std::uint32_t> m_indexes;
    Ownership m_result;
};

void OwnerFinder::addRoot(Address object, Root::Rank rank, const std::string& holder, const std::string& name) {
    const Node node = nodeAt(object);
    if (node == 0)
        return;
    const auto [entry, isNew] = m_roots.try_emplace(node, Root{rank, holder});
    Root& root = entry->second;
    if (isNew)
        m_tiers[rank == Root::Local].push_back(node);
    if (rank < root.rank)
        root = {rank, holder};
    // An argument is only a second name for what a caller holds.
    if (rank > root.rank || (!root.names.empty() && (rank == Root::Local || rank == Root::Definition)))
        return;
    root.names.push_back(name);
    if (root.holder != holder)
        root.holder = owner::kShared;
}

void OwnerFinder::addNamespace(Node node, const std::string& holder, const std::string& name, Root::Rank rank) {
    const Address object = m_graph.addresses[node];
    addRoot(object, Root::Definition, holder, name);
    addRoot(m_objects.dictOf(object, typeOf(node)), Root::Definition, holder, name);
    for (const Attribute& attribute : m_objects.attributesOf(object, typeOf(node)))
        addRoot(attribute.value, rank, holder, name + "." + attribute.name);
}

void OwnerFinder::addCache(Node node) {
    // The wrapper has no public header. It is the same in every supported version.
    constexpr Address kEntries = 72;
    constexpr Address kMostEntries = 96;
    const Address cache = m_graph.addresses[node];
    const Address dict = m_objects.dictOf(cache, typeOf(node));
    const std::string module = moduleName(m_objects.text(m_objects.itemOf(dict, "__module__")));
    const std::string name = module + "." + m_objects.text(m_objects.itemOf(dict, "__qualname__")) + owner::kCache;
    addRoot(cache, Root::Definition, module, name);

    TargetMemory& memory = m_objects.memory();
    const auto most = std::int64_t(memory.word(cache + kMostEntries));
    if (most > 0 && std::int64_t(memory.word(memory.word(cache + kEntries) + m_objects.layout().dictUsed)) == most)
        m_result.fullCaches.push_back(name);
}

void OwnerFinder::addRoots(const RuntimeState& runtime) {
    std::vector<std::pair<Node, std::string>> modules;
    std::vector<Node> others;
    for (Node node = 1; node < m_graph.addresses.size(); ++node) {
        const Form form = typeOf(node).form;
        if (form == Form::Type || form == Form::LruCache)
            others.push_back(node);
        if (form != Form::Module)
            continue;
        const Address dict = m_objects.dictOf(m_graph.addresses[node], typeOf(node));
        modules.emplace_back(node, m_objects.text(m_objects.itemOf(dict, "__name__")));
        if (modules.back().second != "__main__")
            continue;
        if (const std::string file = m_objects.text(m_objects.itemOf(dict, "__file__")); file.ends_with(".py"))
            m_script = baseName(std::string_view(file).substr(0, file.size() - 3));
    }
    for (const auto& [node, name] : modules)
        addNamespace(node, moduleName(name), moduleName(name), Root::Global);
    for (const Node node : others) {
        if (typeOf(node).form == Form::LruCache) {
            addCache(node);
            continue;
        }
        const auto [module, name] = m_objects.nameOfType(m_graph.addresses[node]);
        addNamespace(node, moduleName(module), moduleName(module) + "." + name, Root::ClassAttribute);
    }
    for (const Address frame : runtime.frames) {
        const auto [module, function] = m_objects.nameOfFrame(frame);
        const std::string name = fmt::format("{}.{}()", moduleName(module), function);
        for (const Attribute& local : m_objects.localsOf(frame))
            addRoot(local.value, Root::Local, moduleName(module), name + "." + local.name);
    }
}

std::uint32_t OwnerFinder::indexOf(const std::string& name) {
    const auto [entry, isNew] = m_indexes.try_emplace(name, m_result.names.size());
    if (isNew)
        m_result.names.push_back(name);
    return entry->second;
}

void OwnerFinder::nameAttributes(Node node, const std::string& path, int depth) {
    m_result.owners[node] = indexOf(path);
    const Address object = m_graph.addresses[node];
    const Node dict = nodeAt(m_objects.dictOf(object, typeOf(node)));
    std::vector<Attribute> attributes = m_objects.attributesOf(object, typeOf(node));
    std::ranges::sort(attributes, {}, &Attribute::name);
    for (const auto& [name, value] : attributes) {
        const Node held = nodeAt(value);
        const Node holder = m_dominators.parent[held];
        // A linked list is one owner, not a name for each link.
        if (held != 0 && holder != 0 && (holder == node || holder == dict) && m_retained[held] >= kSmallestOwner &&
            m_result.owners[held] == kUnnamed && depth < kLongestPath && !path.ends_with("." + name))
            nameAttributes(held, fmt::format("{}.{}", path, name), depth + 1);
    }
}

Ownership OwnerFinder::find(const RuntimeState& runtime) {
    addRoots(runtime);
    m_dominators = dominatorsOf(m_graph.edges, m_tiers);
    const std::vector<Node>& order = m_dominators.order;
    m_retained = m_graph.sizes;
    for (auto node = order.rbegin(); node != order.rend(); ++node)
        m_retained[m_dominators.parent[*node]] += m_retained[*node];

    std::vector<std::uint32_t>& owners = m_result.owners;
    owners.assign(m_graph.addresses.size(), kUnnamed);
    owners[0] = indexOf(owner::kShared);
    for (auto& [node, root] : m_roots) {
        constexpr std::size_t kMostAliases = 3;
        if (m_dominators.parent[node] != 0) // A local that only borrows what a global holds.
            continue;
        std::ranges::sort(root.names);
        root.names.erase(std::ranges::unique(root.names).begin(), root.names.end());
        root.names.resize(std::min(root.names.size(), kMostAliases));
        if (m_retained[node] < kSmallestOwner)
            owners[node] = indexOf(root.holder);
        else if (root.names.size() == 1)
            nameAttributes(node, root.names.front(), 0);
        else
            nameAttributes(node, fmt::format("{}: {}", owner::kShared, fmt::join(root.names, " = ")), 0);
    }
    for (const Node node : order)
        if (owners[node] == kUnnamed)
            owners[node] = owners[m_dominators.parent[node]];
    std::ranges::replace(owners, kUnnamed, indexOf(owner::kUnowned));
    return std::move(m_result);
}

} // namespace

Ownership ownersOf(Objects& objects, const ObjectGraph& graph, const RuntimeState& runtime) {
    return OwnerFinder(objects, graph).find(runtime);
}

} // namespace tidemark::python

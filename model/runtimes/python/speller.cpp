#include "model/runtimes/python/speller.h"

#include "model/core/text.h"
#include "model/runtimes/python/extension_memory.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::python {
namespace {

/// A key is part of a path only in a dict of so few that it is a record. Other keys are data, and are never stored.
constexpr std::int64_t kMostFields = 32;
/// A tuple, a list or a dict without names that has so few items holds parts of the program, and not its data.
constexpr std::int64_t kMostParts = 8;
/// An object with more has been given them from data.
constexpr std::size_t kMostAttributes = 200;

/// A run's masking finds keys by these brackets.
std::string pathToItem(const std::string& path, const std::string& key) {
    return fmt::format("{}[\"{}\"]", path, key);
}

bool isIdentifier(const std::string& name) {
    return std::ranges::all_of(name, [](unsigned char c) { return c >= 0x80 || c == '_' || std::isalnum(c); });
}

} // namespace

std::optional<Fill> PathSpeller::fillOf(Node node) {
    // These have no public header, and are the same in every supported version.
    constexpr Address kSetUsed = 24;
    constexpr Address kDequeMaxLength = 64;
    constexpr Address kCacheEntries = 72;
    constexpr Address kCacheMaxSize = 96;
    const Address object = m_heap.graph.address(node);
    const Form form = m_heap.typeOf(node) ? m_heap.typeOf(node)->form : Form::Plain;
    const auto number = [&](Address address) { return std::int64_t(m_objects.memory().word(address)); };
    Fill fill;
    if (form == Form::List || form == Form::Deque)
        fill = {.length = number(object + kObjectLength),
                .capacity = form == Form::Deque ? number(object + kDequeMaxLength) : 0};
    else if (form == Form::Dict || form == Form::OrderedDict || form == Form::Set)
        fill = {.length = number(object + (form == Form::Set ? kSetUsed : m_objects.layout().dictUsed))};
    else if (form == Form::LruCache)
        fill = {.length = number(number(object + kCacheEntries) + m_objects.layout().dictUsed),
                .capacity = number(object + kCacheMaxSize)};
    else
        return {};
    // It may have been freed meanwhile.
    constexpr std::int64_t kAbsurd = std::int64_t(1) << 40;
    if (fill.length < 0 || fill.length > kAbsurd || !m_objects.is(object, form))
        return {};
    if (fill.capacity < fill.length || fill.capacity > kAbsurd)
        fill.capacity = 0;
    return fill;
}

std::vector<Part> PathSpeller::attributesOf(Node node, const Type& type, const std::string& path) {
    constexpr std::uint64_t kIsException = 1 << 30;
    const Address object = m_heap.graph.address(node);
    std::vector<Attribute> attributes = m_objects.attributesOf(object, type);
    std::ranges::sort(attributes, {}, &Attribute::name);
    std::vector<Part> parts;
    for (const auto& [name, value] : attributes) {
        if (!isIdentifier(name)) // No code could have written it, so it was set from data.
            parts.push_back({value, OwnerKind::Key, pathToItem(path + ".__dict__", name)});
        else if (!path.ends_with("." + name)) // A linked list is one owner, not a name for each link.
            parts.push_back({value, OwnerKind::Field, fmt::format("{}.{}", path, name)});
    }
    for (const auto& [name, value] :
         type.form == Form::Function ? m_objects.closureOf(object) : std::vector<Attribute>())
        parts.push_back({value, OwnerKind::Field, fmt::format("{}.<closure>.{}", path, name)});
    // The graph is asked, as the exception itself may have a newer traceback by now.
    for (const Node held : type.flags& kIsException ? m_heap.graph.edges.from(node) : std::span<const Node>())
        if (held != 0 && m_heap.graph.types[std::size_t(m_heap.graph.type(held)) - 1].name == "traceback")
            parts.push_back({m_heap.graph.address(held), OwnerKind::Field, path + ".__traceback__"});
    return parts;
}

/// A threading.local has a dict with a dict of attributes for each thread.
std::vector<Part> PathSpeller::attributesOfThreads(Node node, const std::string& path) {
    const ObjectGraph& graph = m_heap.graph;
    std::vector<Part> parts;
    for (const Node threads : graph.edges.from(node))
        for (const Node attributes : hasForm(threads, Form::Dict) ? graph.edges.from(threads) : std::span<const Node>())
            for (const auto& [name, value] : m_objects.itemsOf(graph.address(attributes)))
                parts.push_back({value, OwnerKind::Key, pathToItem(path + ".__dict__", name)});
    return parts;
}

std::vector<Part> PathSpeller::itemsOf(Node node, const Type& type, const std::string& path) {
    const Address object = m_heap.graph.address(node);
    const std::int64_t length = type.form == Form::Tuple ? std::int64_t(m_objects.memory().word(object + kObjectLength))
                                                         : fillOf(node).value_or(Fill{.length = INT64_MAX}).length;
    std::vector<Part> parts;
    if (type.form == Form::Dict && length <= kMostFields)
        for (const auto& [key, value] : m_objects.itemsOf(object))
            parts.push_back({value, OwnerKind::Key, pathToItem(path, key)});
    if (!parts.empty() || length > kMostParts)
        return parts;
    for (const Node item : m_heap.graph.edges.from(node))
        if (item != 0 && m_heap.typeOf(item) && m_heap.typeOf(item)->collected()) // Else it has nothing more to name.
            parts.push_back({m_heap.graph.address(item), OwnerKind::Key, path + "[…]"});
    return parts;
}

std::vector<Part> PathSpeller::partsOf(Node node, const Owner& owner) {
    const Type* type = m_heap.typeOf(node);
    // A table is one thing to its user, however its library lays it out.
    if (!type || startsWithAny(m_heap.graph.types[std::size_t(m_heap.graph.type(node)) - 1].name,
                               {"pandas.", "scipy.sparse.", "xarray."}))
        return {};
    if (type->form == Form::ThreadLocal)
        return attributesOfThreads(node, owner.name);
    std::vector<Part> parts = attributesOf(node, *type, owner.name);
    if (type->form == Form::Dict || type->form == Form::List || type->form == Form::Tuple)
        std::ranges::move(itemsOf(node, *type, owner.name), std::back_inserter(parts));
    return parts;
}

std::string PathSpeller::fieldOf(Node holder, Node held) {
    const Type* type = m_heap.typeOf(holder);
    const auto attributes =
        type ? m_objects.attributesOf(m_heap.graph.address(holder), *type) : std::vector<Attribute>();
    for (const auto& [name, value] : attributes)
        if (value == m_heap.graph.address(held) && isIdentifier(name) && attributes.size() <= kMostAttributes)
            return "." + name;
    return {};
}

std::optional<std::vector<Address>> PathSpeller::referentsNow(Node node) {
    const Address address = m_heap.graph.address(node);
    std::vector<Address> referents;
    const Type* before = m_heap.typeOf(node);
    if (!before)
        addPointersIn(m_afresh.memory(), address, m_heap.graph.size(node), referents);
    else if (const Type* now = m_afresh.typeAt(address); now && now->address == before->address)
        m_afresh.inspect(address, *now, referents);
    if (before)
        referents.push_back(before->address);
    return referents;
}

/// An object from a free list has the stack of the first one at its address, which was most likely a temporary.
void PathSpeller::dropDoubtful(const Owner& owner, std::vector<std::pair<std::size_t, SampledBlock>>& samples) {
    constexpr std::size_t kMostOwnersRemembered = 4096;
    // What no name holds has no container, and its samples have nothing in common.
    if (isUnreached(owner.kind))
        return;
    if (m_makers.size() > kMostOwnersRemembered)
        m_makers.clear();
    std::set<std::uint32_t>& makers = m_makers[owner.name];
    for (const auto& [place, sample] : samples)
        if (!sample.recycled)
            makers.insert(sample.function);
    std::erase_if(samples, [&](const auto& each) { return !makers.contains(each.second.function); });
}

std::vector<Node> PathSpeller::reachedAmong(std::vector<bool> among, std::vector<Node> ahead) const {
    std::vector<Node> reached;
    while (!ahead.empty()) {
        m_objects.memory().budget().step();
        const Node node = ahead.back();
        ahead.pop_back();
        if (!among[node])
            continue;
        among[node] = false;
        reached.push_back(node);
        std::ranges::copy_if(m_heap.graph.edges.from(node), std::back_inserter(ahead),
                             [&](Node target) { return among[target]; });
    }
    return reached;
}

/// The collector does not see the references of an extension's type that lacks tp_traverse, and takes their targets for
/// held. Where those lead back to such an object, none of it is ever freed.
std::vector<Node> PathSpeller::uncollectable(std::span<const Node> nodes, const std::vector<bool>& garbage) const {
    constexpr int kMostRounds = 4; // Each frees one more link of a chain of such objects that is no cycle.
    std::vector<Node> kept(nodes.begin(), nodes.end());
    for (int round = 0; round < kMostRounds && !kept.empty(); ++round) {
        std::vector<Node> hidden;
        for (const Node node : kept)
            if (const Type* type = m_heap.typeOf(node); garbage[node] && (!type || !type->collected()))
                std::ranges::copy(m_heap.graph.edges.from(node), std::back_inserter(hidden));
        kept = reachedAmong(garbage, std::move(hidden));
    }
    return kept;
}

/// As the collector would: an object with more references than the graph shows is held from outside it, and one with
/// fewer was changing as it was read.
std::vector<const Owner*> PathSpeller::ownersOfUnreached(std::span<const Node> nodes) {
    const Edges& edges = m_heap.graph.edges;
    CensusBudget& budget = m_objects.memory().budget();
    std::vector<std::int16_t> unexplained(m_heap.graph.end());
    std::vector<bool> undecided(m_heap.graph.end());
    for (const Node node : nodes) {
        undecided[node] = true;
        unexplained[node] = m_heap.references[node];
    }
    for (const Node node : nodes) {
        budget.step();
        for (const Node target : edges.from(node))
            unexplained[target] = std::int16_t(std::max(-1, unexplained[target] - 1));
    }
    // The graph has no edge from most instances to their class, and a block has no count.
    const auto isCounted = [&](Node node) { return m_heap.typeOf(node) && !hasForm(node, Form::Type); };
    std::vector<Node> held;
    std::ranges::copy_if(nodes, std::back_inserter(held),
                         [&](Node node) { return unexplained[node] > 0 && isCounted(node); });
    for (const Node node : reachedAmong(undecided, std::move(held)))
        undecided[node] = false;
    for (const Node node : uncollectable(nodes, undecided))
        undecided[node] = false;
    std::vector<const Owner*> result;
    result.reserve(nodes.size());
    for (const Node node : nodes)
        result.push_back(!undecided[node]                             ? &owners::kHeldByC
                         : unexplained[node] == 0 || !isCounted(node) ? &owners::kGarbage
                                                                      : &owners::kNotTraced);
    return result;
}

} // namespace tidemark::python

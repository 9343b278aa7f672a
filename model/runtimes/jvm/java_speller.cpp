#include "model/runtimes/jvm/java_speller.h"

#include "model/runtimes/jvm/containers.h"

#include <algorithm>

namespace tidemark::jvm {
namespace {

/// Beyond this many, a path starts afresh from the class that has the field.
constexpr std::ptrdiff_t kMostLinksOfAPath = 4;
/// An item of a collection that is named by its class would take the blame from the collection, so these are few.
constexpr std::uint32_t kMostInnerServices = 2;
constexpr std::uint32_t kMostSharedServices = 8;

/// Of the last part of a path that has a package.
std::ptrdiff_t linksIn(std::string_view path) {
    const auto isUpper = [](char c) { return c >= 'A' && c <= 'Z'; };
    return std::count(std::ranges::find_if(path, isUpper), path.end(), '.');
}

} // namespace

JavaSpeller::JavaSpeller(JavaGraph& java, const ShortNames& names, CensusBudget& budget)
    : m_java(java), m_heap(java.heap), m_names(names), m_budget(budget), m_largeInstances(m_heap.classes.all().size()) {
    // What was first reached through an object is near enough to what it retains.
    budget.take(Bytes(java.graph.end() * sizeof(std::uint16_t)));
    std::vector<std::uint16_t> beyond = largeArray<std::uint16_t>(java.graph.end());
    for (Node node = java.graph.end() - 1; node > 0; --node) {
        budget.step();
        const Bytes size = beyond[node] + java.graph.size(node);
        std::uint16_t& ofHolder = beyond[java.firstHolders[node]];
        ofHolder = std::uint16_t(std::min(ofHolder + size, kSmallestOwner));
        if (const Class* type = size >= kSmallestOwner ? java.classOf(node) : nullptr)
            ++m_largeInstances[type->index];
    }
}

std::vector<JavaSpeller::Link> JavaSpeller::linksOf(const Object& object) {
    std::vector<Link> links;
    for (const Class* type : object ? ancestorsOf(*object.type) : std::vector<const Class*>())
        for (const Field& field : m_heap.classes.fieldsOf(*type))
            if (!field.isStatic && std::ranges::count(object.type->references, field.offset) > 0)
                if (const Object value = m_heap.reached(m_heap.referenceIn(object, field.offset)))
                    links.push_back({type, &field, value});
    return links;
}

bool JavaSpeller::isService(const Class& type, std::uint32_t mostInstances) const {
    // A library's nested class is a part of the class around it, like the segments of a cache.
    const bool isInside = type.origin != Origin::Own && type.name.find('$') != std::string::npos;
    return m_largeInstances[type.index] <= mostInstances && !isPlumbing(type) && !isInside && !type.isCollection &&
           m_names.copiesOf(type) <= kFewCopies;
}

std::vector<Part> JavaSpeller::partsOf(Node node, const Owner& owner) {
    const Object object = m_java.objectOf(node);
    if (!object || node >= m_java.firstReclaimable)
        return {};
    const Class& type = *object.type;
    std::vector<Part> parts;
    for (const Node held : type.form == Form::ThreadLocal ? m_java.graph.edges.from(node) : std::span<const Node>())
        parts.push_back({m_java.graph.address(held), owner.kind, owner.name});
    const bool isRoot = type.form == Form::Thread || type.form == Form::Loader;
    const bool hasLength = fillOf(node).has_value();
    const bool startsAfresh = owner.name.find(' ') != std::string::npos || linksIn(owner.name) >= kMostLinksOfAPath;
    const std::string path = startsAfresh ? m_names.of(type) : owner.name;
    for (const auto& [declarer, field, value] : linksOf(object)) {
        const bool isLink = value.type == &type; // A linked list is one owner, not a name for each link.
        const bool isOwnInLibrary = type.origin != Origin::Own && !isPlumbing(type) &&
                                    value.type->origin == Origin::Own && isService(*value.type, kMostInnerServices);
        if (isLink || isOwnInLibrary || (declarer->origin == Origin::Jdk && (isRoot || hasLength)))
            continue;
        if (isPlumbing(*declarer) || (declarer->isCollection && declarer->origin != Origin::Own))
            parts.push_back({value.address, owner.kind, owner.name});
        else
            parts.push_back({value.address, OwnerKind::Field, path + "." + field->name});
    }
    return parts;
}

std::optional<Fill> JavaSpeller::fillOf(Node node) {
    const Object object = m_java.objectOf(node);
    return object ? fillOfCollection(m_heap, object, m_budget) : std::nullopt;
}

std::string JavaSpeller::fieldOf(Node holder, Node held) {
    for (const auto& [declarer, field, value] : linksOf(m_java.objectOf(holder)))
        if (value.address == m_java.graph.address(held) && !isPlumbing(*declarer))
            return "." + field->name;
    return {};
}

std::optional<Owner> JavaSpeller::nameOfShared(Node node) {
    const Class* type = m_java.classOf(node);
    if (!type || node >= m_java.firstReclaimable)
        return {};
    if (isService(*type, kMostSharedServices))
        return Owner{m_names.of(*type), OwnerKind::Field};
    // A collection that several objects have goes by its field in the one that is nearest to the roots.
    const Node holder = m_java.firstHolders[node];
    const Class* holderType = m_java.classOf(holder);
    const std::string field = type->isCollection && holderType ? fieldOf(holder, node) : "";
    return field.empty() ? std::nullopt : std::optional(Owner{m_names.of(*holderType) + field, OwnerKind::Field});
}

std::optional<Owner> JavaSpeller::nameOfInner(Node node) {
    const Class* type = m_java.classOf(node);
    if (!type || node >= m_java.firstReclaimable || !isService(*type, kMostInnerServices))
        return {};
    return Owner{m_names.of(*type), OwnerKind::Field};
}

std::vector<const Owner*> JavaSpeller::ownersOfUnreached(std::span<const Node> nodes) {
    return {nodes.size(), &owners::kNotTraced};
}

} // namespace tidemark::jvm

#include "model/runtimes/go/paths.h"

#include "model/core/text.h"
#include "model/runtimes/go/containers.h"
#include "model/runtimes/go/names.h"

#include <algorithm>

namespace tidemark::go {
namespace {

constexpr std::string_view kItem = "[…]";
constexpr std::uint32_t kMostOfASingle = 2;
constexpr std::uint32_t kMostOfARareType = 16;
/// With its package. A longer path begins anew at the next struct.
constexpr std::size_t kLongestPath = 4;
constexpr int kMostAncestorsNamed = 24;
constexpr int kDeepestField = 16;
/// A container with more holds the program's data, and not its structure.
constexpr std::size_t kMostShards = 1024;
constexpr std::size_t kFewItems = 8;
constexpr std::size_t kManyItems = 64;

bool isContainer(Form form) {
    return form == Form::Array || form == Form::Map || form == Form::Channel;
}

/// Its fields mean nothing to its user.
bool isOpaque(const Type& type) {
    return startsWithAny(type.package, {"container/", "sync", "internal/", "runtime", "bytes", "strings", "bufio"}) &&
           isStandard(type.package);
}

} // namespace

Owner Path::ownerIn(NameIndex& names) const {
    Owner owner;
    for (const Owner& each : owners)
        owner = {each.name, each.kind, owner.name.empty() ? OwnerId::Unknown : names.idOf(owner)};
    return owner;
}

Path pathOfPackage(std::string_view package) {
    const std::string name = withoutPaths(std::string(package) + ".");
    return {{Owner{"package " + name.substr(0, name.size() - 1), OwnerKind::Module}}};
}

void Paths::addReferences(Node node, const Type& type, Words value, Address address, const std::string& step, int depth,
                          std::vector<Reference>& references) const {
    using enum Type::Kind;
    if (type.slots.empty() || value.size() < type.size / 8 || depth > kDeepestField || references.size() > kMostShards)
        return;
    m_memory.budget().step();
    const auto addPart = [&](const Type& part, std::uint64_t offset, const std::string& longer) {
        if (offset / 8 < value.size())
            addReferences(node, part, value.subspan(offset / 8), address + offset, longer, depth + 1, references);
    };
    if (type.kind == Struct && depth > 0 && (type.role == Type::Role::List || type.role == Type::Role::SyncMap)) {
        for (const Node held : m_tracer.edgesOf(node))
            if (m_tracer[held].form == Form::Variable && m_tracer[held].address == address)
                references.push_back({held, step});
    } else if (type.kind == Struct) {
        for (const Type::Field& field : type.fields)
            addPart(*field.type, field.offset, isOpaque(type) ? step : step + "." + field.name);
    } else if (type.kind == Array) {
        for (std::uint64_t i = 0; i < std::min(type.size / type.element->size, kMostShards); ++i)
            addPart(*type.element, i * type.element->size, step + std::string(kItem));
    } else if (const Node held = m_tracer.nodeAt(value[type.kind == Any || type.kind == Interface ? 1 : 0])) {
        references.push_back({held, step});
        if (type.kind == Slice && value[1] > 0)
            references.back() = {held, step, std::int64_t(value[1]), value[1] == value[2]};
    }
}

const std::vector<Paths::Reference>& Paths::referencesOf(Node node) {
    const auto [known, isNew] = m_references.try_emplace(node);
    std::vector<Reference>& references = known->second;
    const Object& object = m_tracer[node];
    const Type* type = object.isGuess ? nullptr : m_tracer.typeOf(node);
    if (!isNew || object.edges > (type && !isContainer(object.form) ? UINT32_MAX : kMostShards))
        return references;
    const Words words = m_tracer.wordsOf(node);
    if (type && (object.form == Form::Value || object.form == Form::Variable)) {
        addReferences(node, *type, words, object.address, "", 0, references);
    } else if (type && object.form == Form::Array && !type->slots.empty()) {
        for (std::size_t at = 0; at < words.size() && at < kMostShards * (type->size / 8); at += type->size / 8)
            addReferences(node, *type, words.subspan(at), object.address + 8 * at, std::string(kItem), 1, references);
    } else {
        for (const Node held : m_tracer.edgesOf(node))
            if (m_tracer[held].form != Form::Storage && m_tracer[held].form != Form::Stack)
                references.push_back({held, std::string(isContainer(object.form) ? kItem : "")});
    }
    m_memory.budget().take(Bytes(sizeof(Reference) * references.capacity()));
    return references;
}

const Paths::Reference* Paths::referenceTo(Node held, Node holder) {
    const std::vector<Reference>& references = referencesOf(holder);
    const auto found = std::ranges::find(references, held, &Reference::node);
    return found == references.end() ? nullptr : &*found;
}

/// A container that gains items is the holder itself, however large they are. One of shards is only the way to them.
bool Paths::hasFixedItems(Node node) {
    if (!isContainer(m_tracer[node].form) || referencesOf(node).size() <= kFewItems)
        return true;
    const Reference* slice = referenceTo(node, m_tracer[node].holder);
    return slice && slice->isFull;
}

bool Paths::leadsToMany(Node node, int steps) const {
    const std::span<const Node> held = m_tracer.edgesOf(node);
    m_memory.budget().step();
    return held.size() >= kManyItems ||
           (isContainer(m_tracer[node].form) && m_tracer.wordsOf(node).size() > kMostShards) ||
           (steps > 0 && std::ranges::any_of(held, [&](Node next) { return leadsToMany(next, steps - 1); }));
}

/// As the links of a list or a tree do, whose names would go on for ever.
bool Paths::repeats(Node holder, Node held) const {
    constexpr int kLongestRound = 4;
    const Type* type = m_tracer[held].form == Form::Value ? m_tracer.typeOf(held) : nullptr;
    for (int step = 0; type && holder != 0 && step < kLongestRound; ++step, holder = m_tracer[holder].holder)
        if (m_tracer.typeOf(holder) == type && m_tracer[holder].form == Form::Value)
            return true;
    return false;
}

bool Paths::beginsPath(const Type& type, const Path& soFar, Node holder, bool isRepeat) const {
    if (type.isOwn())
        return !soFar.isPlain || (soFar.owners.size() > kLongestPath && !isRepeat);
    // The standard library's structs are used for many things, so any variable says more than their names do.
    return !type.package.empty() && !isOpaque(type) && (soFar.owners.empty() || !m_tracer.typeOf(holder));
}

const Path& Paths::pathOf(Node node, int depth) {
    if (const auto known = m_paths.find(node); known != m_paths.end())
        return known->second;
    const Node holder = m_tracer[node].holder;
    Path path = holder != 0 && depth < kMostAncestorsNamed ? pathOf(holder, depth + 1) : Path();
    const bool isRepeat = repeats(holder, node);
    if (!path.owners.empty() && !isRepeat) {
        const Form form = m_tracer[holder].form;
        const Type* above = m_tracer.typeOf(holder);
        const Reference* reference = referenceTo(node, holder);
        if (const std::string step = reference ? reference->step : std::string(isContainer(form) ? kItem : "");
            !step.empty())
            path.owners.push_back({path.owners.back().name + step, OwnerKind::Field});
        path.isPlain &= above && (form != Form::Value || above->package.empty() || above->isOwn());
    }
    path.isOfType = false;
    const Type* type = m_tracer[node].form == Form::Value ? m_tracer.typeOf(node) : nullptr;
    if (type && beginsPath(*type, path, holder, isRepeat)) {
        path = pathOfPackage(type->package);
        path.owners.push_back({type->name, OwnerKind::Global});
        path.isPlain = type->isOwn();
        path.isOfType = true;
    }
    m_memory.budget().take(Bytes(2 * sizeof(Owner) * path.owners.size()));
    return m_paths[node] = std::move(path);
}

bool Paths::isRare(Node node) const {
    const Object& object = m_tracer[node];
    if (object.form != Form::Value || object.type == 0 || m_instances[object.type] > kMostOfARareType)
        return false;
    const Type& type = *m_tracer.typeOf(node);
    return !type.package.empty() && !type.slots.empty() && !isOpaque(type);
}

/// Or a link. It stays with its container, which may gain many more.
bool Paths::isItem(Node node) const {
    return isContainer(m_tracer[m_tracer[node].holder].form) || repeats(m_tracer[node].holder, node);
}

std::vector<Root> Paths::rareStructs() {
    for (Node node = 1; node < m_tracer.end(); ++node) {
        m_memory.budget().step();
        if (const Object& object = m_tracer[node]; object.form == Form::Value) {
            m_instances.resize(std::max<std::size_t>(m_instances.size(), object.type + 1));
            ++m_instances[object.type];
        }
    }
    std::vector<Node> rare;
    for (Node node = 1; node < m_tracer.end(); ++node) {
        m_memory.budget().step();
        if (!isRare(node))
            continue;
        const auto known = m_lasting.find({m_tracer[node].address, m_tracer.typeOf(node)});
        if (known != m_lasting.end())
            m_paths[node] = known->second;
        if (known != m_lasting.end() ||
            (m_instances[m_tracer[node].type] <= kMostOfASingle && m_tracer.typeOf(node)->isOwn()))
            rare.push_back(node);
    }
    LastingPaths present;
    std::vector<Root> roots;
    for (const Node node : rare) {
        const std::pair key(m_tracer[node].address, m_tracer.typeOf(node));
        const Path& path = pathOf(node);
        if (!m_lasting.contains(key) && !path.isOfType && isItem(node))
            continue;
        present[key] = path;
        roots.push_back({.node = node, .owner = path.ownerIn(m_names), .whenSmall = m_names.idOf(path.owners.front())});
    }
    m_lasting = std::move(present);
    return roots;
}

void Paths::remember(Node node, const Owner& owner) {
    Path path{.owners = {owner}, .isPlain = pathOf(node).isPlain};
    for (OwnerId above = owner.parent; above != OwnerId::Unknown; above = m_names[above].parent)
        path.owners.insert(path.owners.begin(), m_names[above]);
    m_lasting.try_emplace({m_tracer[node].address, m_tracer.typeOf(node)}, pathOf(node).isOfType ? pathOf(node) : path);
}

std::vector<Root> Paths::pools() {
    const Owner others{"Other pools", OwnerKind::Untold};
    std::vector<Root> roots;
    for (const Node node : m_tracer.pools()) {
        m_memory.budget().take(2 * sizeof(Root));
        roots.push_back(
            {.node = node, .owner = nameOfShared(node).value_or(others), .whenSmall = m_names.idOf(others)});
    }
    return roots;
}

std::vector<Part> Paths::partsOf(Node node, const Owner& owner) {
    const Type* type = m_tracer.typeOf(node);
    if (m_lengths.contains(node) || !hasFixedItems(node) || (type && type->role != Type::Role::None))
        return {};
    const bool beginsAnew =
        type && !type->package.empty() && m_tracer[node].form == Form::Value && pathOf(node).isOfType;
    if (owner.kind == OwnerKind::Module && !beginsAnew) // A package has no fields.
        return {};
    if (isRare(node) && !isItem(node))
        remember(node, owner);
    const std::string& base = beginsAnew ? type->name : owner.name;
    std::vector<Part> parts;
    for (const Reference& reference : referencesOf(node)) {
        const bool isInArray = reference.step.find(kItem) != std::string::npos;
        if (!repeats(node, reference.node) && (!isInArray || leadsToMany(reference.node, 2)))
            parts.push_back({m_tracer[reference.node].address, OwnerKind::Field, base + reference.step});
    }
    return parts;
}

std::optional<Fill> Paths::fillOf(Node node) {
    if (const auto known = m_lengths.find(node); known != m_lengths.end())
        return Fill{.length = known->second};
    if (m_tracer[node].form != Form::Array)
        return fillOfContainer(m_tracer, node, m_memory);
    // A slice is given a larger array when it is full, so its capacity is no bound.
    const Reference* slice = referenceTo(node, m_tracer[node].holder);
    return slice && slice->length >= 0 ? std::optional(Fill{.length = slice->length}) : std::nullopt;
}

std::string Paths::fieldOf(Node holder, Node held) {
    const Reference* reference = m_tracer[holder].form == Form::Value ? referenceTo(held, holder) : nullptr;
    return reference && reference->step.starts_with('.') ? reference->step : "";
}

std::optional<Owner> Paths::nameOfShared(Node node) {
    const Path& path = pathOf(node);
    return path.owners.empty() ? std::nullopt : std::optional(path.ownerIn(m_names));
}

std::vector<const Owner*> Paths::ownersOfUnreached(std::span<const Node> nodes) {
    std::vector<const Owner*> all(nodes.size(), &owners::kNotTraced);
    return all;
}

} // namespace tidemark::go

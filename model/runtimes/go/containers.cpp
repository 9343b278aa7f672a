#include "model/runtimes/go/containers.h"

#include "model/runtimes/go/tracer.h"

#include <algorithm>

namespace tidemark::go {
namespace {

std::uint64_t wordOf(Words words, std::size_t place) {
    return place < words.size() ? words[place] : 0;
}

/// From Go 1.24 it is a tree. A node's first byte says whether it is an entry, which has a link to the next after that.
std::int64_t entriesOfTree(const Tracer& tracer, const Type::Field& tree, Words words, CensusBudget& budget) {
    const Type::Field* root = tree.type->field("root");
    const Type* pointer = root && !root->type->fields.empty() ? root->type->fields.back().type : nullptr;
    const Type::Field* children = pointer && pointer->element ? pointer->element->field("children") : nullptr;
    if (!children)
        return -1;
    std::int64_t entries = 0;
    std::vector<Address> ahead{wordOf(words, (tree.offset + root->offset) / 8)};
    for (Node left = tracer.end(); !ahead.empty(); --left) {
        if (left == 0)
            return -1;
        budget.step();
        const Words node = tracer.wordsOf(tracer.nodeAt(ahead.back()));
        ahead.pop_back();
        const bool isEntry = wordOf(node, 0) & 0xFF;
        entries += isEntry;
        const std::size_t first = isEntry ? 1 : children->offset / 8;
        for (std::size_t i = first; i < std::min(node.size(), first + (isEntry ? 1 : children->type->size / 8)); ++i)
            if (node[i] != 0)
                ahead.push_back(node[i]);
    }
    return entries;
}

/// Before that it is two maps. The dirty one, if there is one, has all the keys. A deleted key stays for a while.
std::int64_t entriesOfTwoMaps(const Tracer& tracer, const Type& type, Words words) {
    const Type::Field* dirty = type.field("dirty");
    const Type::Field* read = type.field("read");
    if (!dirty || !read)
        return -1;
    Address map = wordOf(words, dirty->offset / 8);
    if (map == 0)
        map = wordOf(tracer.wordsOf(tracer.nodeAt(wordOf(words, (read->offset + read->type->size) / 8 - 1))), 0);
    // While a map grows, an entry may be in two buckets.
    const std::span<const Node> edges = tracer.edgesOf(tracer.nodeAt(map));
    std::vector<Node> all(edges.begin(), edges.end());
    std::ranges::sort(all);
    return std::count_if(all.begin(), std::unique(all.begin(), all.end()), [&](Node held) {
        const Type* entry = tracer.typeOf(held);
        return entry && entry->package == "sync" && entry->size == 8 && wordOf(tracer.wordsOf(held), 0) != 0;
    });
}

} // namespace

/// Gives the words of an object that the holder is to read as its own. None if that has been done.
Words Tracer::adopt(Address pointer, const Type& container) {
    const Found found = reach(pointer);
    Object& object = m_objects[found.node];
    if (found.node == 0 || object.form == Form::Storage || object.form == Form::Map || object.form == Form::Channel)
        return {};
    setType(found.node, &container, Form::Storage);
    object.isRead |= m_recordsEdges;
    return wordsOf(found.node);
}

void Tracer::readMap(const Type& map, Words header) {
    const Type* bucket = map.element;
    if (!bucket || bucket->role == Type::Role::None || header.size() < kMapHeaderSize / 8)
        return readUntyped(header);
    if (bucket->role == Type::Role::SwissGroup) {
        if (header[swiss::kTableCount] == 0)
            return readValues(*bucket, adopt(header[swiss::kDirectory], map), 0);
        for (const Address table : adopt(header[swiss::kDirectory], map))
            if (const Words fields = adopt(table, map); fields.size() > swiss::kGroupsOfTable)
                readValues(*bucket, adopt(fields[swiss::kGroupsOfTable], map), 0);
        return;
    }
    m_overflow = {header[old_map::kBuckets], header[old_map::kOldBuckets]};
    // Buckets without pointers are never read, so the map lists those that have overflowed.
    const Words extra = adopt(header[old_map::kExtra], map);
    for (const Address list : extra.first(std::min<std::size_t>(extra.size(), old_map::kOverflowLists)))
        if (const Words slice = adopt(list, map); !slice.empty())
            std::ranges::copy(adopt(slice[0], map), std::back_inserter(m_overflow));
    for (m_readsMap = true; !m_overflow.empty();) {
        m_memory.budget().step();
        const Address next = m_overflow.back();
        m_overflow.pop_back();
        readValues(*bucket, adopt(next, map), 0);
    }
    m_readsMap = false;
}

void Tracer::readChannel(const Type& channel, Words header) {
    if (channel.element && header.size() > channel::kBuffer && nodeAt(header[channel::kBuffer]) != m_holder)
        readValues(*channel.element, adopt(header[channel::kBuffer], channel), 0);
    readUntyped(header);
}

std::optional<Fill> fillOfContainer(const Tracer& tracer, Node node, TargetMemory& memory) {
    constexpr std::int64_t kAbsurdLength = std::int64_t(1) << 40;
    const Type* type = tracer.typeOf(node);
    const Form form = tracer[node].form;
    const Words words = tracer.wordsOf(node);
    const bool isValue = type && (form == Form::Value || form == Form::Variable);
    Fill fill{.length = -1};
    if (form == Form::Map) {
        fill.length = std::int64_t(wordOf(words, 0));
    } else if (form == Form::Channel) {
        // One whose elements have no pointers is not in the copy.
        fill.length = std::int64_t(memory.word(tracer[node].address + 8 * channel::kLength));
        fill.capacity = std::int64_t(memory.word(tracer[node].address + 8 * channel::kCapacity));
        if (fill.capacity < std::max<std::int64_t>(1, fill.length) || fill.capacity > kAbsurdLength)
            return {};
    } else if (isValue && type->role == Type::Role::List && type->field("len")) {
        fill.length = std::int64_t(wordOf(words, type->field("len")->offset / 8));
    } else if (isValue && type->role == Type::Role::SyncMap) {
        const Type::Field* tree = type->field("m");
        fill.length =
            tree ? entriesOfTree(tracer, *tree, words, memory.budget()) : entriesOfTwoMaps(tracer, *type, words);
    }
    return fill.length >= 0 && fill.length < kAbsurdLength ? std::optional(fill) : std::nullopt;
}

} // namespace tidemark::go

#include "model/runtimes/python/containers.h"

#include "model/runtimes/python/paths.h"

namespace tidemark::python {
namespace {

constexpr Bytes kSmallestContainer = 32 * kKiB;
/// A key is part of a path only in a dict of so few that it is a record, and if it holds this much.
/// Other keys are data, and are never stored.
constexpr std::int64_t kMostFields = 32;
constexpr Bytes kLargeEnoughField = 256 * kKiB;
constexpr std::int64_t kMostParts = 8;
constexpr int kDeepest = 6;

class Descent {
public:
    Descent(Objects& objects, const Retention& retention, Containers& found)
        : m_objects(objects), m_retention(retention), m_found(found) {}

    void visit(Node node, const std::string& path, int depth);

private:
    void visitIfLarge(Address object, Node holder, const std::string& path, int depth) {
        const Node node = nodeAt(m_objects, object);
        const Node parent = m_retention.dominators[node];
        // An instance holds its attributes through its dict.
        if (node != 0 && parent != Dominators::kUnreached &&
            (parent == holder || m_retention.dominators[parent] == holder) &&
            m_retention.retained[node] >= kLargeEnoughField && depth < kDeepest)
            visit(node, path, depth + 1);
    }

    /// A tuple, a list or a dict without names that holds a few parts of the program, and not its data.
    bool isBox(Address object, Form form, const std::optional<Fill>& fill) {
        const std::int64_t length = form == Form::Tuple ? std::int64_t(m_objects.memory().word(object + kObjectLength))
                                                        : fill.value_or(Fill{}).length;
        return length <= kMostParts &&
               (form == Form::Tuple || form == Form::List || (form == Form::Dict && m_objects.itemsOf(object).empty()));
    }

    /// It has a dict with a dict of attributes for each thread.
    void visitThreadLocal(Node node, const std::string& path, int depth) {
        const ObjectGraph& graph = m_retention.graph;
        for (const Node threads : graph.edges.from(node))
            for (const Node attributes : m_objects.is(graph.addresses[threads], Form::Dict) ? graph.edges.from(threads)
                                                                                            : std::span<const Node>())
                for (const auto& [name, value] : m_objects.itemsOf(graph.addresses[attributes]))
                    visitIfLarge(value, attributes, pathToItem(path + ".__dict__", name), depth);
    }

    Objects& m_objects;
    const Retention& m_retention;
    Containers& m_found;
};

void Descent::visit(Node node, const std::string& path, int depth) {
    constexpr std::uint64_t kIsException = 1 << 30;
    const Address object = m_retention.graph.addresses[node];
    const Type& type = m_objects.types()[m_retention.graph.types[node]];
    const auto fill = fillOf(m_objects, object, type.form);
    if (fill || depth > 0)
        m_found.bytes[path] += m_retention.retained[node];
    if (fill)
        m_found.lengths[path] += fill->length;
    if (fill && fill->capacity > 0)
        m_found.capacities[path] += fill->capacity;

    if (type.flags & kIsException) {
        // The graph is asked, as the exception itself may have a newer traceback by now.
        for (const Node held : m_retention.graph.edges.from(node))
            if (m_retention.retained[held] >= kSmallestContainer &&
                m_objects.nameOfType(m_objects.types()[m_retention.graph.types[held]].address).qualified == "traceback")
                m_found.bytes[path + ".__traceback__"] += m_retention.retained[held];
    } else if (type.form == Form::ThreadLocal) {
        visitThreadLocal(node, path, depth);
    } else if (isBox(object, type.form, fill)) {
        for (const Node item : m_retention.graph.edges.from(node))
            visitIfLarge(m_retention.graph.addresses[item], node, path + "[…]", depth);
    } else if (type.form == Form::Dict && fill && fill->length <= kMostFields) {
        for (const auto& [key, value] : m_objects.itemsOf(object))
            visitIfLarge(value, node, pathToItem(path, key), depth);
    } else if (depth > 0 && type.form == Form::Plain) { // An owner's own attributes are owners already.
        for (const auto& [name, value] : m_objects.attributesOf(object, type))
            if (!path.ends_with("." + name))
                visitIfLarge(value, node, pathToAttribute(path, name), depth);
    }
}

} // namespace

std::optional<Fill> fillOf(Objects& objects, Address object, Form form) {
    // These have no public header, and are the same in every supported version.
    constexpr Address kSetUsed = 24;
    constexpr Address kDequeMaxLength = 64;
    constexpr Address kCacheEntries = 72;
    constexpr Address kCacheMaxSize = 96;
    const auto number = [&](Address address) { return std::int64_t(objects.memory().word(address)); };
    Fill fill;
    if (form == Form::List || form == Form::Deque)
        fill = {number(object + kObjectLength), form == Form::Deque ? number(object + kDequeMaxLength) : 0};
    else if (form == Form::Dict || form == Form::OrderedDict || form == Form::Set)
        fill = {number(object + (form == Form::Set ? kSetUsed : objects.layout().dictUsed))};
    else if (form == Form::LruCache)
        fill = {number(objects.memory().word(object + kCacheEntries) + objects.layout().dictUsed),
                number(object + kCacheMaxSize)};
    else
        return {};
    // It may have been freed meanwhile.
    constexpr std::int64_t kAbsurd = std::int64_t(1) << 40;
    if (fill.length < 0 || fill.length > kAbsurd)
        return {};
    return Fill{fill.length, fill.capacity >= fill.length && fill.capacity < kAbsurd ? fill.capacity : 0};
}

void addContainers(Objects& objects, const Retention& retention, Node owner, const std::string& path,
                   Containers& containers) {
    if (retention.retained[owner] >= kSmallestContainer)
        Descent(objects, retention, containers).visit(owner, path, 0);
}

} // namespace tidemark::python

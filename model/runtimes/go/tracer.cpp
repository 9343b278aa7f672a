#include "model/runtimes/go/tracer.h"

#include "model/runtimes/go/containers.h"
#include "model/runtimes/go/names.h"

#include <algorithm>

namespace tidemark::go {
namespace {

/// Only damage nests arrays and interfaces more deeply.
constexpr int kDeepestValue = 32;
constexpr std::size_t kWordsAhead = 32;
constexpr std::size_t kObjectsAhead = 8;
constexpr std::uint32_t kMostTypeNumbers = (1 << 24) - 1;
/// Where the tables of methods lie that the runtime makes as it goes.
constexpr Address kLowestMapped = 0x7000'0000'0000;

} // namespace

const Type* receiverOf(std::string_view function, TypeTable& types, TargetMemory& memory) {
    const std::string_view package = packageOf(function);
    const std::string_view rest = function.substr(package.size());
    const std::size_t end = rest.find(").");
    // A closure within a method has a further dot.
    if (!rest.starts_with(".(*") || end == std::string_view::npos || rest.find('.', end + 2) != std::string_view::npos)
        return nullptr;
    return types.structNamed(memory, std::string(package).append(".").append(rest.substr(3, end - 3)));
}

Tracer::Tracer(Program& program, const Spans& spans, TargetMemory& memory)
    : m_program(program), m_types(program.types), m_spans(spans), m_memory(memory) {
    memory.budget().take(Bytes(sizeof(Node) * spans.places()));
    m_nodeOfPlace = largeArray<Node>(spans.places());
    const std::size_t most = std::min(spans.places(), std::size_t(memory.budget().room()) / sizeof(Object) / 2);
    reserveLarge(m_objects, most);
    reserveLarge(m_edges, 2 * most);
    for (const Span& span : spans.all())
        m_hintWordsLeft += span.size / 4;
}

Node Tracer::add(const Object& object) {
    m_memory.budget().take(Bytes(sizeof object) + kCostOfANode);
    m_objects.push_back(object);
    return end() - 1;
}

Node Tracer::addRoot(Address address, Form form) {
    return add(Object{.address = address, .form = form, .isRead = true});
}

Node Tracer::close(Address address, const Type* type) {
    const Node node = find(address).node;
    if (node == 0 || m_objects[node].isClosed)
        return 0;
    setType(node, type, Form::Value);
    m_objects[node].isClosed = m_objects[node].isRead = true;
    return node;
}

void Tracer::beginHolder(Node node) {
    m_holder = node;
    m_recordsEdges = true;
    m_objects[node].firstEdge = std::uint32_t(m_edges.size());
    m_objects[node].edges = 0;
    m_objects[node].isRead = true;
}

void Tracer::addEdge(Node target) {
    // Neighbours in an array often refer to the same.
    if (!m_recordsEdges || target == m_holder || (m_objects[m_holder].edges > 0 && m_edges.back() == target))
        return;
    m_memory.budget().take(sizeof(Node) + kCostOfAnEdge);
    m_edges.push_back(target);
    ++m_objects[m_holder].edges;
}

Node Tracer::nodeAt(Address address) const {
    const Span* span = m_spans.at(address);
    return span && span->indexOf(address) < span->objects ? m_nodeOfPlace[span->firstObject + span->indexOf(address)]
                                                          : 0;
}

Words Tracer::wordsOf(Node node) const {
    const Object& object = m_objects[node];
    if (object.address == 0 || object.form == Form::Variable) {
        const auto value = m_values.find(node);
        return value == m_values.end() ? Words() : value->second;
    }
    const Span* span = m_spans.at(object.address);
    if (!span || !span->hasPointers)
        return {};
    return {span->words + (object.address - span->start) / 8, span->objectSize / 8 - span->hasHeaders};
}

const Type* Tracer::typeBehind(std::uint64_t word) {
    if (!m_types.descriptors().contains(word) && (word < kLowestMapped || word % 8 != 0 || !m_memory.mappingAt(word)))
        return nullptr;
    if (const Type** known = m_behind.find(word))
        return *known;
    const Type* type = m_spans.at(word) ? nullptr : m_types.at(m_memory, word);
    type = type || m_spans.at(word) ? type : m_types.ofMethodTable(m_memory, word);
    return m_behind.emplace(word).first = type;
}

void Tracer::setType(Node node, const Type* type, Form form) {
    Object& object = m_objects[node];
    object.type = type && type->number < kMostTypeNumbers ? type->number + 1 : 0;
    object.form = form;
    object.isGuess = false;
}

/// A map's order is random, so nearly every pointer would otherwise wait for memory.
void Tracer::prefetchTargets(Words words) const {
    for (const Address word : words.first(std::min(words.size(), kWordsAhead)))
        if (const Span* span = m_spans.at(word))
            __builtin_prefetch(m_nodeOfPlace.data() + span->firstObject + span->indexOf(word));
}

Tracer::Found Tracer::find(Address pointer) {
    const Span* span = m_spans.at(pointer);
    const std::uint32_t index = span ? span->indexOf(pointer) : 0;
    if (!span || index >= span->objects)
        return {};
    const std::uint64_t header = span->hasHeaders ? 8 : 0;
    const Address start = span->start + index * span->objectSize + header;
    Node& node = m_nodeOfPlace[span->firstObject + index];
    if (node == 0) {
        node = add(Object{.address = start, .holder = m_holder, .isRead = !span->hasPointers});
        const Address descriptor = header ? span->words[(start - span->start) / 8 - 1] : span->largeType;
        if (const Type* type = descriptor ? m_types.at(m_memory, descriptor) : nullptr;
            type && type->size >= 8 && type->size <= span->objectSize) {
            setType(node, type, 2 * type->size > span->objectSize - header ? Form::Value : Form::Array);
            m_typed.push_back(node);
        }
    }
    return {node, span->objectSize - header, pointer - std::min(pointer, start), span->hasPointers};
}

Tracer::Found Tracer::reach(Address pointer) {
    const Found found = find(pointer);
    if (found.node == 0 || m_objects[found.node].isClosed)
        return {};
    addEdge(found.node);
    return found;
}

/// Of two pointers to the beginning of an object, one may be to its first field, so the larger type wins.
void Tracer::claim(const Found& found, const Type& type, Form form) {
    Object& object = m_objects[found.node];
    // A field is a container's home, and a local only has it at hand.
    if (form != Form::Value && m_objects[object.holder].address == 0 && m_objects[m_holder].form == Form::Value)
        object.holder = m_holder;
    const bool isUntyped = object.form == Form::Unknown || object.isGuess;
    if (!isUntyped && !(form == Form::Value && object.form == Form::Value && type.size > typeOf(found.node)->size))
        return;
    if (isUntyped && (!object.isRead || !found.hasPointers))
        object.holder = m_holder;
    setType(found.node, &type, form);
    if (found.hasPointers)
        m_typed.push_back(found.node);
}

void Tracer::referToPart(const Found& found, const Type& type, Form form, std::uint64_t count) {
    Object& object = m_objects[found.node];
    if (object.form != Form::Unknown && !object.isGuess)
        return;
    if (object.form == Form::Unknown && form != Form::Unknown) {
        setType(found.node, &type, form);
        object.isGuess = true;
    }
    if (found.hasPointers && !type.slots.empty() && count > 0) {
        m_memory.budget().take(sizeof(Hint));
        m_hints.push_back({found.node, &type, object.address + found.offset, count});
    }
}

void Tracer::referToValue(Address pointer, const Type& type) {
    const Found found = reach(pointer);
    if (found.node == 0 || type.size == 0 || type.size > found.size - found.offset)
        return;
    if (found.offset == 0 && isRoundedFrom(found.size, type.size) && found.hasPointers == !type.slots.empty())
        claim(found, type, Form::Value);
    else
        referToPart(found, type, Form::Unknown, 1);
}

void Tracer::referToSlice(const Type& slice, Words value) {
    const Found found = reach(value[0]);
    const Type* element = slice.element;
    if (found.node == 0 || !element || element->size == 0)
        return;
    const std::uint64_t room = (found.size - found.offset) / element->size;
    // The optimiser drops a local's capacity, or its length, if nothing needs that.
    const std::uint64_t capacity = std::max(value[1], value[2]) == 0 ? room : std::max(value[1], value[2]);
    if (capacity > room || (!found.hasPointers && !element->slots.empty()))
        return;
    const bool reachesEnd = isRoundedFrom(found.size, found.offset + capacity * element->size);
    const bool isAlike = found.hasPointers == !element->slots.empty();
    if (found.offset == 0 && reachesEnd && isAlike)
        return claim(found, *element, Form::Array);
    // It is a queue that has moved on, or else a view of an array within a struct.
    const bool isMost = isAlike && (!found.hasPointers || reachesEnd || 2 * capacity * element->size > found.size);
    referToPart(found, *element, isMost ? Form::Array : Form::Unknown, value[1]);
}

/// An interface holds a pointer itself, and any other value by a pointer to it.
void Tracer::referToBoxed(const Type* type, Address word) {
    if (!type)
        reach(word);
    else if (type->size == 8 && !type->slots.empty())
        readValue(*type, {&word, 1}, 0);
    else
        referToValue(word, *type);
}

void Tracer::referTo(Address pointer, std::uint64_t before) {
    if (m_spans.at(pointer))
        referToBoxed(typeBehind(before), pointer);
}

void Tracer::readSlot(const Type& type, Words value, Address address) {
    using enum Type::Kind;
    if (type.kind == Array)
        return readValues(*type.element, value.first(type.size / 8), address);
    if (type.kind == Struct) {
        // A node of its own lets the container have a name and a length.
        if (!m_recordsEdges || address == 0 || std::ranges::all_of(value.first(type.size / 8), std::logical_not()))
            return readValue(type, value, address);
        const Node node = add(Object{.address = address, .holder = m_holder});
        setType(node, &type, Form::Variable);
        m_values[node] = value.first(type.size / 8);
        m_typed.push_back(node);
        return addEdge(node);
    }
    if (!m_spans.at(value[type.kind == Any || type.kind == Interface ? 1 : 0]))
        return;
    if (type.kind == Pointer && type.element) {
        referToValue(value[0], *type.element);
    } else if (type.kind == Slice) {
        referToSlice(type, value);
    } else if (type.kind == Any || type.kind == Interface) {
        referToBoxed(typeBehind(value[0]), value[1]);
    } else if (type.kind == Pooled) {
        if (const Node objects = find(value[0]).node)
            m_pools.insert(objects);
    } else if (type.kind == Overflow && m_readsMap) {
        m_overflow.push_back(value[0]);
    } else if (const Found found = reach(value[0]); found.node == 0) {
        return;
    } else if (type.kind == String && !found.hasPointers) {
        referToPart(found, type, Form::Text, 0);
    } else if (type.kind == Map && found.offset == 0 && found.size == kMapHeaderSize && found.hasPointers) {
        claim(found, type, Form::Map);
    } else if (type.kind == Channel && found.offset == 0 && found.size >= kSmallestChannel) {
        claim(found, type, Form::Channel);
    } else if (type.kind == Overflow && found.offset == 0 && isRoundedFrom(found.size, type.element->size)) {
        claim(found, *type.element, Form::Value);
    }
}

void Tracer::readValue(const Type& type, Words value, Address address) {
    if (value.size() < type.size / 8 || m_depth >= kDeepestValue)
        return;
    ++m_depth;
    for (const auto& [word, part] : type.slots)
        readSlot(*part, value.subspan(word), address == 0 ? 0 : address + 8 * word);
    --m_depth;
}

void Tracer::readValues(const Type& type, Words words, Address address) {
    const std::size_t each = type.size / 8;
    for (std::size_t at = 0; !type.slots.empty() && at + each <= words.size(); at += each) {
        m_memory.budget().step();
        if (at + kWordsAhead + each <= words.size())
            prefetchTargets(words.subspan(at + kWordsAhead, each));
        readValue(type, words.subspan(at, each), address == 0 ? 0 : address + 8 * at);
    }
}

void Tracer::readUntyped(Words words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        m_memory.budget().step();
        if (m_spans.at(words[i]))
            reach(words[i]);
        else if (const Type* type = i + 1 < words.size() ? typeBehind(words[i]) : nullptr)
            referToBoxed(type, words[++i]);
    }
}

void Tracer::readVariable(const Type& type, Form form, Words value) {
    setType(m_holder, &type, form);
    m_values[m_holder] = value;
    if (form == Form::Map)
        readMap(type, value);
    else
        readValue(type, value, m_objects[m_holder].address);
}

/// Its first word is the address of its code. One that stands for a method has its receiver after that.
void Tracer::readClosure(Node node, Words words) {
    const Closure* closure = m_closures.find(words[0]);
    if (!closure) {
        if (!m_program.functions.isEntry(m_memory, words[0]))
            return;
        const std::string function = m_program.functions.functionAt(m_memory, words[0]);
        const Closure found{function.ends_with("-fm") ? receiverOf(function, m_types, m_memory) : nullptr,
                            m_program.debug ? m_program.debug->capturesOf(m_memory, words[0]) : nullptr};
        closure = &(m_closures.emplace(words[0]).first = found);
    }
    const auto [receiver, captures] = *closure;
    setType(node, nullptr, Form::Closure);
    if (receiver && words.size() > 1)
        referToValue(words[1], *receiver);
    else if (captures)
        readValue(*captures, words, 0);
}

void Tracer::read(Node node) {
    const Object object = m_objects[node];
    if (object.isClosed || (object.form == Form::Storage && object.isRead))
        return;
    if (object.isRead) {
        m_holder = node;
        m_recordsEdges = false;
    } else {
        beginHolder(node);
    }
    const Words words = wordsOf(node);
    const Type* type = object.isGuess ? nullptr : typeOf(node);
    if (!type || object.form == Form::Storage) {
        if (!words.empty() && m_program.functions.code().contains(words[0]))
            readClosure(node, words);
        readUntyped(words);
    } else if (object.form == Form::Map) {
        readMap(*type, words);
    } else if (object.form == Form::Channel) {
        readChannel(*type, words);
    } else {
        // What follows the values is nothing, unless the type is only that of the object's first part.
        const std::size_t each = std::max<std::size_t>(1, type->size / 8);
        const std::size_t typed =
            object.form == Form::Array ? words.size() / each * each : std::min(words.size(), each);
        readValues(*type, words.first(typed), object.address);
        readUntyped(words.subspan(typed));
    }
}

void Tracer::follow(const Hint& hint) {
    const Object& object = m_objects[hint.node];
    const Words words = m_spans.wordsAt(hint.address, hint.count * hint.type->size);
    // Slices that overlap could take any time.
    if ((object.form != Form::Unknown && !object.isGuess) || words.size() > m_hintWordsLeft ||
        !m_hinted.emplace(hint.address).second)
        return;
    m_hintWordsLeft -= words.size();
    m_holder = hint.node;
    m_recordsEdges = false;
    readValues(*hint.type, words, 0);
}

void Tracer::traceTyped() {
    for (; !m_typed.empty(); m_typed.pop_front()) {
        m_memory.budget().step();
        if (m_typed.size() > 2 * kObjectsAhead) {
            __builtin_prefetch(wordsOf(m_typed[2 * kObjectsAhead]).data());
            prefetchTargets(wordsOf(m_typed[kObjectsAhead]));
        }
        read(m_typed.front());
    }
}

void Tracer::traceAll() {
    for (traceTyped(); !m_hints.empty() || m_nextUntyped < end(); traceTyped()) {
        m_memory.budget().step();
        if (!m_hints.empty()) {
            follow(m_hints.front());
            m_hints.pop_front();
        } else if (const Node node = m_nextUntyped++; !m_objects[node].isRead) {
            read(node);
        }
    }
}

} // namespace tidemark::go

// The names under which one object refers to another.
#include "model/runtimes/python/objects.h"

#include <algorithm>

namespace tidemark::python {
namespace {

/// A namespace with more entries than this is a container in disguise.
constexpr std::uint64_t kMostNames = 20'000;

} // namespace

std::string Objects::text(Address string) {
    char bytes[240];
    return {bytes,
            is(string, Form::String)
                ? Characters::of(m_layout, string, std::ref(m_memory)).toUtf8(bytes, sizeof bytes, std::ref(m_memory))
                : 0};
}

std::vector<Attribute> Objects::itemsOf(Address dict) {
    std::vector<Attribute> items;
    const Keys keys = is(dict, Form::Dict) ? keysAt(m_memory.word(dict + m_layout.dictKeys)) : Keys{};
    const Address values = m_memory.word(dict + m_layout.dictValues);
    for (std::uint64_t i = 0; i < std::min(keys.count, kMostNames); ++i) {
        const Address key = keys.firstKey + i * keys.stride;
        Attribute item{text(m_memory.word(key)),
                       m_memory.word(values ? values + m_layout.valuesItems + 8 * i : key + 8)};
        if (item.value != 0 && !item.name.empty())
            items.push_back(std::move(item));
    }
    return items;
}

Address Objects::itemOf(Address dict, std::string_view key) {
    const std::vector<Attribute> items = itemsOf(dict);
    const auto item = std::ranges::find(items, key, &Attribute::name);
    return item == items.end() ? 0 : item->value;
}

std::vector<Attribute> Objects::attributesOf(Address object, const Type& type) {
    std::vector<Attribute> attributes = itemsOf(dictOf(object, type));
    if (const Address values = type.sharedKeys && attributes.empty() ? valuesOf(object, type) : 0) {
        const Keys keys = keysAt(type.sharedKeys);
        for (std::uint64_t i = 0; i < keys.count; ++i)
            attributes.push_back({text(m_memory.word(keys.firstKey + i * keys.stride)), m_memory.word(values + 8 * i)});
    }

    // __slots__, and the members of built-in types. Each is a name, a kind and an offset, in five words.
    constexpr std::uint64_t kObjectMember = 6;
    constexpr std::uint64_t kSlotMember = 16;
    int stepsLeft = 1000;
    for (Address base = type.address; base && --stepsLeft > 0; base = m_memory.word(base + m_layout.typeBase))
        for (Address member = m_memory.word(base + m_layout.typeMembers); m_memory.word(member) && --stepsLeft > 0;
             member += 40)
            if (const auto kind = m_memory.part(member + 8, 4); kind == kObjectMember || kind == kSlotMember)
                attributes.push_back(
                    {m_memory.text(m_memory.word(member), 120), m_memory.word(object + m_memory.word(member + 16))});

    std::erase_if(attributes, [](const Attribute& attribute) {
        const std::string& name = attribute.name;
        return name.empty() || (name.starts_with("__") && name.ends_with("__") && name != "__self__");
    });
    return attributes;
}

std::vector<Attribute> Objects::closureOf(Address function) {
    // A function begins with its globals, builtins, two names, code, two kinds of defaults and closure.
    constexpr Address kCode = 48;
    constexpr Address kClosure = 72;
    const Address code = m_memory.word(function + kCode);
    const Address cells = m_memory.word(function + kClosure);
    // Their names are the last of the locals'. In 3.10 they have a tuple of their own, one field on.
    const Address names = m_memory.word(code + m_layout.codeLocalNames + (m_layout.minor == 10 ? 8 : 0));
    if (!is(code, Form::Code) || !is(cells, Form::Tuple) || !is(names, Form::Tuple))
        return {};
    const std::uint64_t count = std::min(m_memory.word(cells + kObjectLength), kMostNames);
    const Address firstName = names + m_layout.tupleItems + 8 * (m_memory.word(names + kObjectLength) - count);
    std::vector<Attribute> closure;
    for (std::uint64_t i = 0; i < count; ++i)
        if (std::string name = text(m_memory.word(firstName + 8 * i)); !name.empty())
            closure.push_back(
                {std::move(name), m_memory.word(m_memory.word(cells + m_layout.tupleItems + 8 * i) + kCellValue)});
    return closure;
}

std::vector<Attribute> Objects::localsOf(Address frame) {
    std::vector<Attribute> locals;
    const Address code = m_memory.word(frame + m_layout.frameCode) & ~kReferenceTags;
    const auto add = [&](Address names) {
        const std::uint64_t count = is(names, Form::Tuple) ? m_memory.word(names + kObjectLength) : 0;
        for (std::uint64_t i = 0; i < std::min(count, kMostNames); ++i)
            locals.push_back({text(m_memory.word(names + m_layout.tupleItems + 8 * i)),
                              m_memory.word(frame + m_layout.frameLocals + 8 * locals.size()) & ~kReferenceTags});
    };
    if (!is(code, Form::Code))
        return locals;
    add(m_memory.word(code + m_layout.codeLocalNames));
    if (m_layout.minor == 10) // The names of its cells have a tuple of their own, two fields on.
        add(m_memory.word(code + m_layout.codeLocalNames + 16));
    return locals;
}

// Its state is a C++ object with no stable layout, but the only frame object in there is the one where it stopped.
std::vector<Address> Objects::framesOfGreenlet(Address greenlet) {
    constexpr Address kState = 32;
    constexpr Address kStateBytes = 256;
    constexpr Address kInterpreterFrame = 24;
    constexpr std::size_t kMostFrames = 256;
    const Address state = m_memory.word(greenlet + kState);
    Address frame = 0;
    for (Address field = state; field < state + kStateBytes && frame == 0 && state % 8 == 0; field += 8)
        if (const Address value = m_memory.word(field); is(value, Form::Frame))
            frame = m_layout.minor == 10 ? value : m_memory.word(value + kInterpreterFrame);
    std::vector<Address> frames;
    for (; frames.size() < kMostFrames && is(m_memory.word(frame + m_layout.frameCode) & ~kReferenceTags, Form::Code);
         frame = m_memory.word(frame + m_layout.framePrevious))
        frames.insert(frames.begin(), frame);
    return frames;
}

Objects::Name Objects::nameOfType(Address type) {
    const std::string full = m_memory.text(m_memory.word(type + m_layout.typeName), 200);
    if (const std::size_t dot = full.rfind('.'); dot != std::string::npos)
        return {full.substr(0, dot), full.substr(dot + 1)};
    if (!Type{.flags = m_memory.word(type + m_layout.typeFlags)}.isClass())
        return {"builtins", full};
    const std::string qualified = text(m_memory.word(type + m_layout.typeQualifiedName));
    return {text(itemOf(m_memory.word(type + m_layout.typeDict), "__module__")), qualified.empty() ? full : qualified};
}

Objects::Name Objects::nameOfFunction(Address code, Address globals) {
    return {text(itemOf(globals, "__name__")), text(m_memory.word(code + m_layout.codeName))};
}

} // namespace tidemark::python

// The size of an object, and what it refers to.
#include "model/runtimes/python/objects.h"

#include <algorithm>
#include <bit>
#include <thread>

namespace tidemark::python {

void Objects::addWords(Address first, std::uint64_t count, std::uint64_t stride, std::vector<Address>& referents) {
    for (std::uint64_t i = 0; i < std::min(count, m_mostItems); ++i) {
        m_memory.budget().step();
        if (const Address word = m_memory.word(first + i * stride)) {
            if (referents.size() == referents.capacity()) // It doubles now.
                m_memory.budget().take(Bytes(2 * referents.size() * sizeof word));
            referents.push_back(word);
        }
    }
}

std::optional<Bytes> Objects::buffer(Address start, std::uint64_t count, std::uint64_t each) {
    const bool sound = count == 0 || (count >> 44 == 0 && each >> 20 == 0 && m_memory.holds(start, count * each));
    if (sound && count > 0)
        m_buffers.push_back(start);
    return sound ? std::optional(Bytes(count * each)) : std::nullopt;
}

/// Any field may be a reference, whatever the type. Those that lead to no live object are dropped later.
void Objects::addFields(Address object, const Type& type, std::vector<Address>& referents) {
    const bool itemsFollow = type.itemSize != 0 && type.form != Form::Type && type.form < Form::Generator;
    const std::int64_t end = type.form == Form::Generator && m_layout.generatorFrame ? m_layout.generatorFrame
                             : type.form == Form::Code ? type.weakList // Some later fields are never initialised.
                             : itemsFollow && type.form != Form::Plain ? 0
                                                                       : type.basicSize;
    for (std::int64_t offset = type.fieldsFrom; offset + 8 <= end; offset += 8)
        if (const Address word = m_memory.word(object + offset); word != 0 && offset != type.weakList)
            referents.push_back(word);
    if (type.dictOffset == 0 && !(type.flags & m_layout.managedDictFlag))
        return;
    if (const Address dict = dictOf(object, type))
        referents.push_back(dict);
    if (const Address values = type.sharedKeys ? valuesOf(object, type) : 0) {
        addWords(values, keysAt(type.sharedKeys).count, 8, referents);
        if (!(type.flags & m_layout.inlineValuesFlag))
            addValuesBuffer(values);
    }
}

/// In 3.11 and 3.12 the values of a split table follow a prefix, whose last byte is its size.
void Objects::addValuesBuffer(Address values) {
    m_buffers.push_back(values - (m_layout.minor == 11 || m_layout.minor == 12 ? m_memory.part(values - 1, 1) : 0));
}

/// The order is a linked list, with a table that leads to its nodes. It has no public header.
void Objects::addOrderBuffers(Address dict, std::uint64_t length) {
    constexpr Address kFirstNode = 48;
    constexpr Address kTableOfNodes = 64;
    constexpr Address kNextNode = 16;
    m_buffers.push_back(m_memory.word(dict + kTableOfNodes));
    for (Address node = m_memory.word(dict + kFirstNode); node != 0 && length-- > 0;
         node = m_memory.word(node + kNextNode)) {
        m_memory.budget().step();
        m_buffers.push_back(node);
    }
}

void Objects::addFrame(Address frame, std::uint64_t room, std::vector<Address>& referents) {
    const Address locals = frame + m_layout.frameLocals;
    const Address code = m_memory.word(frame + m_layout.frameCode) & ~kReferenceTags;
    std::int64_t count = 0;
    if (m_layout.frameStack)
        count += std::int64_t(m_memory.word(frame + m_layout.frameStack) - locals) / 8;
    if (m_layout.frameDepth)
        count += std::int32_t(m_memory.word(frame + m_layout.frameDepth));
    if (count < 0) // It is running, and the depth of its stack is in a register.
        count = std::int64_t(m_memory.word(m_memory.word(code + m_layout.codeLocalNames) + kObjectLength));
    referents.push_back(code);
    for (std::uint64_t i = 0; i < std::min<std::uint64_t>(count, room); ++i)
        referents.push_back(m_memory.word(locals + 8 * i) & ~kReferenceTags);
}

std::optional<Bytes> Objects::inspectDict(Address dict, Form form, std::vector<Address>& referents) {
    const Address table = m_memory.word(dict + m_layout.dictKeys);
    const Address values = m_memory.word(dict + m_layout.dictValues);
    const Keys keys = keysAt(table);
    if (keys.slots == 0)
        return {};
    m_buffers.push_back(table);
    if (form == Form::OrderedDict)
        addOrderBuffers(dict, keys.count);
    if (values) {
        addValuesBuffer(values);
        addWords(values + m_layout.valuesItems, keys.count, 8, referents);
    } else {
        addWords(keys.firstKey, keys.count, keys.stride, referents);
        addWords(keys.firstKey + 8, keys.count, keys.stride, referents);
    }
    // The word before the count of entries is the room that is left.
    const std::uint64_t valueRoom =
        m_layout.minor == 10 ? keys.slots * 2 / 3 : keys.count + m_memory.part(table + m_layout.keysEntries - 8, 1);
    const bool valuesAreInline = m_layout.valuesItems && m_memory.part(values + 2, 1) != 0;
    const std::uint64_t order = 8 * keys.slots + 32 * std::min(keys.count, m_memory.word(dict + m_layout.dictUsed));
    return (m_memory.word(table) == 1 ? keys.bytes : 0) + Bytes(values && !valuesAreInline ? 8 * valueRoom : 0) +
           Bytes(form == Form::OrderedDict && keys.count > 0 ? order : 0);
}

std::optional<Bytes> Objects::inspectTable(Address object, Form form, std::vector<Address>& referents) {
    if (form == Form::Dict || form == Form::OrderedDict)
        return inspectDict(object, form, referents);
    if (form == Form::Deque)
        return inspectDeque(object, referents);
    const bool list = form == Form::List;
    const Address items = m_memory.word(object + (list ? m_layout.listItems : m_layout.setTable));
    // While a list is being sorted, it claims to be empty with room for -1.
    const std::uint64_t room = list ? std::max<std::int64_t>(0, m_memory.word(object + m_layout.listAllocated))
                                    : m_memory.word(object + m_layout.setMask) + 1;
    const std::uint64_t count = list ? m_memory.word(object + kObjectLength) : room;
    const auto bytes = count <= room ? buffer(items, room, list ? 8 : 16) : std::nullopt;
    if (bytes)
        addWords(items, count, list ? 8 : 16, referents);
    return bytes && !list && room == 8 ? 0 : bytes; // A small set's table is part of it.
}

// The next types have no public header. The tests check them against sys.getsizeof.
std::optional<Bytes> Objects::inspectDeque(Address deque, std::vector<Address>& referents) {
    constexpr std::uint64_t kBlockItems = 64;
    std::uint64_t left = m_memory.word(deque + kObjectLength);
    std::uint64_t first = m_memory.word(deque + 40);
    if (left >> 30 != 0 || first > kBlockItems)
        return {};
    Bytes bytes = 0;
    Address revisited = 0;
    std::uint64_t blocks = 0;
    // The remembered block moves on at each power of two, which finds any loop.
    for (Address block = m_memory.word(deque + 24); block && block != revisited && (left > 0 || blocks == 0);) {
        const std::uint64_t count = std::min(left, kBlockItems - first);
        addWords(block + 8 + 8 * std::exchange(first, 0), count, 8, referents);
        m_buffers.push_back(block);
        left -= count;
        bytes += 8 * (kBlockItems + 2);
        revisited = std::has_single_bit(++blocks) ? block : revisited;
        block = m_memory.word(block + 8 + 8 * kBlockItems);
    }
    return bytes;
}

std::optional<Bytes> Objects::inspectNumPyArray(Address array, std::vector<Address>& referents) {
    constexpr std::uint64_t kOwnsData = 4;
    const Address data = m_memory.word(array + 16);
    const std::uint64_t axes = m_memory.part(array + 24, 4);
    if (axes > 64)
        return {};
    m_buffers.push_back(m_memory.word(array + 32));
    referents.push_back(m_memory.word(array + 48)); // What it is a view of.
    // An array that owns its data is dense, so its longest reach is its size, whatever NumPy's version and the dtype.
    std::uint64_t size = 8;
    for (std::uint64_t axis = 0; axis < axes && size != 0; ++axis) {
        const std::uint64_t length = m_memory.word(m_memory.word(array + 32) + 8 * axis);
        const std::uint64_t stride = m_memory.word(m_memory.word(array + 40) + 8 * axis);
        size = length == 0 ? 0 : length > 1 || axes == 1 ? std::max(size, length * stride) : size;
    }
    const auto bytes = buffer(data, m_memory.word(array + 64) & kOwnsData ? size : 0, 1);
    if (bytes && m_memory.part(m_memory.word(array + 56) + 24, 1) == 'O')
        addWords(data, *bytes / 8, 8, referents);
    return bytes ? std::optional(*bytes + Bytes(16 * axes)) : std::nullopt;
}

std::optional<Bytes> Objects::inspectString(Address string, const Type& type) {
    const auto text = Characters::of(m_layout, string, std::ref(m_memory));
    auto bytes = text.width ? buffer(text.data, text.length + 1, text.width) : std::nullopt;
    if (bytes && text.compact)
        *bytes += Bytes(text.data - string) - type.basicSize;
    if (const Address utf8 = text.ascii ? 0 : m_memory.word(string + m_layout.asciiData + 8); bytes && utf8)
        *bytes += buffer(utf8, m_memory.word(string + m_layout.asciiData) + 1, 1).value_or(0);
    return bytes;
}

/// Until 3.12 its items are in a list, and then in a ring whose empty places are null.
Bytes Objects::inspectQueue(Address queue, std::vector<Address>& referents) {
    const Address ring = m_memory.word(queue + 40);
    const Bytes bytes = m_layout.minor < 13 ? 0 : buffer(ring, m_memory.word(queue + 48), 8).value_or(0);
    addWords(ring, bytes / 8, 8, referents);
    return bytes;
}

/// Its attributes and children are in a record apart, which itself has room for four children.
Bytes Objects::inspectXmlElement(Address element, std::vector<Address>& referents) {
    constexpr Bytes kRecord = 64;
    const Address record = m_memory.word(element + 40);
    if (record == 0)
        return 0;
    m_buffers.push_back(record);
    referents.push_back(m_memory.word(record));
    const std::uint64_t room = m_memory.word(record + 16);
    const Address children = m_memory.word(record + 24);
    const Bytes bytes = buffer(children, room, 8).value_or(0);
    addWords(children, std::min<std::uint64_t>(m_memory.word(record + 8), bytes / 8), 8, referents);
    return kRecord + (children == record + 32 ? 0 : bytes);
}

/// The frame is part of it from 3.11 on, and holds stale references once it has been cleared.
Address Objects::frameOf(Address generator) {
    if (m_layout.generatorFrame == 0)
        return m_memory.word(generator + 16);
    const auto state = std::int8_t(m_memory.part(generator + m_layout.generatorState, 1));
    return state < std::int8_t(m_layout.generatorCleared) ? generator + m_layout.generatorFrame : 0;
}
Bytes Objects::inspectGenerator(Address generator, std::vector<Address>& referents) {
    const Address frame = generator + m_layout.generatorFrame;
    const Address code = m_memory.word(frame + m_layout.frameCode) & ~kReferenceTags;
    if (m_layout.generatorFrame == 0 || !is(code, Form::Code))
        return 0;
    const std::uint64_t slots = m_memory.part(m_memory.word(code + m_layout.codeLocalNames) + kObjectLength, 2) +
                                m_memory.part(code + m_layout.codeStackSize, 2);
    if (frameOf(generator))
        addFrame(frame, slots, referents);
    return Bytes(8 * slots);
}

std::optional<Bytes> Objects::inspectContents(Address object, const Type& type, std::vector<Address>& referents) {
    std::uint64_t length = type.itemSize ? m_memory.word(object + kObjectLength) : 0;
    switch (type.form) {
    case Form::String:
        return inspectString(object, type);
    case Form::Integer:
        length = m_layout.digitCountShift ? length >> m_layout.digitCountShift : length >> 63 ? -length : length;
        return buffer(object, std::max<std::uint64_t>(length, m_layout.minor > 10), type.itemSize);
    case Form::Bytearray: // Its data pointer follows the size. From 3.15 on, the data has the header of a bytes object.
        length = m_memory.word(object + m_layout.bytearrayAllocated);
        return buffer(m_memory.word(object + m_layout.bytearrayAllocated + 8), length, 1).value_or(0) +
               (length > 0 && m_layout.minor >= 15 ? 33 : 0);
    case Form::Array:
        return buffer(m_memory.word(object + 24), m_memory.word(object + 32),
                      m_memory.part(m_memory.word(object + 40) + 4, 4));
    case Form::NumPyArray:
        return inspectNumPyArray(object, referents);
    case Form::WeakReference: // Only its callback is a real reference.
        referents.push_back(m_memory.word(object + 24));
        return 0;
    case Form::Generator:
        return inspectGenerator(object, referents);
    case Form::Greenlet:
        for (const Address frame : framesOfGreenlet(object))
            for (const Attribute& local : localsOf(frame))
                referents.push_back(local.value);
        return 0;
    case Form::XmlElement:
        return inspectXmlElement(object, referents);
    case Form::SimpleQueue:
        return inspectQueue(object, referents);
    case Form::StringIo: // Text is gathered in a str, behind a pointer from 3.14 on, until a seek makes it a buffer.
        if (m_layout.minor >= 14)
            referents.push_back(m_memory.word(m_memory.word(object + 56)));
        return buffer(m_memory.word(object + 16), m_memory.word(object + 40), 4).value_or(0);
    case Form::Frame:
        if (m_layout.minor == 10)
            addFrame(object, std::min<std::uint64_t>(length, 1024), referents);
        else if (const Address frame = m_memory.word(object + 24); frame - object <= std::uint64_t(type.basicSize))
            addFrame(frame, 1024, referents); // It has returned, and a traceback keeps its locals.
        return buffer(object, length, type.itemSize).value_or(0);
    case Form::Tuple:
        if (!buffer(object, length, 8))
            return {};
        addWords(object + m_layout.tupleItems, length, 8, referents);
        return 8 * length;
    case Form::Plain: // Not all types with items keep their number in the usual place.
        return length < 65536 ? buffer(object, length, type.itemSize).value_or(0) : 0;
    default:
        return buffer(object, length, type.itemSize);
    }
}

/// An interpreter that is linked to a fixed address has pointers low enough to pass for a reference count. Then dead
/// memory can look like an int of any size. The program's own static objects never die, and in 3.11 their counts are
/// near 10^9, which is an address whenever the heap happens to lie there.
bool Objects::beginsWithPointer(Address object) {
    constexpr Address kLowestProgram = 0x400000;
    constexpr Address kImmortal = 0x80000000;
    const Address word = m_memory.word(object);
    if (word < kLowestProgram || word >= kImmortal || word % 8 != 0 || !m_memory.holds(word, 8))
        return false;
    const Mapping* home = m_memory.mappingAt(object);
    return !home || !home->path.starts_with('/');
}

/// A table that moved or was resized while we read it would take all of its items out of the census.
std::optional<Bytes> Objects::inspectLargeTable(Address object, Form form, std::vector<Address>& referents) {
    constexpr int kAttempts = 4;
    constexpr std::uint64_t kSlowToMove = 4096;
    constexpr std::uint64_t kWorthAReload = 32768; // Of the mappings.
    const Address pointer = object + (form == Form::Set                                 ? m_layout.setTable
                                      : form == Form::Dict || form == Form::OrderedDict ? m_layout.dictKeys
                                                                                        : m_layout.listItems);
    const std::size_t before = referents.size();
    std::optional<Bytes> contents;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
        // Moving a million entries takes a while. The program makes new tables meanwhile, so the waits are few.
        if (attempt > 0 && m_waitsLeft > 0 && m_memory.word(object + kObjectLength) >= kSlowToMove) {
            --m_waitsLeft;
            std::this_thread::sleep_for(std::chrono::milliseconds(1 << 2 * attempt));
        }
        m_memory.forget(object, 64);
        const Address table = m_memory.word(pointer);
        const std::uint64_t length = std::min<std::uint64_t>(m_memory.word(object + kObjectLength), 1 << 24);
        if (form != Form::Deque) { // It may lie in a mapping that is newer than the census.
            if (!m_memory.mappingAt(table + length * 8 - 8))
                m_memory.holds(table, std::max(length * 8, kWorthAReload));
            m_memory.forget(table, length * (form == Form::List ? 8 : 48));
        }
        referents.resize(before);
        m_buffers.clear();
        contents = inspectTable(object, form, referents);
        m_memory.forget(object, 64);
        // A dict's new table is in place before its entries are.
        if (contents && (form == Form::Deque || m_memory.word(pointer) == table) &&
            referents.size() - before >= length / 2)
            break;
    }
    return contents;
}

Bytes Objects::inspect(Address object, const Type& type, std::vector<Address>& referents) {
    constexpr std::uint64_t kLargeTable = 256;
    m_buffers.clear();
    if (!type.collected() && beginsWithPointer(object))
        return 0;
    std::optional<Bytes> contents;
    if (type.form < Form::List || type.form > Form::Deque)
        contents = inspectContents(object, type, referents);
    else if (m_memory.word(object + kObjectLength) < kLargeTable)
        contents = inspectTable(object, type.form, referents);
    else
        contents = inspectLargeTable(object, type.form, referents);
    if (!contents)
        return 0;
    addFields(object, type, referents);
    return type.basicSize + *contents + Bytes(headerOf(type));
}

} // namespace tidemark::python

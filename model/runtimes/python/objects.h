// Reads single objects of a program that keeps running. Anything may be torn, so nothing is believed unchecked.
#pragma once

#include "model/core/units.h"
#include "model/runtimes/python/interpreter.h"
#include "model/runtimes/python/layouts.h"
#include "model/runtimes/target_memory.h"

#include <optional>

namespace tidemark::python {

/// What a type, or the built-in type that it extends, needs beyond a look at its fixed fields.
enum class Form {
    Plain,
    String,
    Integer,
    Bytes,
    Bytearray,
    Tuple,
    List,
    Dict,
    OrderedDict,
    Set,
    Deque,
    Array,
    NumPyArray,
    WeakReference,
    Generator,
    Frame,
    Code,
    Type,
    Module,
    LruCache,
    SimpleQueue,
    StringIo,
    Greenlet,
    XmlElement,
    ThreadLocal,
    Function,
    Cell
};

struct Type {
    Address address = 0;
    std::uint32_t index = 0; ///< In Objects::types().
    Form form = Form::Plain;
    std::uint64_t flags = 0;
    std::int64_t basicSize = 0;
    std::int64_t itemSize = 0;
    std::int64_t weakList = 0;
    std::int64_t dictOffset = 0;
    std::int64_t fieldsFrom = 16; ///< Where the fields begin that may hold references.
    Address sharedKeys = 0;
    bool coroutine = false;
    bool eventLoop = false;
    bool recycled = false; ///< The interpreter keeps freed ones on a list, and uses them again without allocating.
    /// It is, or extends, a type of an extension, whose fields may lead to structures of its own. The blocks of the
    /// interpreter's types are buffers, with whatever stale words their memory had.
    bool ofExtension = false;

    bool collected() const { return flags & 1 << 14; }
    bool isClass() const { return flags & 1 << 9; }
};

constexpr Address kCellValue = 16;

struct Attribute {
    std::string name;
    Address value = 0;
};

class Objects {
public:
    /// The collector's two links come before an object that it may track.
    static constexpr Address kCollectorHeader = 16;

    Objects(const Interpreter& interpreter, TargetMemory& memory)
        : m_layout(layoutOf(interpreter.identity.minor())), m_typeType(interpreter.typeType), m_memory(memory) {}

    /// Null unless there is a live object at this address.
    const Type* typeAt(Address object) {
        // A block that was freed begins with a pointer, or with 0.
        const std::uint64_t count = object % 8 == 0 ? m_memory.word(object) : 0;
        if (std::uint32_t(count) == 0 || (count >> 32 & 0xFFFF) != 0)
            return nullptr;
        const Address type = m_memory.word(object + kObjectType);
        const Type* const* known = type ? m_typesByAddress.find(type) : nullptr;
        return known ? *known : learnType(type);
    }
    /// The same, but null for a built-in type too, which is part of the binary and not of the heap.
    const Type* typeInHeapAt(Address object) {
        const Type* type = typeAt(object);
        const bool builtIn =
            type && type->form == Form::Type && !Type{.flags = m_memory.word(object + m_layout.typeFlags)}.isClass();
        return builtIn ? nullptr : type;
    }
    const std::deque<Type>& types() const { return m_types; }
    bool is(Address object, Form form);

    /// The size as docs/python.md defines it, or 0 if the object is torn. Adds what it may refer to.
    Bytes inspect(Address object, const Type& type, std::vector<Address>& referents);
    /// From now on, it adds only the first so many items of a container.
    void limitItems(std::uint64_t most) { m_mostItems = most; }
    /// Where the allocations begin that the last inspected object keeps apart from itself, and that its size includes.
    const std::vector<Address>& buffers() const { return m_buffers; }
    /// How far before an object its allocation begins.
    Address headerOf(const Type& type) const {
        return (type.collected() ? kCollectorHeader : 0) + (type.flags & m_layout.preheaderFlags ? 16 : 0);
    }

    // object_names.cpp
    /// Empty for anything but a str.
    std::string text(Address string);
    /// A dict's entries whose keys are strings.
    std::vector<Attribute> itemsOf(Address dict);
    Address itemOf(Address dict, std::string_view key);
    /// An instance's or a class's, without the special ones but for a bound method's object.
    std::vector<Attribute> attributesOf(Address object, const Type& type);
    /// The cells of a function, each with its value.
    std::vector<Attribute> closureOf(Address function);
    std::vector<Attribute> localsOf(Address frame);
    /// Its __dict__, if it has been given one.
    Address dictOf(Address object, const Type& type);
    struct Name {
        std::string module;
        std::string qualified;
    };
    Name nameOfType(Address type);
    Name nameOfFunction(Address code, Address globals);
    /// A generator's or a coroutine's, or 0 once it has finished.
    Address frameOf(Address generator);
    /// Those of a suspended greenlet, outermost first.
    std::vector<Address> framesOfGreenlet(Address greenlet);

    const Layout& layout() const { return m_layout; }
    TargetMemory& memory() { return m_memory; }

private:
    /// The table behind a dict, or behind the instances of a class.
    struct Keys {
        Address firstKey = 0; ///< Its value follows it, unless the values are kept apart.
        std::uint64_t count = 0;
        std::uint64_t stride = 0;
        std::uint64_t slots = 0;
        Bytes bytes = 0;
    };

    const Type* learnType(Address address);
    bool isType(Address address, int depth);
    void chooseForm(Type& type);
    Keys keysAt(Address keys);
    Address valuesOf(Address object, const Type& type);

    void addWords(Address first, std::uint64_t count, std::uint64_t stride, std::vector<Address>& referents);
    void addFields(Address object, const Type& type, std::vector<Address>& referents);
    void addFrame(Address frame, std::uint64_t room, std::vector<Address>& referents);
    void addValuesBuffer(Address values);
    void addOrderBuffers(Address dict, std::uint64_t length);
    bool beginsWithPointer(Address object);
    /// These return the bytes beyond the basic size, or nothing if the object is torn.
    std::optional<Bytes> inspectLargeTable(Address object, Form form, std::vector<Address>& referents);
    std::optional<Bytes> inspectContents(Address object, const Type& type, std::vector<Address>& referents);
    std::optional<Bytes> inspectTable(Address object, Form form, std::vector<Address>& referents);
    std::optional<Bytes> inspectDict(Address dict, Form form, std::vector<Address>& referents);
    std::optional<Bytes> inspectDeque(Address deque, std::vector<Address>& referents);
    std::optional<Bytes> inspectNumPyArray(Address array, std::vector<Address>& referents);
    Bytes inspectQueue(Address queue, std::vector<Address>& referents);
    Bytes inspectXmlElement(Address element, std::vector<Address>& referents);
    Bytes inspectGenerator(Address generator, std::vector<Address>& referents);
    std::optional<Bytes> inspectString(Address string, const Type& type);
    std::optional<Bytes> buffer(Address start, std::uint64_t count, std::uint64_t each);

    Layout m_layout;
    Address m_typeType;
    TargetMemory& m_memory;
    std::deque<Type> m_types;
    AddressMap<const Type*> m_typesByAddress;
    std::vector<Address> m_buffers;
    int m_waitsLeft = 9;
    std::uint64_t m_mostItems = UINT64_MAX;
};

} // namespace tidemark::python

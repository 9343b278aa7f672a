// V8's objects in a copy of their pages: what each is, how large, and what its strings and properties say.
#pragma once

#include "model/runtimes/graph/dominators.h"
#include "model/runtimes/graph/heap_copy.h"
#include "model/runtimes/node/layout.h"

#include <deque>
#include <functional>

namespace tidemark::node {

/// A word of an object: a small integer, a pointer or a weak pointer.
using Value = std::uint64_t;

inline bool isPointer(Value value) {
    return (value & 7) == 1;
}
inline bool isInteger(Value value) {
    return std::uint32_t(value) == 0;
}
inline std::int32_t integerOf(Value value) {
    return std::int32_t(value >> 32);
}
inline Address addressOf(Value pointer) {
    return pointer - 1;
}
inline Value pointerTo(Address address) {
    return address + 1;
}

/// The words of a program's object that come after its map, its properties and its elements.
inline constexpr std::size_t kFirstOwnField = 3;

/// What V8 calls a map: it describes all objects that point to it with their first word.
struct Shape {
    Value map = 0;
    std::uint32_t number = 0;
    Role role = Role::Other;
    std::uint16_t instanceType = 0;
    std::uint8_t words = 0; ///< 0 if each object has a size of its own.
    std::uint8_t firstField = 0;
    std::uint8_t kinds = 0; ///< Of its elements, and in the lowest bit of its constructor.
    std::uint32_t flags = 0;
};

struct Property {
    Value key = 0;
    Value value = 0;
};

class Objects {
public:
    /// Both must outlive this.
    Objects(const Layout& layout, HeapCopy& copy) : m_layout(layout), m_copy(copy) {}

    const Layout& layout() const { return m_layout; }

    /// From its start to the end of its page. Empty if it is no pointer into the copy.
    std::span<Value> wordsOf(Value object) { return m_copy.wordsFrom(addressOf(object)); }
    /// 0 if there is no such word.
    Value field(Value object, std::size_t place) {
        const auto words = wordsOf(object);
        return place < words.size() ? words[place] : 0;
    }
    /// Null unless an object begins with this word.
    const Shape* shapeBy(Value header);
    const Shape* shapeOf(Value object) { return shapeBy(field(object, 0)); }
    Role roleOf(Value object);
    /// In words, and no more than there are.
    std::size_t sizeOf(std::span<const Value> words, const Shape& shape);
    /// The values of an array that has a length first.
    std::span<const Value> slotsOf(Value array);

    /// The copy's first word of an object says which node it is, once it is one. Nodes are noted in their order.
    void note(Value& header, const Shape& shape);
    /// 0 if it is none.
    Node nodeBy(Value header) const {
        return header >> 32 == kNoted && Node(header) < m_shapesOfNodes.size() ? Node(header) : 0;
    }
    Node nodeOf(Value object) { return nodeBy(field(object, 0)); }
    /// For a node that is not in V8's pages.
    void noteOutsider() { m_shapesOfNodes.push_back(0); }
    const Shape& shapeOfNode(Node node) const { return m_shapes[m_shapesOfNodes[node]]; }

    /// Of a string, or the description of a symbol, in UTF-8. It ends after `most` characters.
    std::string textOf(Value name, std::size_t most = kLongestName);
    /// The line, from 1, in which a character of a string lies. 0 if it cannot be read.
    int lineAt(Value text, std::int64_t position);

    /// Its own that have names and values, but no more than `most`.
    std::vector<Property> propertiesOf(Value object, std::size_t most = kMostProperties);
    /// 0 if it has none of that name.
    Value property(Value object, std::string_view name);
    /// Whether it keeps its properties in a hash table, as an object does that is used as one.
    static bool isDictionary(const Shape& shape) { return shape.flags >> 21 & 1; }
    static bool isPrototype(const Shape& shape) { return shape.flags >> 20 & 1; }
    /// Of a string: whether each character takes two bytes.
    static bool isWide(const Shape& shape) { return !(shape.instanceType & 8); }
    /// Whether its class extends another.
    static bool isDerived(const Shape& shape) { return !(shape.kinds & 1); }
    bool hasSparseElements(const Shape& shape) const {
        return unsigned(shape.kinds >> 2) == m_layout.dictionaryElements;
    }
    /// What a cell holds, and any other value as it is.
    Value unwrapped(Value value) { return roleOf(value) == Role::Cell ? field(value, 1) : value; }

private:
    static constexpr std::uint64_t kNoted = 0xfff7'1de4; ///< No address begins so.
    static constexpr std::size_t kLongestName = 200;
    static constexpr std::size_t kMostProperties = 20'000;

    using Characters = std::function<void(std::span<const char> bytes, bool areWide)>;

    bool isMap(Value map);
    std::size_t sizeUpToNextObject(std::span<const Value> words);
    void visitText(Value text, std::size_t most, const Characters& visit);
    std::vector<Property> describedProperties(Value object, const Shape& shape);

    const Layout& m_layout;
    HeapCopy& m_copy;
    std::deque<Shape> m_shapes{1};
    AddressMap<const Shape*> m_shapesByMap;
    std::vector<std::uint32_t> m_shapesOfNodes{0};
};

} // namespace tidemark::node

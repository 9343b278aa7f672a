// Finds the objects that roots lead to, and their types.
//
// Most of Go's objects do not say what they are, so each takes its type from a pointer to it. Those that have one are
// read first, so that an object counts as untyped only if no typed path leads to it. In such an object, any word that
// points to another counts as a reference. Objects without pointers are never read, which keeps weak pointers weak.
#pragma once

#include "model/runtimes/go/program.h"
#include "model/runtimes/go/spans.h"
#include "model/runtimes/graph/object_graph.h"

#include <set>

namespace tidemark::go {

/// What an object has to do with its type.
enum class Form : std::uint8_t {
    Unknown,
    Value,
    Array,   ///< Of values.
    Text,    ///< The bytes of a string.
    Map,     ///< The header of a map. The references in its storage count as its own.
    Storage, ///< Of a map or a channel.
    Channel, ///< Likewise.
    Closure,
    Stack,
    Variable, ///< No object: a root, or a container that lies within another object.
};

struct Object {
    Address address = 0; ///< After its header, if it has one.
    Node holder = 0;     ///< That through which it was found, by a typed pointer if possible.
    std::uint32_t firstEdge = 0;
    std::uint32_t edges = 0;
    std::uint32_t type : 24 = 0; ///< Its number, from 1.
    Form form : 4 = Form::Unknown;
    bool isRead : 1 = false;
    bool isGuess : 1 = false;  ///< Its type is that of a pointer to a part of it.
    bool isClosed : 1 = false; ///< No reference to it counts, but that of its owner.
};

class Tracer {
public:
    Tracer(Program& program, const Spans& spans, TargetMemory& memory);

    // For roots.
    Node addRoot(Address address, Form form = Form::Variable);
    /// Takes an object of the runtime's out of the tracing, since it leads to what its holders do not own. 0 if there
    /// is none at that address.
    Node close(Address address, const Type* type);
    /// What is referred to from now on is held by this node. Each may have one turn.
    void beginHolder(Node node);
    void addEdge(Node target);
    /// Makes the holder a variable with this value, which must outlive the tracer.
    void readVariable(const Type& type, Form form, Words value);
    /// `before` is the word before it, which may say what type it has.
    void referTo(Address pointer, std::uint64_t before = 0);
    void referToValue(Address pointer, const Type& type);
    /// `address` is where the value lies, or 0 in a stack.
    void readValue(const Type& type, Words value, Address address);
    void readMap(const Type& map, Words header);
    void readUntyped(Words words);

    /// Reads the objects whose types are known.
    void traceTyped();
    void traceAll();

    // The result.
    Node end() const { return Node(m_objects.size()); }
    const Object& operator[](Node node) const { return m_objects[node]; }
    const Type* typeOf(Node node) const { return m_objects[node].type ? &m_types[m_objects[node].type - 1] : nullptr; }
    std::span<const Node> edgesOf(Node node) const {
        return std::span(m_edges).subspan(m_objects[node].firstEdge, m_objects[node].edges);
    }
    /// That of the object in which this address lies, if it was reached.
    Node nodeAt(Address address) const;
    Words wordsOf(Node node) const;
    /// The arrays through which each sync.Pool has its objects. No edge leads to them, since those objects often still
    /// point to what they were last used for.
    const std::set<Node>& pools() const { return m_pools; }
    /// The type of an interface's value, by the interface's first word.
    const Type* typeBehind(std::uint64_t word);

private:
    /// A typed pointer to a part of an object.
    struct Hint {
        Node node = 0;
        const Type* type = nullptr;
        Address address = 0;
        std::uint64_t count = 0;
    };
    struct Closure {
        const Type* receiver = nullptr;
        const Type* captures = nullptr;
    };
    struct Found {
        Node node = 0;
        std::uint64_t size = 0;   ///< Without its header.
        std::uint64_t offset = 0; ///< Of the pointer.
        bool hasPointers = false;
    };

    Node add(const Object& object);
    void prefetchTargets(Words words) const;
    Found find(Address pointer);
    Found reach(Address pointer);
    void setType(Node node, const Type* type, Form form);
    void claim(const Found& found, const Type& type, Form form);
    void referToPart(const Found& found, const Type& type, Form form, std::uint64_t count);
    void referToSlice(const Type& slice, Words value);
    void referToBoxed(const Type* type, Address word);
    void readSlot(const Type& type, Words value, Address address);
    void readValues(const Type& type, Words words, Address address);
    Words adopt(Address pointer, const Type& container);
    void readChannel(const Type& channel, Words header);
    void readClosure(Node node, Words words);
    void read(Node node);
    void follow(const Hint& hint);

    Program& m_program;
    TypeTable& m_types;
    const Spans& m_spans;
    TargetMemory& m_memory;
    std::vector<Object> m_objects{1};
    std::vector<Node> m_edges;
    std::vector<Node> m_nodeOfPlace;
    std::unordered_map<Node, Words> m_values; ///< Of variables.
    std::set<Node> m_pools;
    std::deque<Node> m_typed;
    std::deque<Hint> m_hints;
    Node m_nextUntyped = 1;
    std::vector<Address> m_overflow; ///< Buckets of the map that is being read.
    AddressMap<const Type*> m_behind;
    AddressMap<Closure> m_closures; ///< By their code.
    AddressMap<bool> m_hinted;
    std::uint64_t m_hintWordsLeft = 0;
    Node m_holder = 0;
    bool m_recordsEdges = false; ///< It does not when an object is read again, for its types.
    bool m_readsMap = false;
    int m_depth = 0;
};

/// T for a method of *T, by the name of its function. Null for any other.
const Type* receiverOf(std::string_view function, TypeTable& types, TargetMemory& memory);

} // namespace tidemark::go

// A Go program's types, from the descriptors that its runtime needs for reflection. A stripped program has them too.
#pragma once

#include "model/runtimes/target_memory.h"

#include <deque>

namespace tidemark::go {

struct Type {
    enum class Kind : std::uint8_t {
        Plain, ///< It has no pointer.
        Pointer,
        Raw, ///< An unsafe.Pointer or a function: it does not say what it points to.
        String,
        Slice,
        Array,
        Struct,
        Map,
        Channel,
        Any,
        Interface,
        Pooled,   ///< From a sync.Pool to its objects.
        Overflow, ///< From one bucket of a map to the next.
    };
    /// Structs that are more than their fields.
    enum class Role : std::uint8_t { None, List, SyncMap, OldBucket, SwissGroup };

    struct Field {
        std::string name;
        std::uint64_t offset = 0;
        const Type* type = nullptr;
    };
    /// Where a value has something that leads on: a pointer of any kind, an array of such, a list or a sync.Map.
    struct Slot {
        std::uint64_t word = 0;
        const Type* type = nullptr;
    };

    Kind kind = Kind::Plain;
    Role role = Role::None;
    std::uint32_t number = 0; ///< Its place in the table.
    std::uint64_t size = 0;
    std::string name;    ///< "[]*tsdb.Head"
    std::string package; ///< The whole path, if it is a named struct.
    /// What it points to or consists of. For a map, that is its bucket or its group. It may be unknown.
    const Type* element = nullptr;
    std::vector<Field> fields;
    std::vector<Slot> slots;

    const Field* field(std::string_view fieldName) const;
    /// A named struct that is not the standard library's.
    bool isOwn() const;
};

/// By the numbers of the package reflect.
Type::Kind kindOfReflect(std::uint64_t kind);
/// 0 for a kind whose size is not fixed.
std::uint64_t sizeOfKind(Type::Kind kind);

class TypeTable {
public:
    explicit TypeTable(Mapping descriptors) : m_descriptors(std::move(descriptors)) {}
    TypeTable(const TypeTable&) = delete;

    const Mapping& descriptors() const { return m_descriptors; }
    const Type& operator[](std::uint32_t number) const { return m_types[number]; }
    std::size_t size() const { return m_types.size(); }

    // These give null for what they cannot find. A type lasts as long as the table.
    const Type* at(TargetMemory& memory, Address descriptor);
    /// That of the values which an interface has along with this table of methods.
    const Type* ofMethodTable(TargetMemory& memory, Address table);
    /// "net/http.conn". The first call searches all the descriptors.
    const Type* structNamed(TargetMemory& memory, std::string_view name);

    // These give a type that may be used once finish() has been called.
    const Type* begin(TargetMemory& memory, Address descriptor);
    /// For the caller to fill in, where there is no descriptor.
    Type& add();
    void finish(TargetMemory& memory);

private:
    bool isDescriptor(TargetMemory& memory, Address address) const;
    std::string nameAt(TargetMemory& memory, Address address) const;
    std::string nameOf(TargetMemory& memory, Address descriptor) const;
    std::string packageOfStruct(TargetMemory& memory, Address descriptor) const;
    void readParts(TargetMemory& memory, Type& type, Address descriptor);
    void recognise(Type& type);
    const Type* derived(Type::Kind kind, const Type* element);
    void addSlots(const Type& part, std::uint64_t offset, int depth, Type& whole, std::size_t& stepsLeft) const;

    Mapping m_descriptors;
    std::deque<Type> m_types;
    AddressMap<Type*> m_byDescriptor;
    std::vector<std::pair<Type*, Address>> m_begun; ///< Their parts have yet to be read.
    std::size_t m_finished = 0;
    std::optional<std::unordered_map<std::size_t, Address>> m_structs; ///< By the hash of their names.
};

} // namespace tidemark::go

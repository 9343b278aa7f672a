// Follows variables and their fields by their types, and names each place that can hold pointers. It stops at
// containers, arrays and linked nodes, so it sees the few records that a program is built around, not their contents.
#pragma once

#include "model/core/census.h"
#include "model/runtimes/mappings.h"
#include "model/symbols/layout.h"

#include <deque>
#include <set>

namespace tidemark::native {

struct LocalValue {
    const LocalVariable* variable = nullptr;
    std::vector<Address> words; ///< 0 where they are not known.
};

struct NamedField {
    enum Rank {
        OfGlobal,
        OfLocal,
        LocalPointer, ///< It may only be looking at what another holds.
    };

    std::string name;     ///< "app.sessions", "AppState.sessions", "orders in main()".
    std::string variable; ///< That it is part of. Empty if it has a name of its own.
    Rank rank = OfGlobal;
    Mapping place;               ///< In static data or in the heap.
    std::vector<Address> values; ///< Of a local, which has no place.
};

/// What the walk needs to know of a process.
struct TypedMemory {
    std::function<Address(Address)> word;
    /// The bytes from this address to the end of its block, if it is at or near the start of one. Else 0.
    std::function<std::uint64_t(Address)> roomAt;
    /// The class that the vtable of the object at this address names, or null.
    std::function<const Layout*(Address)> classAt;
};

class FieldWalk {
public:
    explicit FieldWalk(TypedMemory memory) : m_memory(std::move(memory)) {}

    /// A record in the heap takes its name from the first of these calls that reaches it by the fewest pointers.
    void addGlobal(const std::string& name, Address address, const Layout& layout);
    void addLocal(const LocalValue& local);
    /// Follows the pointers that were found so far.
    void follow();

    const std::vector<NamedField>& fields() const { return m_fields; }

private:
    /// How the walk came to a value.
    struct Path {
        std::string name;
        std::string suffix; ///< Of each name: " in main()".
        std::string variable;
        NamedField::Rank rank = NamedField::OfGlobal;
        std::string separator = "."; ///< Before the next field.
        int pointers = 0;
        bool borrowed = false;
        const std::vector<Address>* words = nullptr; ///< Of a local, whose addresses then count from 0.
    };
    struct Pointee {
        Address address = 0;
        const Layout* layout = nullptr;
        Path path;
    };

    void visit(Address address, const Layout& layout, const Path& path, int depth);
    void name(Address address, std::uint64_t size, const Path& path);
    void enter(const Pointee& pointee);

    TypedMemory m_memory;
    std::vector<NamedField> m_fields;
    std::set<Address> m_records;
    std::set<Address> m_places;
    std::set<Address> m_pointedToByLocals;
    std::deque<Pointee> m_ahead;
    std::size_t m_visits = 0;
};

} // namespace tidemark::native

// What censuses of a heap have counted: bytes by owner, by type and by the stack that allocated them.
#pragma once

#include "model/core/ids.h"
#include "model/core/units.h"

#include <string>
#include <unordered_map>
#include <vector>

namespace tidemark {

/// Run files store these numbers.
enum class OwnerKind {
    Module,   ///< Above its globals, and the owner of those that are small.
    Function, ///< Above its locals. Its length is the number of its calls that have not returned.
    Global,
    Local,
    Cache,
    Field,
    Key,
    Shared, ///< By a few owners that its name lists.
    // Those that no root reaches:
    Lost,    ///< Nothing points to it.
    HeldByC, ///< It counts references that no object has.
    Garbage,
    NoName, ///< Blocks that were sampled, and that the graph does not have.
    /// The census cannot say whose it is, so it is never named as a cause.
    Untold,
};

inline bool isUnreached(OwnerKind kind) {
    return kind >= OwnerKind::Lost && kind <= OwnerKind::NoName;
}

/// What keeps objects alive. Owners form a tree, and each object counts for one node of it.
struct Owner {
    std::string name; ///< The whole path, as its runtime spells it.
    OwnerKind kind = OwnerKind::Global;
    OwnerId parent = OwnerId::Unknown; ///< Always a lower id.
};

/// Those that are the same in every runtime.
namespace owners {
inline const Owner kShared{"Shared", OwnerKind::Untold};
inline const Owner kNotTraced{"Not traced", OwnerKind::Untold};
inline const Owner kOtherMemory{"Other mapped memory", OwnerKind::Untold};
inline const Owner kOthers{"Other owners", OwnerKind::Untold};
inline const Owner kLost{"Lost", OwnerKind::Lost};
inline const Owner kHeldByC{"Held by C code", OwnerKind::HeldByC};
inline const Owner kGarbage{"Garbage that awaits collection", OwnerKind::Garbage};
inline const Owner kNoName{"Held by no name", OwnerKind::NoName};
/// Not of every runtime, but its remedy is advice of its own.
inline const Owner kOutputHistory{"IPython's Out history", OwnerKind::Global};
} // namespace owners

/// Run files store these numbers.
enum class TypeKind {
    Class,
    Blocks,    ///< Memory without a class.
    TaskStack, ///< Of a goroutine or the like, which lies in the heap.
    ThreadStack,
    General,  ///< A class that every program keeps its data in, such as Object or String. It says little.
    Storage,  ///< What a runtime keeps for other objects, such as the table of a map. It says less.
    Closures, ///< Of one function, which says who made them.
};

/// The others are named in the plural, and are no objects to the programmer.
inline bool isClass(TypeKind kind) {
    return kind != TypeKind::Blocks && kind != TypeKind::Storage && kind != TypeKind::Closures;
}

struct ObjectType {
    std::string name;
    TypeKind kind = TypeKind::Class;
};

/// Ids count from 1.
struct ObjectNames {
    std::vector<Owner> owners;
    std::vector<ObjectType> types;

    const Owner& operator[](OwnerId id) const { return owners[std::size_t(id) - 1]; }
    const ObjectType& operator[](TypeId id) const { return types[std::size_t(id) - 1]; }
};

/// The global or the local that an owner is a part of, or else itself.
OwnerId variableOf(const ObjectNames& names, OwnerId owner);
/// With a local as its programmer knows it: "rows.cache in main()". Any other owner has its own name.
std::string plainNameOf(const ObjectNames& names, OwnerId owner);

/// Gives each name one id.
class NameIndex {
public:
    OwnerId idOf(const Owner& owner);
    TypeId idOf(const ObjectType& type);
    /// With the owners above it.
    OwnerId idOf(const ObjectNames& from, OwnerId owner);

    const ObjectNames& all() const { return m_names; }
    const Owner& operator[](OwnerId id) const { return m_names[id]; }
    const ObjectType& operator[](TypeId id) const { return m_names[id]; }

private:
    ObjectNames m_names;
    std::unordered_map<std::string, OwnerId> m_owners;
    std::unordered_map<std::string, TypeId> m_types;
};

struct Count {
    Bytes bytes = 0;
    std::int64_t objects = 0;

    Count& operator+=(const Count& other) {
        bytes += other.bytes;
        objects += other.objects;
        return *this;
    }
    Count operator-(const Count& other) const { return {bytes - other.bytes, objects - other.objects}; }
    bool operator==(const Count&) const = default;
};

/// Any of them may be unknown. A sum by owner leaves out the holdings without one, and so does a sum by type.
struct HoldingKey {
    OwnerId owner{};
    TypeId type{};
    StackId stack{};

    auto operator<=>(const HoldingKey&) const = default;
};

struct Holding {
    HoldingKey key;
    Count count;
};

/// Of an owner that is a container.
struct Fill {
    OwnerId owner{};
    std::int64_t length = 0;
    std::int64_t capacity = 0; ///< 0 if there is no bound.

    bool operator==(const Fill&) const = default;
};

/// From an owner down to the bulk of what it keeps.
struct Chain {
    OwnerId owner{};
    std::vector<std::string> links;
};

/// A runtime lists all that it counted. In a run, a census lists only what is not as it was in its process's census
/// before, and what has gone is listed as 0.
struct Census {
    ProcessId process{};
    Time time{};
    bool hasOwners = false;
    bool hasTypes = false;
    std::vector<Holding> holdings;
    std::vector<Fill> fills;
    std::vector<Chain> chains;
};

/// Turns the whole censuses of one process into the changes that a run keeps.
class CensusDifferences {
public:
    Census changesIn(const Census& whole);

private:
    std::vector<Holding> m_holdings;
    std::vector<Fill> m_fills;
    std::unordered_map<OwnerId, Bytes> m_chained; ///< The size of each owner when its chain was last listed.
};

/// For older formats, which count types and owners apart: takes each holding out of the total of its type.
/// What exceeds that total loses its type. The `totals` have no owners.
std::vector<Holding> withTypeTotals(const std::vector<Holding>& holdings, const std::vector<Holding>& totals);

/// How much of a heap the roots reached.
struct Reach {
    Bytes named = 0;
    Bytes unreached = 0;

    static Reach of(const Census& whole, const ObjectNames& names);
    /// A container that moves while it is read seems to drop all that it holds.
    bool looksTornAfter(const Reach& before) const;
};

} // namespace tidemark

// Gives each object of a graph to one owner, and counts the heap by owner, type and stack. It is the same for every
// runtime, which only spells the paths.
#pragma once

#include "model/runtimes/graph/object_graph.h"

namespace tidemark {

/// What retains less than this stays part of its holder.
constexpr Bytes kSmallestOwner = 32 * kKiB;
/// A key is data, so it is stored only if it says a lot.
constexpr Bytes kSmallestKey = 256 * kKiB;

/// Something that an object holds under a name.
struct Part {
    Address address = 0;
    OwnerKind kind = OwnerKind::Field;
    std::string name; ///< The whole path.
};

/// The labels of a graph's edges. They are asked for only where there is much memory, since most are never needed.
class Speller {
public:
    virtual ~Speller() = default;

    /// Of a node that is an owner. A part becomes one too, if it is large and nothing else keeps it alive.
    virtual std::vector<Part> partsOf(Node /*node*/, const Owner& /*owner*/) { return {}; }
    /// For a container: its length and its capacity.
    virtual std::optional<Fill> fillOf(Node /*node*/) { return {}; }
    /// The field by which one object holds another, with its separator: ".next". Empty if there is none.
    virtual std::string fieldOf(Node /*holder*/, Node /*held*/) { return {}; }
    /// For a large node that several owners reach, if there is a better name than theirs.
    virtual std::optional<Owner> nameOfShared(Node /*node*/) { return {}; }
    /// For a large node within an owner that no path of parts leads to, if it has a name of its own.
    virtual std::optional<Owner> nameOfInner(Node /*node*/) { return {}; }
    /// What referentsNow() has read so far is to be read again.
    virtual void lookAgain() {}
    /// The addresses that an object refers to now. Empty if that cannot be known.
    virtual std::optional<std::vector<Address>> referentsNow(Node /*node*/) { return {}; }
    /// Of one owner's samples, which have their places, leaves out those whose stack may be another object's.
    virtual void dropDoubtful(const Owner& /*owner*/, std::vector<std::pair<std::size_t, SampledBlock>>& /*samples*/) {}
    /// Says whose each of the nodes is that no root reaches. They are in rising order.
    virtual std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) = 0;
};

/// Its ids are those of `graph.names`, to which this adds.
Census censusOf(ObjectGraph& graph, Speller& speller, CensusBudget& budget);

} // namespace tidemark

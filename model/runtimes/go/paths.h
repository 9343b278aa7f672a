// Spells the way from a root to an object as Go's source would: main.server.sessions.
#pragma once

#include "model/runtimes/go/tracer.h"
#include "model/runtimes/graph/owner_pass.h"

namespace tidemark::go {

struct Path {
    std::vector<Owner> owners; ///< From the top, without their parents' ids.
    /// A programmer could write it. It is not so once it leads through a closure, or the standard library's insides.
    bool isPlain = false;
    bool isOfType = false; ///< It is only the name of a struct.

    /// Its last, with the parent's id.
    Owner ownerIn(NameIndex& names) const;
};

Path pathOfPackage(std::string_view package);

/// The names that a program's rare structs were given when they were first seen, by address and type. The way by
/// which one is found changes with what the goroutines are doing, but its name must not.
using LastingPaths = std::map<std::pair<Address, const Type*>, Path>;

class Paths : public Speller {
public:
    /// It brings `lasting` up to date.
    Paths(const Tracer& tracer, NameIndex& names, LastingPaths& lasting, TargetMemory& memory)
        : m_tracer(tracer), m_names(names), m_lasting(lasting), m_memory(memory) {}

    void nameRoot(Node node, Path path) { m_paths[node] = std::move(path); }
    void setLength(Node node, std::int64_t length) { m_lengths[node] = length; }
    /// The parts of a service point to each other, so that none keeps another alive. Each struct of which there are
    /// only one or two therefore becomes a root. So does one of a few that an earlier census found to hold much.
    std::vector<Root> rareStructs();
    /// Call it after that.
    std::vector<Root> pools();

    std::vector<Part> partsOf(Node node, const Owner& owner) override;
    std::optional<Fill> fillOf(Node node) override;
    std::string fieldOf(Node holder, Node held) override;
    std::optional<Owner> nameOfShared(Node node) override;
    std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) override;

private:
    struct Reference {
        Node node = 0;
        std::string step;         ///< ".sessions", "[…]", or nothing where a name would say nothing.
        std::int64_t length = -1; ///< Of a slice.
        bool isFull = false;      ///< Its length is its capacity.
    };

    const std::vector<Reference>& referencesOf(Node node);
    void addReferences(Node node, const Type& type, Words value, Address address, const std::string& step, int depth,
                       std::vector<Reference>& references) const;
    const Reference* referenceTo(Node held, Node holder);
    bool hasFixedItems(Node node);
    bool leadsToMany(Node node, int steps) const;
    bool repeats(Node holder, Node held) const;
    /// Whether a struct goes by the name of its type.
    bool beginsPath(const Type& type, const Path& soFar, Node holder, bool isRepeat) const;
    bool isRare(Node node) const;
    bool isItem(Node node) const;
    void remember(Node node, const Owner& owner);
    const Path& pathOf(Node node, int depth = 0);

    const Tracer& m_tracer;
    NameIndex& m_names;
    LastingPaths& m_lasting;
    TargetMemory& m_memory;
    std::vector<std::uint32_t> m_instances; ///< By an object's number for its type.
    std::unordered_map<Node, Path> m_paths;
    std::unordered_map<Node, std::vector<Reference>> m_references;
    std::unordered_map<Node, std::int64_t> m_lengths;
};

} // namespace tidemark::go

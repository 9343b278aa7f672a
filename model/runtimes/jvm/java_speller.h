// Spells the paths through a Java heap as its programmer would: by fields, without the insides of collections.
#pragma once

#include "model/runtimes/graph/owner_pass.h"
#include "model/runtimes/jvm/java_roots.h"

namespace tidemark::jvm {

class JavaSpeller : public Speller {
public:
    /// All must outlive this.
    JavaSpeller(JavaGraph& java, const ShortNames& names, CensusBudget& budget);

    std::vector<Part> partsOf(Node node, const Owner& owner) override;
    std::optional<Fill> fillOf(Node node) override;
    std::string fieldOf(Node holder, Node held) override;
    std::optional<Owner> nameOfShared(Node node) override;
    std::optional<Owner> nameOfInner(Node node) override;
    std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) override;

private:
    struct Link {
        const Class* declarer = nullptr;
        const Field* field = nullptr;
        Object value;
    };

    /// Its fields that refer to an object.
    std::vector<Link> linksOf(const Object& object);
    /// An object that is the only large one of its class, or nearly, can go by that.
    bool isService(const Class& type, std::uint32_t mostInstances) const;

    JavaGraph& m_java;
    CopiedHeap& m_heap;
    const ShortNames& m_names;
    CensusBudget& m_budget;
    std::vector<std::uint32_t> m_largeInstances; ///< By class.
};

} // namespace tidemark::jvm

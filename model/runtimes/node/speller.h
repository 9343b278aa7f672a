// The paths, lengths and bounds of JavaScript's objects, for the owner pass.
#pragma once

#include "model/runtimes/graph/owner_pass.h"
#include "model/runtimes/node/tracer.h"

namespace tidemark::node {

/// `path.name`, `path[symbol]`, or `path["key"]` for a key that looks like data. Empty if the key cannot be read.
std::string pathToProperty(Objects& objects, const std::string& path, Value key);

class PathSpeller : public Speller {
public:
    /// Both must outlive this, and the graph must have its roots.
    PathSpeller(Objects& objects, const Trace& trace);

    std::vector<Part> partsOf(Node node, const Owner& owner) override;
    std::optional<Fill> fillOf(Node node) override;
    std::string fieldOf(Node holder, Node held) override;
    std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) override;

private:
    Value objectOf(Node node) const { return pointerTo(m_graph.address(node)); }
    std::optional<std::int64_t> lengthOf(Value object);
    std::optional<std::int64_t> lengthOfLinkedList(Value object);
    std::optional<Fill> fillOfCache(Value object);
    std::vector<Property> fieldsOf(Node node);
    std::vector<Part> itemsOf(Value container, const std::string& path);
    std::vector<Part> closureOf(Value function, const std::string& path);
    std::vector<Part> weakValuesOf(Node key, const std::string& path) const;

    Objects& m_objects;
    const ObjectGraph& m_graph;
    std::span<const WeakEntry> m_weakEntries;
    std::map<Node, std::string> m_namedWeakMaps;
};

} // namespace tidemark::node

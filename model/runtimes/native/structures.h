// Names a large structure that no variable is known to hold: by its class, or by the line that made it.
#pragma once

#include "model/runtimes/graph/object_graph.h"
#include "model/runtimes/native/roots.h"

#include <set>

namespace tidemark::native {

/// One process's. A structure keeps the name that it had in the census before for as long as that is true of it.
class StructureNames {
public:
    explicit StructureNames(std::function<std::string(FrameId)> labelOfLine) : m_labelOfLine(std::move(labelOfLine)) {}

    /// Moves each such structure from the root that is only a place to one of its own. `graph` has only blocks, and
    /// its samples are in the order of their nodes.
    void name(const ObjectGraph& graph, std::vector<NativeRoot>& roots, CensusBudget& budget);

    bool gave(const std::string& name) const { return m_used.contains(name); }

private:
    struct Candidate {
        std::string name;
        bool isTelling = false; ///< Else it is good enough only to be kept.
        bool isSlight = false;  ///< It is kept only by a structure that still has the same head.
    };
    /// The best first. The first of the `nodes` leads to the others.
    std::vector<Candidate> candidatesFor(const ObjectGraph& graph, std::span<const Node> nodes, Bytes size) const;
    std::string nameOf(const ObjectGraph& graph, std::span<const Node> nodes, const std::string& suffix) const;

    std::function<std::string(FrameId)> m_labelOfLine;
    std::set<std::string> m_used;
    std::map<Address, std::string> m_ofHeads; ///< In the census before.
};

} // namespace tidemark::native

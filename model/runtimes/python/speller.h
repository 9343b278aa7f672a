// Spells the paths of Python's owners, and sorts what no name reaches. docs/python.md has the rules.
#pragma once

#include "model/runtimes/graph/owner_pass.h"
#include "model/runtimes/python/graph_reader.h"

#include <set>

namespace tidemark::python {

/// By owner, the functions that are known to have made some of its memory. It lasts from census to census, since the
/// only proof may be a list's own table, which is not sampled each time that it moves.
using Makers = std::map<std::string, std::set<std::uint32_t>>;

class PathSpeller : public Speller {
public:
    /// `afresh` reads the same program, and has not read it yet.
    PathSpeller(const Heap& heap, Objects& afresh, Makers& makers)
        : m_heap(heap), m_objects(heap.objects), m_afresh(afresh), m_makers(makers) {}

    std::vector<Part> partsOf(Node node, const Owner& owner) override;
    std::optional<Fill> fillOf(Node node) override;
    std::string fieldOf(Node holder, Node held) override;
    void lookAgain() override { m_afresh.memory().forgetAll(); }
    std::optional<std::vector<Address>> referentsNow(Node node) override;
    void dropDoubtful(const Owner& owner, std::vector<std::pair<std::size_t, SampledBlock>>& samples) override;
    std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) override;

private:
    /// What `ahead` leads to, by way of the nodes that are `among` these alone.
    std::vector<Node> reachedAmong(std::vector<bool> among, std::vector<Node> ahead) const;
    std::vector<Node> uncollectable(std::span<const Node> nodes, const std::vector<bool>& garbage) const;
    std::vector<Part> attributesOf(Node node, const Type& type, const std::string& path);
    std::vector<Part> attributesOfThreads(Node node, const std::string& path);
    std::vector<Part> itemsOf(Node node, const Type& type, const std::string& path);
    bool hasForm(Node node, Form form) const {
        return node != 0 && m_heap.typeOf(node) && m_heap.typeOf(node)->form == form;
    }

    const Heap& m_heap;
    Objects& m_objects;
    Objects& m_afresh;
    Makers& m_makers;
};

} // namespace tidemark::python

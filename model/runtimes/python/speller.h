// Spells the paths of Python's owners, and sorts what no name reaches. docs/python.md has the rules.
#pragma once

#include "model/runtimes/graph/owner_pass.h"
#include "model/runtimes/python/graph_reader.h"

namespace tidemark::python {

class PathSpeller : public Speller {
public:
    explicit PathSpeller(const Heap& heap) : m_heap(heap), m_objects(heap.objects) {}

    std::vector<Part> partsOf(Node node, const Owner& owner) override;
    std::optional<Fill> fillOf(Node node) override;
    std::string fieldOf(Node holder, Node held) override;
    std::vector<const Owner*> ownersOfUnreached(std::span<const Node> nodes) override;

private:
    std::vector<Part> attributesOf(Node node, const Type& type, const std::string& path);
    std::vector<Part> attributesOfThreads(Node node, const std::string& path);
    std::vector<Part> itemsOf(Node node, const Type& type, const std::string& path);
    bool hasForm(Node node, Form form) const {
        return node != 0 && m_heap.typeOf(node) && m_heap.typeOf(node)->form == form;
    }

    const Heap& m_heap;
    Objects& m_objects;
};

} // namespace tidemark::python

// A word that its block never wrote may still be a pointer, and by chance to the very start of a block. Real pointers
// come in kinds: the same field of like blocks leads to like blocks. A chance one has few of its kind.
#pragma once

#include "model/runtimes/graph/dominators.h"
#include "model/runtimes/native/glibc_heap.h"

namespace tidemark::native {

class OddPointers {
public:
    explicit OddPointers(std::size_t blocks) : m_lastKinds(blocks + 1) {}

    /// For each edge, in their order.
    void note(const Block& source, Address field, const Block& target, Node node);
    /// For each edge, whether its target has one of a far commoner kind.
    std::vector<bool> among(const Edges& edges, CensusBudget& budget) &&;

private:
    using Kind = std::uint16_t; ///< A hash.

    std::vector<Kind> m_kinds;     ///< By edge.
    std::vector<Kind> m_lastKinds; ///< By node, of the edges to it.
    /// By kind. Many pointers to one block count once, as those of children to their parent hold nothing.
    std::vector<std::uint32_t> m_targets = std::vector<std::uint32_t>(1 << 16);
};

} // namespace tidemark::native

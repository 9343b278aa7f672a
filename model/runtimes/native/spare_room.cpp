#include "model/runtimes/native/spare_room.h"

namespace tidemark::native {
namespace {

/// A note of every small vector would take more memory than it is worth.
constexpr std::uint64_t kSmallestNoted = 256;
constexpr std::size_t kMostNoted = 1 << 16;

} // namespace

void SpareRoom::add(Node node, InUse part) {
    if (node == 0 || (m_used.size() >= kMostNoted && m_index.blockOf(node).size < kTargetPage * 16))
        return;
    // A stack may have an older copy of the same container.
    InUse& used = m_used.try_emplace(node, part).first->second;
    used = {std::min(used.start, part.start), std::max(used.end, part.end)};
}

void SpareRoom::note(Address field, Node node) {
    const Block& block = m_index.blockOf(node);
    if (m_memory.word(field) != block.start)
        return;
    if (const Address end = block.size >= kSmallestNoted ? idioms::endOfVector(m_memory, field, block) : 0)
        add(node, {block.start, end});
    else
        noteDeque(field, node);
}

/// libstdc++'s: a table of buffers, its length, and two iterators. Each of those is an element, the two ends of its
/// buffer, and that buffer's place in the table.
void SpareRoom::noteDeque(Address field, Node node) {
    constexpr std::uint64_t kShortestTable = 8;
    const Block& table = m_index.blockOf(node);
    const auto word = [&](Address number) { return m_memory.word(field + 8 * number); };
    if (word(1) < kShortestTable || word(1) > table.size || !idioms::fills(table.start + 8 * word(1), table))
        return;
    const InUse buffers{word(5), word(9) + 8};
    if (buffers.start < table.start || buffers.end <= buffers.start || buffers.end > table.end() + 8 ||
        m_memory.word(word(5)) != word(3) || m_memory.word(word(9)) != word(7))
        return;
    add(node, buffers);
    const bool hasOneBuffer = word(3) == word(7);
    add(m_index.nodeAt(word(3)), {word(2), hasOneBuffer ? word(6) : word(4)});
    add(m_index.nodeAt(word(7)), {hasOneBuffer ? word(2) : word(7), word(6)});
}

std::uint32_t SpareRoom::pointersIn(Node node, Address start, Address end) const {
    const Block& block = m_index.blockOf(node);
    std::uint32_t count = 0;
    for (Address field = std::max(block.start, (start + 7) / 8 * 8);
         (field = m_memory.skipUntouched(field)) < std::min(end, block.end() + 8); field += 8)
        if (const Node target = m_index.nodeAt(m_memory.word(field)); target != 0 && target != node)
            ++count;
    return count;
}

/// A block's edges are in the order of its words.
void SpareRoom::doubt(const Edges& edges, std::vector<bool>& doubtful) const {
    for (const auto& [node, used] : m_used) {
        const std::uint32_t all = edges.from(node).size();
        if (all == 0)
            continue;
        const std::uint32_t before = std::min(all, pointersIn(node, 0, used.start));
        const std::uint32_t after = std::min(all, pointersIn(node, used.end, UINT64_MAX));
        std::fill_n(doubtful.begin() + edges.ends[node - 1], before, true);
        std::fill_n(doubtful.begin() + (edges.ends[node] - after), after, true);
    }
}

} // namespace tidemark::native

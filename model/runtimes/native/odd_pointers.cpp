#include "model/runtimes/native/odd_pointers.h"

#include "model/runtimes/native/links.h"

#include <algorithm>
#include <utility>

namespace tidemark::native {
namespace {

/// A larger block is taken for an array, all of whose words are one field.
constexpr std::uint64_t kLargestRecord = 1024;
constexpr std::uint32_t kFarCommoner = 16;

} // namespace

void OddPointers::note(const Block& source, Address field, const Block& target, Node node) {
    const std::uint64_t offset = source.size > kLargestRecord ? 0 : field - source.start;
    const auto kind = Kind((source.size << 40 ^ offset << 28 ^ target.size) * 0x9E3779B97F4A7C15 >> 48);
    m_kinds.push_back(kind);
    if (std::exchange(m_lastKinds[node], kind) != kind)
        ++m_targets[kind];
}

std::vector<bool> OddPointers::among(const Edges& edges, CensusBudget& budget) && {
    std::vector<Kind> commonest = std::move(m_lastKinds);
    for (std::size_t edge = 0; edge < m_kinds.size(); ++edge) {
        budget.step();
        if (Kind& best = commonest[edges.targets[edge]]; m_targets[m_kinds[edge]] > m_targets[best])
            best = m_kinds[edge];
    }
    std::vector<bool> odd(m_kinds.size());
    for (Node source = 1; source < edges.ends.size(); ++source) {
        for (std::uint32_t edge = edges.ends[source - 1]; edge < edges.ends[source]; ++edge) {
            budget.step();
            const Node target = edges.targets[edge];
            // A list or a tree points back to its holder.
            odd[edge] = m_targets[m_kinds[edge]] <= m_targets[commonest[target]] / kFarCommoner &&
                        !pointsBack(edges, target, source);
        }
    }
    m_kinds = std::vector<Kind>();
    return odd;
}

} // namespace tidemark::native

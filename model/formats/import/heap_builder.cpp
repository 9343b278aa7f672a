#include "model/formats/import/heap_builder.h"

#include "model/runtimes/frames.h"

namespace tidemark {

FrameId HeapBuilder::frameOf(const SourceFrame& frame) {
    const auto [entry, isNew] = m_frames.try_emplace(frame, FrameId(m_frames.size() + 1));
    if (isNew)
        m_heap->stacks->frames.push_back(classed(frame));
    return entry->second;
}

StackId HeapBuilder::nodeOf(StackId caller, FrameId frame) {
    const auto [node, isNew] = m_nodes.emplace(std::uint64_t(caller) << 32 | std::uint64_t(frame));
    if (isNew) {
        m_heap->stacks->nodes.push_back({caller, frame});
        node = StackId(m_heap->stacks->nodes.size());
    }
    return node;
}

void HeapBuilder::snapshot(Time time, const std::map<StackId, Amount>& amounts, bool whole) {
    std::map<StackId, Amount> changes = amounts;
    if (whole)
        for (const auto& [stack, amount] : m_live)
            changes[stack] += -amount;
    std::erase_if(changes, [](const auto& change) { return change.second == Amount{}; });

    const std::optional<Time> before =
        m_heap->snapshots.empty() ? std::nullopt : std::optional(m_heap->snapshots.back().time);
    for (const auto& [stack, change] : changes) {
        Amount& live = m_live[stack];
        live += change;
        if (live == Amount{})
            m_live.erase(stack);
        const auto [entry, isNew] = m_groupsOfStack.try_emplace(stack);
        for (std::size_t i = 0; i < 2; ++i) {
            GroupSize*& group = entry->second[i];
            if (isNew) {
                const SeriesKey key{i == 0 ? Dimension::Site : Dimension::Library,
                                    i == 0 ? m_sites.siteName(stack) : m_sites.libraryName(stack), m_process};
                group = &m_groups.try_emplace(key, GroupSize{&m_run.readings(key)}).first->second;
            }
            Spool<Point>& readings = *group->readings;
            if (before && (readings.empty() || readings.back().time < *before))
                readings.append({*before, group->bytes}); // The old size held until then.
            if (readings.empty() || readings.back().time < time)
                readings.append({time});
            readings.back().value = std::max<Bytes>(0, group->bytes += change.bytes);
        }
    }

    // A whole snapshot now and then keeps any question quick, and at most doubles the size.
    m_changesSinceWhole += changes.size() + 1;
    HeapSnapshot& stored =
        m_heap->snapshots.emplace_back(HeapSnapshot{m_process, time, m_changesSinceWhole > 2 * m_live.size()});
    for (const auto& [stack, amount] : stored.whole ? m_live : changes)
        stored.batches.push_back({stack, 0, {}, amount});
    m_changesSinceWhole = stored.whole ? 0 : m_changesSinceWhole;
}

void HeapBuilder::finish(Run& run) {
    if (m_groups.empty())
        return;
    run.heap = m_heap;
    run.info.stackInterval = 0;
}

} // namespace tidemark

// Makes a run's stacks, and the series of its sites and libraries, out of another heap profiler's.
#pragma once

#include "model/analysis/holders/sites.h"
#include "model/core/address_map.h"
#include "model/formats/import/run_builder.h"

namespace tidemark {

class HeapBuilder {
public:
    static constexpr std::size_t kDeepestStack = 10'000;

    HeapBuilder(RunBuilder& run, ProcessId process) : m_run(run), m_process(process) {}

    FrameId frameOf(const SourceFrame& frame);
    StackId nodeOf(StackId caller, FrameId frame);

    /// `time` is later than the last. The amounts are changes since then or, with `whole`, all that is live.
    void snapshot(Time time, const std::map<StackId, Amount>& amounts, bool whole);
    void addAllocated(StackId stack, const Amount& amount) { m_heap->allocated.push_back({m_process, stack, amount}); }

    /// Call with the run that the RunBuilder made, whose first reading must be at time 0.
    void finish(Run& run);

private:
    struct GroupSize {
        Spool<Point>* readings = nullptr;
        Bytes bytes = 0;
    };

    RunBuilder& m_run;
    ProcessId m_process;
    std::shared_ptr<ImportedHeap> m_heap = std::make_shared<ImportedHeap>();
    SiteFinder m_sites{*m_heap->stacks};
    std::map<SourceFrame, FrameId> m_frames;
    AddressMap<StackId> m_nodes;
    std::map<StackId, Amount> m_live;
    std::map<SeriesKey, GroupSize> m_groups;
    std::map<StackId, std::array<GroupSize*, 2>> m_groupsOfStack;
    std::size_t m_changesSinceWhole = 0;
};

} // namespace tidemark

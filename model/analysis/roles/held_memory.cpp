#include "model/analysis/roles/held_memory.h"

#include "model/core/kinds.h"
#include "model/core/machine.h"

namespace tidemark {
namespace {

Series heldByProcess(const Run& run, ProcessId process) {
    const Series& file = run.seriesOf(Metric::File, process);
    const Series& shared = run.seriesOf(Metric::SharedMemory, process);
    Series anonymous = run.seriesOf(Metric::Anonymous, process);
    if (anonymous.empty() && !file.empty())
        anonymous = without(without(run.seriesOf(Metric::Rss, process), file), shared);
    if (anonymous.empty())
        return {};
    std::vector<Series> parts{without(anonymous, run.seriesOf(Dimension::Kind, kind::kLazilyFreed, process))};
    // The kinds leave out the agent's ring, and divide shared memory among those who have touched it.
    const Series& ownShare = run.seriesOf(Dimension::Kind, kind::kSharedMemory, process);
    const bool sharedIsOwn = run.processes.size() == 1 && !run.info.stackInterval;
    // Its share of pages that others map too shifts as they touch them, so those count only in the tree's total.
    const Bytes ring = 2 * run.seriesOf(Dimension::Kind, kind::kAgent, process).highest();
    const bool amongOthers = run.processes.size() > 1 && ownShare.highest() < (shared.highest() - ring) * 3 / 4;
    const Series none;
    for (const Series* part : {sharedIsOwn   ? &shared
                               : amongOthers ? &none
                                             : &ownShare,
                               &run.seriesOf(Metric::Swap, process), &run.seriesOf(Metric::HugePages, process)})
        if (part->highest() > 0)
            parts.push_back(*part);
    return parts.size() == 1 ? parts.front() : sumOf(parts);
}

Series heldByTree(const Run& run) {
    // Without all of its parts, the sum would seem to rise where they begin to be known.
    if (run.info.listedFrom > Time::zero() || run.unlisted > 0 || !run.rolledUp.empty())
        return run.seriesOf(Dimension::Machine, machine::kTreeHeld);
    std::vector<Series> parts;
    for (const Process& process : run.processes)
        for (const char* held : kind::kHeld)
            if (const Series& part = run.seriesOf(Dimension::Kind, held, process.id); !part.empty())
                parts.push_back(part);
    const Series sum = sumOf(parts);
    // Shares add up only at the moments when all were read together.
    const Series& rounds = run.seriesOf(Metric::Pss, ProcessId::Tree);
    Series held;
    for (const Point& round : parts.empty() ? std::span<const Point>() : rounds.points())
        held.append({round.time, round.known() ? sum.valueAt(round.time).value_or(kUnknown) : kUnknown});
    held.holdUntil(rounds.end());
    return held;
}

} // namespace

Series heldMemoryOf(const Run& run, ProcessId process) {
    return process == ProcessId::Tree ? heldByTree(run) : heldByProcess(run, process);
}

Bytes rssErrorOf(const Run& run, ProcessId process) {
    return run.seriesOf(Dimension::Machine, machine::kRssError, process).highest();
}

} // namespace tidemark

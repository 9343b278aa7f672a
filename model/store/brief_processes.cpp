#include "model/store/brief_processes.h"

#include <unordered_set>

namespace tidemark {
namespace {

/// So many show what their like does, and a run with few processes has them all.
constexpr std::int64_t kExamples = 32;
/// One stands out if its peak is this many times the usual one, and as much as a notable heap above it.
constexpr double kUnusualPeak = 1.25;
constexpr Bytes kNotableBytes = kMiB;

} // namespace

void BriefProcesses::observe(const Changes& changes) {
    const auto youngWith = [this](ProcessId id) {
        const auto found = m_young.find(id);
        return found == m_young.end() ? nullptr : &found->second;
    };
    m_exactStacks |= changes.stackInterval == 0;
    for (const auto& [id, update] : changes.processes) {
        if (id > m_newest && update.process.bornInRun)
            m_young.try_emplace(id);
        m_newest = std::max(m_newest, id);
        if (Young* young = youngWith(id))
            young->stored.process = update.process;
    }
    for (const auto& [id, key] : changes.newSeries) {
        if (Young* young = youngWith(key.process)) {
            young->series.push_back(id);
            m_uses[id] = {young, key.dimension == Dimension::Metric ? metricNamed(key.group) : std::nullopt};
        }
    }
    for (const auto& [series, point] : changes.samples) {
        const auto use = m_uses.find(series);
        if (use == m_uses.end())
            continue;
        const auto& [young, metric] = use->second;
        if (metric == Metric::Rss)
            young->stored.rss.push_back(point);
        else if (metric == Metric::Pss)
            young->stored.pss.push_back(point);
        else if (metric == Metric::Heap || metric == Metric::Mapped)
            young->heap = std::max(young->heap, point.value);
    }
    for (const Event& happening : changes.events) {
        Young* young = youngWith(happening.process);
        if (young && (happening.kind == event::kFork || happening.kind == event::kExec))
            young->stored.forked = happening.kind == event::kFork;
        else if (young && happening.kind != event::kHighWater && happening.kind != event::kRuntime)
            young->didSomething = true;
    }
    for (const HeapSnapshot& snapshot : changes.heapSnapshots)
        if (Young* young = youngWith(snapshot.process))
            young->hasStacks = true;
    for (const Census& census : changes.censuses)
        if (Young* young = youngWith(census.process))
            young->didSomething = true;
}

bool BriefProcesses::isNotable(const Young& young) {
    const Process& process = young.stored.process;
    Alike& alike = m_alike[{m_rollUp.roleOf(process), process.exitCode, process.signal}];
    const auto peak = double(process.peakRss.value_or(0));
    const bool standsOut = peak > std::max(kUnusualPeak * alike.usualPeak, alike.usualPeak + kNotableBytes);
    // A fork is as large as its parent is by now, so what is usual follows the latest.
    alike.usualPeak += (peak - alike.usualPeak) / double(std::min(++alike.count, kExamples));
    return alike.count <= kExamples || standsOut || young.didSomething ||
           (young.hasStacks && (m_exactStacks || young.heap >= kNotableBytes));
}

void BriefProcesses::settle(Changes& changes, Time endedBefore) {
    std::vector<StoredProcess> written;
    std::vector<StoredProcess> unwritten;
    std::unordered_map<ProcessId, std::int64_t> roles; // Of those that are rolled up now.
    std::unordered_set<SeriesId> theirSeries;
    for (auto next = m_young.begin(); next != m_young.end();) {
        Young& young = next->second;
        const Process& process = young.stored.process;
        const bool brief = process.ended && process.life.length() < kBriefLife;
        if (brief ? process.life.to >= endedBefore : !process.ended && process.life.from + kBriefLife >= endedBefore) {
            young.written = true;
            ++next;
            continue;
        }
        if (brief && !isNotable(young)) {
            roles[process.id] = m_rollUp.roleOf(process);
            theirSeries.insert(young.series.begin(), young.series.end());
            (young.written ? written : unwritten).push_back(std::move(young.stored));
        }
        for (const SeriesId id : young.series)
            m_uses.erase(id);
        next = m_young.erase(next);
    }
    if (roles.empty())
        return;
    m_rollUp.add(written);
    m_rollUp.add(unwritten);
    m_rollUp.erase(written);
    std::erase_if(changes.processes, [&](const auto& entry) { return roles.contains(entry.first); });
    std::erase_if(changes.newSeries, [&](const auto& series) { return theirSeries.contains(series.first); });
    std::erase_if(changes.samples, [&](const Sample& sample) { return theirSeries.contains(sample.series); });
    std::erase_if(changes.heapSnapshots, [&](const HeapSnapshot& each) { return roles.contains(each.process); });
    std::erase_if(changes.events,
                  [&](const Event& each) { return roles.contains(each.process) && each.kind != event::kHighWater; });
    for (AllocatedTotal& total : changes.allocated)
        if (const auto role = roles.find(total.process); role != roles.end())
            total.process = RollUp::standInFor(role->second);
}

void BriefProcesses::sift(Changes& changes) {
    observe(changes);
    settle(changes, changes.duration - kTimeToSettle);
}

void BriefProcesses::finish() {
    Changes none;
    settle(none, Time::max());
}

} // namespace tidemark

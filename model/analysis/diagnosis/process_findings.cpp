// Findings that come from what happened to processes, not from the shape of a curve.
#include "model/analysis/diagnosis/detectors.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

#include <csignal>
#include <set>

namespace tidemark {
namespace {

Finding restartFinding(const Lanes& lanes, const Restart& restart) {
    const Lane& lane = lanes.lanes[restart.lane];
    const Generation& older = lane.generations[restart.generation];
    const Generation& newer = lane.generations[restart.generation + 1];
    const Growth* growth = older.trend.ongoingGrowth();
    // With the start of its shutdown where that shows, but not with that of a long idleness.
    const bool shutdownShows =
        older.shape.readings > 0 && older.life.to - older.shape.steady.to < older.life.length() / 20 + 1s;
    const Time end = shutdownShows ? older.shape.steady.to : older.life.to;
    return {
        found::Restarted{restart, lane.name, newer.process, older.life, older.shape.baseline, older.shape.finalLevel},
        older.process,
        {end, std::max(end, newer.life.from)},
        givenBack(older, newer),
        growth ? std::optional(growth->rate) : std::nullopt};
}

/// Whether a signal is how such a process normally ends.
bool endedAsUsual(const Run& run, const Process& process, const std::set<Time>& breaches) {
    // Our own signals are part of the restart.
    if (const auto breach = breaches.lower_bound(process.life.from);
        breach != breaches.end() && *breach <= process.life.to &&
        (process.signal == SIGTERM || process.signal == SIGKILL))
        return true;
    // A pool ends its workers so as it shuts down.
    if (const Process* parent = run.process(process.parent);
        process.signal == SIGTERM && parent && parent->exitCode == 0 && parent->life.to - process.life.to < 1s)
        return true;
    // The reader of a pipeline going away is how its writers end.
    return process.signal == SIGPIPE && process.parent != ProcessId::Tree;
}

/// The last reading may be from just before the heap filled, and a collector needs some room to work in.
std::optional<Finding> fullHeapOf(const Run& run, const Process& process) {
    constexpr double kFullShare = 0.75;
    const auto atEnd = [&](const char* name) {
        return run.seriesOf(Dimension::Runtime, name, process.id).valueAt(process.life.to).value_or(0);
    };
    const Bytes limit = atEnd(runtime_heap::kLimit);
    // V8 aborts, and by then its last census may be long past.
    const Bytes live = std::max(atEnd(runtime_heap::kLive), process.signal == SIGABRT ? atEnd(runtime_heap::kUsed) : 0);
    const bool failed = process.signal ? process.signal == SIGABRT : process.exitCode != 0 && process.exitCode < 128;
    // A soft limit, as Go's is, ends nothing. Only runtimes with a hard one report their use of it.
    if (!process.ended || !failed || run.seriesOf(Dimension::Runtime, runtime_heap::kUsed, process.id).empty() ||
        limit == 0 || double(live) < kFullShare * double(limit))
        return {};
    return Finding{found::HeapFull{limit}, process.id, {process.life.to, process.life.to}, live};
}

void addFailedAllocations(const Run& run, Findings& findings) {
    std::map<std::pair<ProcessId, StackId>, std::vector<const Event*>> alike;
    std::map<ProcessId, std::size_t> kept;
    for (const Event& failure : run.events) {
        if (failure.kind == event::kAllocationFailed && run.process(failure.process)) {
            alike[{failure.process, failure.stack}].push_back(&failure);
            ++kept[failure.process];
        }
    }
    for (const auto& [key, failures] : alike) {
        const Event& first = *failures.front();
        findings.push_back({found::AllocationFailed{stackOf(first), std::ssize(failures),
                                                    kept[key.first] >= event::kMostFailedAllocations},
                            key.first,
                            {first.when.from, failures.back()->when.to},
                            first.bytes});
    }
}

} // namespace

std::vector<std::string> stackOf(const Event& allocation) {
    std::vector<std::string> stack;
    for (const std::string_view frame : split(allocation.text, '\n'))
        stack.push_back(printable(frame));
    return stack;
}

Findings detectRestarts(const Evidence& evidence) {
    const Run& run = evidence.run;
    Findings findings;
    for (const Restart& restart : evidence.trends.lanes.restarts)
        findings.push_back(restartFinding(evidence.trends.lanes, restart));
    // A restart that a policy caused says so. Where the lanes saw no restart, the breach is a finding by itself.
    for (const Event& breach : run.events) {
        if (breach.kind != event::kBreach)
            continue;
        auto restart = std::ranges::find_if(findings, [&](const Finding& finding) {
            const Process* older = run.process(finding.process);
            return older && older->life.contains(breach.when.from) && run.info.source == "run";
        });
        if (restart == findings.end())
            restart = findings.insert(restart, {found::Restarted{}, ProcessId::Tree, breach.when});
        restart->when = {breach.when.from, std::max(restart->when.to, breach.when.from)};
        std::get<found::Restarted>(restart->detail).breach = breach;
    }
    return findings;
}

Findings detectDeaths(const Evidence& evidence) {
    const Run& run = evidence.run;
    std::map<ProcessId, const Event*> oomKills;
    std::set<Time> breaches;
    for (const Event& happening : run.events) {
        if (happening.kind == event::kOomKill)
            oomKills[happening.process] = &happening;
        else if (happening.kind == event::kBreach && run.info.source == "run")
            breaches.insert(happening.when.from);
    }
    Findings findings;
    for (const Process& process : run.processes) {
        const auto last = run.seriesOf(Metric::Rss, process.id).valueAt(process.life.to);
        const TimeRange when{process.life.to, process.life.to};
        if (const auto kill = oomKills.find(process.id); kill != oomKills.end())
            findings.push_back({found::OomKill{kill->second->text, kill->second->bytes}, process.id, when, last});
        else if (process.signal && !endedAsUsual(run, process, breaches))
            findings.push_back({found::Killed{*process.signal}, process.id, when, last});
        if (const auto full = fullHeapOf(run, process))
            findings.push_back(*full);
    }
    addFailedAllocations(run, findings);
    return findings;
}

} // namespace tidemark

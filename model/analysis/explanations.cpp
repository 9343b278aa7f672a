#include "model/analysis/explanations.h"

#include "model/analysis/groups.h"
#include "model/analysis/heap_profile.h"
#include "model/analysis/heap_split.h"
#include "model/analysis/shape_findings.h"
#include "model/core/text.h"

#include <csignal>
#include <fmt/format.h>

namespace tidemark {
namespace {

/// Every fork copies a little and every allocator holds a little. Less than this explains nothing.
constexpr Bytes kWorthExplaining = 8 * kMiB;

Time firstReaching(const Series& series, double level) {
    const auto points = series.points();
    const auto found = std::ranges::find_if(points, [&](const Point& point) { return double(point.value) >= level; });
    return found == points.end() ? series.end() : found->time;
}

/// The child's private memory beyond what it has allocated since the fork, for as long as the parent keeps its own.
Series copiedBy(const Run& run, const Process& child, Bytes inherited) {
    const Series& owned = run.seriesOf(Metric::Uss, child.id);
    const Bytes ownedAtFirst = child.bornInRun ? 0 : owned.points().front().value;
    const Bytes parentAtFirst = anonymousAt(run, child.parent, child.life.from).value_or(0);
    Series copied;
    for (const Point& point : owned.points()) {
        const auto anonymous = anonymousAt(run, child.id, point.time);
        // USS is read a moment after RSS, so what was allocated by the next reading counts as allocated.
        const Bytes soon =
            anonymousAt(run, child.id, point.time + 2 * run.info.interval).value_or(child.peakRss.value_or(0));
        const auto parent = anonymousAt(run, child.parent, point.time + run.info.interval);
        // When the parent lets go of a page, the child has it to itself without any copy.
        if (point.known() && anonymous && parent && *parent > parentAtFirst * 9 / 10)
            copied.append(
                {point.time, std::max<Bytes>(0, point.value - ownedAtFirst -
                                                    std::max<Bytes>(0, std::max(*anonymous, soon) - inherited))});
    }
    return copied;
}

} // namespace

void addCopyOnWrite(const Run& run, Report& report) {
    std::map<ProcessId, bool> forked;
    for (const Event& happening : run.events)
        if (happening.kind == event::kFork || happening.kind == event::kExec)
            forked[happening.process] = happening.kind == event::kFork;
    for (const auto& [id, stillForked] : forked) {
        const Process* child = run.process(id);
        if (!stillForked || !child || run.seriesOf(Metric::Uss, id).empty())
            continue;
        const Bytes atFirst = anonymousAt(run, id, child->life.from).value_or(0);
        const Bytes inherited = std::min(
            atFirst, child->bornInRun ? anonymousAt(run, child->parent, child->life.from).value_or(0) : atFirst);
        const Series copied = copiedBy(run, *child, inherited);
        const Bytes most = copied.peak().value_or(Point{}).value;
        if (most < std::max(kWorthExplaining, inherited / 10))
            continue;
        const std::size_t before = copied.countUntil(firstReaching(copied, 0.1 * double(most)) - 1us);
        const TimeRange when{before ? copied.points()[before - 1].time : child->life.from,
                             firstReaching(copied, 0.97 * double(most))};
        report.findings.push_back(
            {FindingKind::CopyOnWrite,
             id,
             when,
             most,
             {},
             "Copy-on-write: " + formatSize(most),
             fmt::format("{} now has its own copy of {} of the {} that it shared with its parent, without allocating "
                         "it; RSS does not show this. "
                         "In Python, reference counts and the collector write to every object: try gc.freeze() before "
                         "the fork, or keep the data in arrays.",
                         child->label(), formatSize(most), formatSize(inherited)),
             {{"inherited_bytes", inherited}, {"copied_bytes", most}, {"parent_pid", figureOf(child->parentPid)}}});
    }
}

void addAllocatorSlack(const Run& run, Report& report) {
    for (const Process& process : run.processes) {
        const auto split = process.peakRss >= kWorthExplaining ? heapSplitOf(run, process.id) : std::nullopt;
        if (!split)
            continue;
        const Series& heap = run.seriesOf(Metric::Heap, process.id);
        const Time end = lastReadingOf(run, process.id);
        // It must outweigh the live heap, and have been freed: else it may be headers, or memory from elsewhere.
        const auto holds = [&](Time time) {
            const Bytes slack = split->slack.valueAt(time).value_or(0);
            const Bytes live = heap.valueAt(time).value_or(slack);
            return slack >= std::max(kWorthExplaining, 2 * live) &&
                   heap.extremes(TimeRange{{}, time}).highest - live >= slack / 2;
        };
        TimeRange longest;
        std::optional<Time> since;
        const auto points = split->slack.points().first(split->slack.countUntil(end));
        for (std::size_t i = 0; i < points.size(); ++i) {
            since = holds(points[i].time) ? since.value_or(points[i].time) : std::optional<Time>();
            const Time until = i + 1 < points.size() ? points[i + 1].time - 1us : end;
            if (since && until - *since > longest.length())
                longest = {*since, until};
        }
        if (longest.length() < std::max(3 * run.info.interval, process.life.length() / 10))
            continue;
        const Bytes slack = split->slack.valueAt(longest.to).value_or(0);
        const Bytes live = heap.valueAt(longest.to).value_or(0);
        const auto sites = figuresOf(groupsOf(run, report.lanes, dimensionNamed("site"), Metric::Rss, process.id),
                                     {longest.to, longest.to});
        // A site that is larger than the whole heap is a mapping.
        const auto inHeap = std::ranges::find_if(sites, [&](const GroupFigures& site) { return site.bytes <= live; });
        const std::string survivor = inHeap == sites.end() ? "" : printable(inHeap->name);
        report.findings.push_back(
            {FindingKind::AllocatorSlack,
             process.id,
             longest,
             slack,
             {},
             "Allocator slack: " + formatSize(slack),
             fmt::format("From {}, {} has freed {} that is still resident; only {} is live{}. Giving long-lived blocks "
                         "a pool of their own, "
                         "malloc_trim or another allocator usually helps.",
                         momentIn(run, longest.from), process.label(), formatSize(slack), formatSize(live),
                         survivor.empty() ? "" : ", most of all from " + survivor),
             {{"live_bytes", live},
              {"slack_bytes", slack},
              {"until_end", longest.to == end},
              {"site", survivor.empty() ? Figure() : Figure(survivor)}}});
    }
}

void explainVerdict(const Run& run, Report& report) {
    Bytes copied = 0;
    Bytes slack = 0;
    Bytes growth = 0;
    for (const Finding& finding : report.findings) {
        const Process* process = run.process(finding.process);
        const bool lasts = process && process->life.to >= run.info.duration * 3 / 4;
        if (finding.kind == FindingKind::CopyOnWrite && lasts)
            copied += *finding.bytes;
        else if (finding.kind == FindingKind::AllocatorSlack && lasts &&
                 std::get<bool>(finding.evidence.at("until_end")))
            slack += *finding.bytes;
        else if (finding.kind == FindingKind::Growth && std::get<bool>(finding.evidence.at("ongoing")))
            growth += *finding.bytes;
    }
    const Bytes significant = (growth > 0 ? growth : report.peak.value_or(Peak{}).at.value / 3) / 2;
    if (copied > significant)
        report.verdict.summary +=
            fmt::format(" {} is copy-on-write in forked children, not a leak.", formatSize(copied));
    if (slack > significant)
        report.verdict.summary += fmt::format(" {} is allocator slack: freed, but not given back.", formatSize(slack));
    // That memory is low at the end is no comfort if whoever held it has crashed.
    const auto crash = std::ranges::find_if(report.findings, [&](const Finding& finding) {
        const int signal = finding.kind == FindingKind::Killed ? run.process(finding.process)->signal.value_or(0) : 0;
        return signal != 0 && signal != SIGTERM && signal != SIGINT && report.peak &&
               finding.bytes > report.peak->at.value / 2;
    });
    if (crash != report.findings.end() && report.verdict.growing == false)
        report.verdict.summary += " " + crash->summary;
}

} // namespace tidemark

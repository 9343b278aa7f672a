#include "model/analysis/answers/shown_groups.h"

#include "model/analysis/holders/touched_mappings.h"
#include "model/core/kinds.h"

namespace tidemark {
namespace {

Series takenAt(const Series& series, const Series& rounds) {
    Series taken;
    for (const Point& round : rounds.points())
        taken.append({round.time, round.known() ? series.valueAt(round.time).value_or(0) : kUnknown});
    taken.holdUntil(rounds.end());
    return taken;
}

/// Copies turn up in several kinds of anonymous memory, and move between them as a worker forks in its turn.
void splitOffCopies(const Run& run, const Report& report, std::vector<Group>& groups) {
    std::vector<Series> copies;
    for (const Finding& finding : report.findings) {
        const auto* copy = finding.as<found::CopyOnWrite>();
        if (!copy || report.lanes.laneOf(finding.process).folded)
            continue;
        // While a worker has a fork of its own, its copies are shared again, but they are still copies.
        copies.emplace_back();
        Bytes most = 0;
        for (const Point& point : copy->copied.points())
            copies.back().append({point.time, most = std::max(most, point.value)});
        copies.back().holdUntil(run.process(finding.process)->life.to);
    }
    std::vector<Series> anonymous;
    std::erase_if(groups, [&](const Group& group) {
        const bool isAnonymous = std::ranges::count(std::array{kind::kPrivate, kind::kSharedAfterFork, kind::kLiveHeap,
                                                               kind::kMapped, kind::kSlack, kind::kUnexplained},
                                                    group.name) > 0;
        if (isAnonymous)
            anonymous.push_back(group.series);
        return isAnonymous;
    });
    const Series copied = sumOf(copies);
    groups.insert(groups.begin(),
                  {{"Copy-on-write", copied}, {"Other anonymous memory", without(sumOf(anonymous), copied)}});
}

std::vector<Group> groupsToShow(const Run& run, const Report& report, const StackSource& stacks, Dimension dimension,
                                Metric metric, ProcessId process, const std::vector<Time>& exactlyAt, bool withCopies) {
    if (dimension == Dimension::Span)
        return groupsOfSpans(report.spans);
    if (dimension == Dimension::Line && report.verdict.as<state::Peaked>())
        return lineGroupsOf(run, touchedOnly(run, stacks), process, {report.verdict.held.time});
    if (dimension == Dimension::Line)
        return lineGroupsOf(run, stacks, process, exactlyAt);
    std::vector<Group> groups = groupsOf(run, report.lanes, dimension, metric, process);
    const Series& rounds = run.seriesOf(Metric::Pss, ProcessId::Tree);
    const bool ofPages =
        dimension == Dimension::Kind || dimension == Dimension::Mapping || dimension == Dimension::Process;
    if (!ofPages || metric != Metric::Pss || process != ProcessId::Tree || !isTree(run) || rounds.empty())
        return groups;
    if (dimension == Dimension::Kind && withCopies)
        splitOffCopies(run, report, groups);
    for (Group& group : groups)
        group.series = takenAt(group.series, rounds);
    return groups;
}

} // namespace

std::vector<Group> shownGroupsOf(const Run& run, const Report& report, const StackSource& stacks, Dimension dimension,
                                 Metric metric, ProcessId process, const std::vector<Time>& exactlyAt) {
    return groupsToShow(run, report, stacks, dimension, metric, process, exactlyAt, report.verdict.copied > 0);
}

void useShownGroups(std::span<Side> sides) {
    const bool withCopies =
        std::ranges::any_of(sides, [](const Side& side) { return side.report->verdict.copied > 0; }) &&
        std::ranges::all_of(sides, [](const Side& side) { return isTree(*side.run); });
    for (Side& side : sides)
        side.groups = [withCopies, run = side.run, report = side.report](Dimension dimension,
                                                                         const StackSource& stacks) {
            return groupsToShow(*run, *report, stacks, dimension, metricOf(*report, dimension), ProcessId::Tree, {},
                                withCopies);
        };
}

Metric metricOf(const Report& report, std::optional<Dimension> dimension) {
    return dimension ? groupingOf(*dimension).metric.value_or(report.metric) : report.metric;
}

} // namespace tidemark

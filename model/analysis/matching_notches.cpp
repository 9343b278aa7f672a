// The `matching_notches` finding: groups that fall together, or one that falls as another rises.
#include "model/analysis/explanations.h"

#include "model/analysis/groups.h"
#include "model/analysis/shape_findings.h"
#include "model/core/text.h"

#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

/// Only the largest groups are compared, as there is a pair for every two of them.
constexpr std::size_t kMostCompared = 12;

struct Notched {
    const Group* group;
    std::vector<Notch> notches;
};

/// The changes of one group that go with the notches of another.
struct Matches {
    std::vector<const Notch*> falls;
    std::vector<const Notch*> rises;
};

Matches matchesOf(const Notched& first, const Notched& second, Time slack) {
    Matches matches;
    for (const Notch& notch : first.notches) {
        const TimeRange around{notch.when.from - slack, notch.when.to + slack};
        const Series& other = second.group->series;
        const Bytes rise =
            other.valueAt(std::min(around.to, other.end())).value_or(0) - other.valueAt(around.from).value_or(0);
        const auto next =
            std::ranges::lower_bound(second.notches, around.from, {}, [](const Notch& n) { return n.when.to; });
        if (std::abs(rise - notch.depth) <= notch.depth / 5)
            matches.rises.push_back(&notch);
        else if (next != second.notches.end() && next->when.overlaps(around))
            matches.falls.push_back(&notch);
    }
    return matches;
}

Finding matchFinding(const Run& run, const char* dimension, const Notched& first, const Notched& second,
                     const std::vector<const Notch*>& notches, bool handedOver) {
    const std::string a = printable(first.group->name);
    const std::string b = printable(second.group->name);
    const Bytes depth = std::ranges::max(notches, {}, &Notch::depth)->depth;
    return {FindingKind::MatchingNotches,
            ProcessId::Tree,
            {notches.front()->when.from, notches.back()->when.to},
            depth,
            {},
            handedOver ? "Change of owner: " + formatSize(depth) : "Matching notches",
            handedOver ? fmt::format("{} fell by up to {} just as {} rose by as much ({}, from {}): the bytes only "
                                     "changed owner. Judge the two by their sum.",
                                     a, formatSize(depth), b, counted(std::ssize(notches), "time"),
                                     momentIn(run, notches.front()->when.from))
                       : fmt::format("{} and {} fell together {} times, so they probably have one cause. Look for what "
                                     "frees both, or holds both.",
                                     a, b, notches.size()),
            {{"relation", handedOver ? "change_of_owner" : "one_cause"},
             {"dimension", dimension},
             {"groups", std::vector{a, b}},
             {"matches", std::ssize(notches)}}};
}

void compareGroups(const Run& run, const Dimension& dimension, Sensitivity sensitivity, Report& report) {
    // Sampling makes small sites come and go, and so does the end of their process.
    const Bytes smallest = dimension.fromStacks ? std::max(4 * kMiB, 16 * run.info.stackInterval.value_or(0))
                           : dimension.counts   ? kMiB
                                                : 0;
    std::vector<Time> exits;
    for (const Process& process : run.processes)
        if (process.ended)
            exits.push_back(process.life.to);
    std::ranges::sort(exits);
    const Time slack = run.info.interval;
    const std::vector<Group> groups = groupsOf(run, report.lanes, dimension, Metric::Rss, ProcessId::Tree);
    std::vector<Notched> all;
    for (const Group& group : std::span(groups).first(std::min(groups.size(), kMostCompared))) {
        if (group.series.extremes(0, group.series.points().size()).highest < smallest)
            break;
        all.push_back({&group, shapeOf(group.series, {run.info.interval, sensitivity, false, !run.info.live}).notches});
        std::erase_if(all.back().notches, [&](const Notch& notch) {
            const auto exit = std::ranges::lower_bound(exits, notch.when.from - slack);
            return notch.depth < smallest || (exit != exits.end() && *exit <= notch.when.to + slack);
        });
    }
    // Each group is named once for each relation, so that five which fall together do not make ten findings.
    std::set<const Notched*> fellWith;
    std::set<std::pair<const Notched*, const Notched*>> handedOver;
    for (const Notched& first : all) {
        for (const Notched& second : all) {
            const Matches matches = &first == &second ? Matches() : matchesOf(first, second, slack);
            if (2 * matches.rises.size() > first.notches.size() &&
                handedOver.insert(std::minmax(&first, &second)).second)
                report.findings.push_back(matchFinding(run, dimension.key, first, second, matches.rises, true));
            else if (&first < &second && matches.falls.size() >= 2 &&
                     3 * matches.falls.size() >= 2 * std::max(first.notches.size(), second.notches.size()) &&
                     fellWith.insert(&second).second)
                report.findings.push_back(matchFinding(run, dimension.key, first, second, matches.falls, false));
        }
    }
}

} // namespace

void addMatchingNotches(const Run& run, Sensitivity sensitivity, Report& report) {
    for (const char* dimension : {"reported", "site", python::kOwners})
        if (run.has(dimension))
            compareGroups(run, dimensionNamed(dimension), sensitivity, report);
}

} // namespace tidemark

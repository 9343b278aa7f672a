// The `matching_notches` finding: groups that fall together, or one that falls as another rises.
#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/holders/object_groups.h"
#include "model/core/text.h"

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

Finding matchFinding(Dimension dimension, const Notched& first, const Notched& second,
                     const std::vector<const Notch*>& notches, bool handedOver) {
    return {
        found::MatchingNotches{
            handedOver, dimension, {printable(first.group->name), printable(second.group->name)}, std::ssize(notches)},
        ProcessId::Tree,
        {notches.front()->when.from, notches.back()->when.to},
        std::ranges::max(notches, {}, &Notch::depth)->depth};
}

void compareGroups(const Evidence& evidence, Dimension dimension, const std::vector<Group>& groups,
                   Findings& findings) {
    const Run& run = evidence.run;
    // Sampling makes small sites come and go, and so does the end of their process.
    const Bytes smallest = isFromStacks(dimension) ? std::max(4 * kMiB, 16 * run.info.stackInterval.value_or(0))
                           : isCounted(dimension)  ? kMiB
                                                   : 0;
    std::vector<Time> exits;
    for (const Process& process : run.processes)
        if (process.ended)
            exits.push_back(process.life.to);
    std::ranges::sort(exits);
    const Time slack = run.info.interval;
    std::vector<Notched> all;
    for (const Group& group : std::span(groups).first(std::min(groups.size(), kMostCompared))) {
        if (group.series.extremes(0, group.series.points().size()).highest < smallest)
            break;
        all.push_back({&group, shapeOf(group.series, {.spacing = run.info.spacing(),
                                                      .sensitivity = evidence.sensitivity,
                                                      .fromStart = false,
                                                      .ended = !run.info.live,
                                                      .effort = Effort::EventsOnly})
                                   .notches});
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
                findings.push_back(matchFinding(dimension, first, second, matches.rises, true));
            else if (&first < &second && matches.falls.size() >= 2 &&
                     3 * matches.falls.size() >= 2 * std::max(first.notches.size(), second.notches.size()) &&
                     fellWith.insert(&second).second)
                findings.push_back(matchFinding(dimension, first, second, matches.falls, false));
        }
    }
}

/// C code holds whatever is still being built, and in a native heap a stale pointer can move blocks between owners from
/// one census to the next. So these are only the owners that lie in a module, as an interpreter's do.
std::vector<Group> exactOwnersOf(const Run& run, const Lanes& lanes) {
    const ObjectGroups owners(run, lanes, Dimension::Owner);
    const auto nameOf = [&](int group) {
        OwnerId top = OwnerId(group);
        while (run.objectNames[top].parent != OwnerId::Unknown)
            top = run.objectNames[top].parent;
        return run.objectNames[top].kind == OwnerKind::Module ? owners.nameOf(group) : "";
    };
    return groupsIn(run, owners.table(), nameOf, ProcessId::Tree, Between::Held);
}

} // namespace

Findings detectMatchingNotches(const Evidence& evidence) {
    Findings findings;
    const Run& run = evidence.run;
    const Lanes& lanes = evidence.trends.lanes;
    for (const Dimension dimension : {Dimension::Reported, Dimension::Site})
        if (run.has(dimension))
            compareGroups(evidence, dimension, groupsOf(run, lanes, dimension, Metric::Rss, ProcessId::Tree), findings);
    compareGroups(evidence, Dimension::Owner, exactOwnersOf(run, lanes), findings);
    return findings;
}

} // namespace tidemark

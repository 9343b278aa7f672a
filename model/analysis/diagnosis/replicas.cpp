#include "model/analysis/diagnosis/replicas.h"

#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/report.h"
#include "model/analysis/diagnosis/trends.h"
#include "model/core/text.h"

#include <cmath>
#include <set>

namespace tidemark {
namespace {

using Condition = Replica::Condition;

constexpr int kOutlineSteps = 120;
/// One sits higher if it is above its peers by so many of their own deviations, by this share, and by this much.
constexpr double kLeastDeviationsAbove = 4;
constexpr double kLeastShareAbove = 0.1;
constexpr double kLeastAbove = 4 * kMiB;

/// The first in which the surpluses explain this share of what sets a replica apart is the one that speaks.
constexpr Dimension kTellingDimensions[] = {Dimension::Owner, Dimension::Line, Dimension::Reported, Dimension::Type,
                                            Dimension::Kind};
constexpr double kLeastInSurpluses = 0.3;
/// A surplus is named from this share of that.
constexpr double kLeastSurplus = 0.1;
constexpr std::size_t kMostSurpluses = 3;
constexpr Bytes kSmallestGroupKept = 64 * kKiB;
/// Within one run, groups are worked out for so many of those that differ, and of the others.
constexpr std::size_t kMostExamined = 8;

Bytes levelOf(const Series& series, TimeRange work) {
    std::vector<double> latest;
    for (int step = 0; step <= kOutlineSteps; ++step)
        if (const auto size = series.valueAt(work.to - work.length() / 4 * step / kOutlineSteps))
            latest.push_back(double(*size));
    return latest.empty() ? series.highest() : Bytes(median(latest));
}

/// The steps of its outline that make the last quarter of its life.
std::pair<int, int> lastStepsOf(const Replica& replica) {
    int first = 0;
    int last = kOutlineSteps;
    while (last > 0 && replica.outline[last] == kUnknown)
        --last;
    while (first < last && replica.outline[first] == kUnknown)
        ++first;
    return {last - (last - first) / 4, last};
}

/// Empty if it was not running then.
std::optional<double> levelOver(const Replica& replica, std::pair<int, int> steps) {
    std::vector<double> sizes;
    for (int step = steps.first; step <= steps.second; ++step)
        if (replica.outline[step] != kUnknown)
            sizes.push_back(double(replica.outline[step]));
    return 2 * std::ssize(sizes) > steps.second - steps.first ? std::optional(median(sizes)) : std::nullopt;
}

void addGroups(Replica& replica, const Run& run, const Lanes& lanes, const StackSource& stacks, Time time) {
    for (const Dimension dimension : kTellingDimensions) {
        if (!hasDimension(run, dimension) || (dimension == Dimension::Line && !stacks.answer))
            continue;
        const Time end = std::min(time, isFromStacks(dimension) ? heapEndOf(run, replica.process)
                                                                : lastReadingOf(run, replica.process));
        const std::vector<Group> groups = dimension == Dimension::Line
                                              ? lineGroupsOf(run, stacks, replica.process, {end}, 1)
                                              : groupsOf(run, lanes, dimension, Metric::Pss, replica.process);
        const Time measured = measuredRange(run, dimension, {end, end}).to;
        for (const GroupFigures& group : figuresOf(groups, {measured, measured}))
            if (!group.apart && group.bytes >= kSmallestGroupKept)
                replica.groups[dimension][printable(group.name)] = group.bytes;
    }
}

/// Those that were measured as it was, and do not grow. If there are none, all that were measured so.
std::vector<const Replica*> peersOf(const Replica& replica, const std::vector<Replica>& all) {
    std::vector<const Replica*> peers;
    for (const Replica& other : all)
        if (&other != &replica && other.metric == replica.metric && other.family == replica.family)
            peers.push_back(&other);
    const auto isUnwell = [](const Replica* peer) { return peer->standing <= Condition::Growing; };
    if (!std::ranges::all_of(peers, isUnwell))
        std::erase_if(peers, isUnwell);
    return peers;
}

/// Replicas in one run share a clock, and each is set against what its peers held at the same time.
void setAgainstPeers(std::vector<Replica>& replicas) {
    std::map<std::pair<int, int>, std::vector<std::optional<double>>> levelsOver;
    for (Replica& replica : replicas) {
        const std::pair steps = replica.path.empty() ? lastStepsOf(replica) : std::pair<int, int>();
        const auto [entry, isNew] = levelsOver.try_emplace(steps);
        std::vector<std::optional<double>>& all = entry->second;
        for (std::size_t i = 0; isNew && i < replicas.size(); ++i)
            all.push_back(replica.path.empty() ? levelOver(replicas[i], steps) : double(replicas[i].level));
        std::vector<double> levels;
        for (const Replica* peer : peersOf(replica, replicas))
            if (const auto level = all[peer - replicas.data()])
                levels.push_back(*level);
        const auto own = all[&replica - replicas.data()];
        if (levels.empty() || !own)
            continue;
        const auto [usual, scatter] = robustSpread(levels);
        // Two peers are no sample of how far they scatter.
        const double deviation = levels.size() > 2 ? scatter : 0;
        replica.above = Bytes(*own - usual);
        if (!replica.differs() && double(replica.above) > std::max({kLeastDeviationsAbove * deviation,
                                                                    kLeastShareAbove * usual, kLeastAbove}))
            replica.standing = Condition::Higher;
    }
    std::ranges::stable_sort(replicas, {}, [](const Replica& each) {
        const double lead = each.standing == Condition::Growing ? each.rate.value_or(0)
                            : each.differs()                    ? double(each.above)
                                                                : 0;
        return std::pair(each.standing, -lead);
    });
}

std::vector<Replica::Surplus> surplusesIn(Dimension dimension, const Replica& replica,
                                          std::span<const Replica* const> peers, double least) {
    std::vector<Replica::Surplus> surpluses;
    for (const auto& [name, bytes] : replica.groups.at(dimension)) {
        std::vector<double> others;
        for (const Replica* peer : peers)
            if (const auto theirs = peer->groups.find(dimension); theirs != peer->groups.end())
                others.push_back(theirs->second.contains(name) ? double(theirs->second.at(name)) : 0);
        if (const double usual = median(others); !others.empty() && double(bytes) - usual >= least)
            surpluses.push_back({name, dimension, bytes, Bytes(usual)});
    }
    std::ranges::stable_sort(surpluses, std::greater(),
                             [](const Replica::Surplus& each) { return each.bytes - each.usual; });
    surpluses.resize(std::min(surpluses.size(), kMostSurpluses));
    return surpluses;
}

void addSurpluses(std::vector<Replica>& replicas) {
    for (Replica& replica : replicas) {
        const double apart = std::max<double>(kMiB, double(replica.above));
        const std::vector<const Replica*> peers = peersOf(replica, replicas);
        for (const Dimension dimension : kTellingDimensions) {
            if (!replica.differs() || !replica.surpluses.empty() || !replica.groups.contains(dimension))
                continue;
            auto surpluses = surplusesIn(dimension, replica, peers, std::max<double>(kMiB, kLeastSurplus * apart));
            Bytes explained = 0;
            for (const Replica::Surplus& surplus : surpluses)
                explained += surplus.bytes - surplus.usual;
            if (double(explained) >= kLeastInSurpluses * apart)
                replica.surpluses = std::move(surpluses);
        }
    }
    for (Replica& replica : replicas)
        replica.groups.clear();
}

Replica replicaOfLane(const Run& run, const Lane& lane, std::size_t family, bool grows) {
    const Generation& latest = lane.generations.back();
    Replica replica{.name = lane.name,
                    .process = latest.process,
                    .family = family,
                    .metric = run.has(Metric::Rss) ? Metric::Rss : headlineMetric(run),
                    .duration = run.info.duration,
                    .level = levelOf(heldOf(run, Metric::Rss, latest.process), latest.work()),
                    .outline = outlineOf(run, lane, kOutlineSteps)};
    if (grows || lane.trend.decided())
        replica.rate = grows ? lane.trend.rate : 0;
    replica.standing = grows ? Condition::Growing : replica.rate ? Condition::Usual : Condition::Undecided;
    for (const Event& kill : run.events)
        if (kill.kind == event::kOomKill && kill.process == latest.process)
            replica.standing = Condition::Killed;
    return replica;
}

} // namespace

Replica replicaOf(const Run& run, const Report& report, const StackSource& stacks) {
    const Verdict& verdict = report.verdict;
    const auto* peaked = verdict.as<state::Peaked>();
    const bool killed = verdict.death && (verdict.death->kind() == FindingKind::OomKill ||
                                          verdict.death->kind() == FindingKind::HeapFull);
    Replica replica{.path = run.info.path,
                    .readingOptions = run.info.readingOptions,
                    .metric = report.metric,
                    .duration = run.info.duration,
                    .standing = killed               ? Condition::Killed
                                : !verdict.growing() ? Condition::Undecided
                                : *verdict.growing() ? Condition::Growing
                                                     : Condition::Usual,
                    .rate = verdict.bytesPerSecond()};
    const Series held = heldOf(run, report.metric);
    replica.level = peaked ? peaked->peak.value : levelOf(held, {{}, report.workEnd});
    for (int step = 0; step <= kOutlineSteps; ++step)
        replica.outline.push_back(held.valueAt(run.info.duration * step / kOutlineSteps).value_or(kUnknown));
    if (!run.processes.empty())
        addGroups(replica, run, report.lanes, stacks, peaked ? peaked->moment : report.workEnd);
    return replica;
}

void rank(std::vector<Replica>& replicas) {
    setAgainstPeers(replicas);
    addSurpluses(replicas);
}

Extremes scaleOf(std::span<const Replica> replicas) {
    Extremes scale;
    for (const Replica& replica : replicas)
        for (const Bytes size : replica.outline)
            scale.include(size);
    return scale;
}

std::vector<Replica> replicasIn(const Run& run, const Trends& trends, const StackSource& stacks) {
    std::set<ProcessId> growing;
    for (const Grower& grower : trends.growers)
        for (const Testimony& testimony :
             grower.material ? std::span(grower.testimonies) : std::span<const Testimony>())
            growing.insert(testimony.process());
    std::vector<Replica> replicas;
    for (std::size_t family = 0; family < trends.replicas.families.size(); ++family) {
        for (const std::size_t index : trends.replicas.families[family]) {
            const Lane& lane = trends.lanes.lanes[index];
            replicas.push_back(replicaOfLane(run, lane, family, growing.contains(lane.generations.back().process)));
        }
    }
    setAgainstPeers(replicas);
    const auto differing = std::size_t(std::ranges::count_if(replicas, &Replica::differs));
    if (trends.replicas.areWorkers && (differing == 0 || 2 * differing > replicas.size()))
        return {};
    for (std::size_t i = 0; i < replicas.size() && differing > 0; ++i)
        if ((i < differing ? i : i - differing) < kMostExamined)
            addGroups(replicas[i], run, trends.lanes, stacks, trends.workEnd);
    addSurpluses(replicas);
    return replicas;
}

} // namespace tidemark

#include "model/analysis/diagnosis/trends.h"

#include "model/analysis/roles/headline.h"
#include "model/analysis/roles/phases.h"
#include "model/analysis/roles/witnesses.h"
#include "model/core/text.h"

#include <cmath>

namespace tidemark {
namespace {

/// A role's growth speaks for the run from this share of all of its memory.
constexpr double kMaterialRoleShare = 0.005;
/// The total shows what no process does, such as processes piling up, if it grows this many times as fast as they do.
constexpr double kBeyondRoles = 1.5;
/// It must then rise by this share, as it also creeps while forked processes touch the pages that they share.
constexpr double kMaterialTotalShare = 0.02;
/// A total with too few readings to judge leaves the question open if it has risen by this share.
constexpr double kUnjudgedRise = 0.1;

/// By the role, unless one of its lanes has nearly all of the growth.
std::string nameOf(const Run& run, const Trends& trends, const Grower& grower) {
    constexpr double kOneLanesShare = 0.9;
    const std::vector<Lane>& lanes = trends.lanes.lanes;
    const Lane& fastest = lanes[std::ranges::max(grower.lanes, {}, [&](std::size_t i) { return lanes[i].trend.rate; })];
    if (!trends.tree)
        return {};
    if (fastest.trend.rate < kOneLanesShare * grower.grew.growth.rate)
        return counted(std::ssize(grower.lanes), fastest.role.ends_with("worker") || fastest.role == "child"
                                                     ? fastest.role
                                                     : fastest.role + " process");
    const std::string title = run.process(fastest.generations.back().process)->title();
    return fastest.name + (title.empty() ? "" : " (" + shortened(printable(title), 48) + ")");
}

/// Side by side, so their rates add up.
void addTo(Growth& sum, const Growth& part) {
    sum.when = {std::min(sum.when.from, part.when.from), std::max(sum.when.to, part.when.to)};
    sum.rate += part.rate;
    sum.finalRate += part.finalRate;
    sum.rateError = std::hypot(sum.rateError, part.rateError);
    sum.slowing &= part.slowing;
}

void addLane(Grower& grower, const Lane& lane) {
    const Growth& growth = *lane.trend.ongoingGrowth();
    found::Grew& grew = grower.grew;
    if (grower.lanes.empty()) {
        grew = {growth, lane.trend.limit};
    } else {
        addTo(grew.growth, growth);
        grew.bound = grew.bound && lane.trend.limit ? std::optional(*grew.bound + *lane.trend.limit) : std::nullopt;
    }
    grew.restarts += std::ssize(lane.generations) - 1;
    for (const Generation& life : lane.generations) {
        grew.generations += life.shape.judged;
        grew.growingGenerations += life.shape.ongoingGrowth() != nullptr;
        if (!life.shape.judged || !life.shape.steady.overlaps(growth.when))
            continue;
        // Lives that are each lost in their noise may still grow together.
        const Growth pooled{.when = life.shape.steady, .rate = growth.rate, .startLevel = life.shape.baseline};
        grower.lines.push_back(lineOf(life.process, life.shape.ongoingGrowth() ? *life.shape.ongoingGrowth() : pooled));
    }
}

std::vector<Grower> growingRoles(const Run& run, const Trends& trends, const std::vector<std::size_t>& lasting) {
    std::map<std::string, Grower> byRole;
    for (const std::size_t index : lasting) {
        if (const Lane& lane = trends.lanes.lanes[index]; lane.trend.ongoingGrowth()) {
            addLane(byRole[lane.role], lane);
            byRole[lane.role].lanes.push_back(index);
        }
    }
    std::vector<Grower> growers;
    for (auto& [role, grower] : byRole) {
        grower.name = nameOf(run, trends, grower);
        grower.material =
            !trends.tree || double(grower.grew.growth.rise()) >= kMaterialRoleShare * double(trends.level);
        growers.push_back(std::move(grower));
    }
    std::ranges::stable_sort(growers, std::greater(), [](const Grower& grower) { return grower.grew.growth.rate; });
    return growers;
}

/// The lanes that can speak for the run, the one that holds the most first.
std::vector<std::size_t> lastingLanes(const Run& run, const Trends& trends) {
    const std::vector<Lane>& lanes = trends.lanes.lanes;
    std::vector<std::size_t> lasting;
    if (!trends.tree && !lanes.empty()) {
        const auto latest = std::ranges::max_element(lanes, {}, [](const Lane& lane) {
            return std::pair(!lane.folded &&
                                 (lane.generations.size() > 1 || lane.generations.back().shape.readings >= 3),
                             lane.generations.back().life.to);
        });
        return {std::size_t(latest - lanes.begin())};
    }
    for (std::size_t i = 0; i < lanes.size(); ++i)
        if (lastsToTheEnd(run, lanes[i]))
            lasting.push_back(i);
    std::ranges::stable_sort(lasting, std::greater(),
                             [&](std::size_t i) { return lanes[i].generations.back().shape.finalLevel; });
    return lasting;
}

Trend trendOfGrowers(const Trends& trends) {
    Trend trend{.course = Course::Filling, .limit = trends.level, .level = trends.level};
    for (const Grower& grower : trends.growers) {
        if (!grower.material)
            continue;
        if (trend.growths.empty())
            trend.growths.push_back(grower.grew.growth);
        else
            addTo(trend.growths.back(), grower.grew.growth);
        const Trend& first = grower.lanes.empty() ? trends.total.trend : trends.lanes.lanes[grower.lanes.front()].trend;
        trend.cycle = trend.cycle ? trend.cycle : first.cycle;
        trend.leastDetectable = std::max(trend.leastDetectable, first.leastDetectable);
        Bytes held = grower.lanes.empty() ? first.level : 0;
        for (const std::size_t lane : grower.lanes)
            held += trends.lanes.lanes[lane].trend.level;
        trend.limit =
            trend.limit && grower.grew.bound ? std::optional(*trend.limit + *grower.grew.bound - held) : std::nullopt;
    }
    trend.course = trend.limit ? Course::Filling : Course::Growing;
    trend.stretch = trend.growths.back().when;
    trend.rate = trend.growths.back().rate;
    trend.rateError = trend.growths.back().rateError;
    return trend;
}

/// No role grows. The total says how sure that is, unless restarts or its few readings get in the way.
Trend calmTrend(const Run& run, const Trends& trends, const std::vector<std::size_t>& lasting) {
    const Trend& total = trends.total.trend;
    if (lasting.empty() || (trends.tree && !trends.collected && trends.lanes.restarts.empty() && total.decided() &&
                            !total.ongoingGrowth()))
        return total;
    const auto calm =
        std::ranges::find_if(lasting, [&](std::size_t i) { return !trends.lanes.lanes[i].trend.ongoingGrowth(); });
    Trend trend = calm == lasting.end() ? Trend{.course = Course::Steady, .stretch = trends.total.steady}
                                        : trends.lanes.lanes[*calm].trend;
    if (!trends.tree || trends.collected)
        return trend;
    trend.level = trends.level;
    trend.limit.reset();
    for (const std::size_t index : lasting)
        trend.leastDetectable = std::max(trend.leastDetectable, trends.lanes.lanes[index].trend.leastDetectable);
    const Bytes halfWay = totalOf(run, trends.metric).valueAt(trends.workEnd / 2).value_or(trends.level);
    if (trend.decided() && !total.decided() && trends.lanes.restarts.empty() &&
        double(trends.level - halfWay) > std::max<double>(kUnjudgedRise * double(halfWay), kMiB)) {
        trend.course = Course::Undecided;
        trend.stretch = {trends.workEnd / 2, trends.workEnd};
        trend.moved = trends.level - halfWay;
        trend.rate = trend.rateError = double(trend.moved) / toSeconds(trend.stretch.length());
        trend.recordFor = run.info.duration;
    }
    return trend;
}

} // namespace

TrendLine lineOf(ProcessId process, const Growth& growth) {
    return {process, {growth.when.from, growth.startLevel}, {growth.when.to, growth.startLevel + growth.rise()}};
}

Trends trendsOf(const Run& run, Sensitivity sensitivity) {
    Trends trends{headlineMetric(run), isTree(run), lanesOf(run, sensitivity)};
    trends.workEnd = workEndOf(run, trends.lanes);
    const std::vector<std::size_t> lasting = lastingLanes(run, trends);
    if (trends.tree) {
        const Process& root = run.processes.front();
        trends.total =
            shapeOf(heldOf(run, trends.metric), {.spacing = run.info.spacing(),
                                                 .sensitivity = sensitivity,
                                                 .fromStart = root.bornInRun,
                                                 .ended = root.ended,
                                                 .range = {workStartOf(run, trends.lanes), run.info.duration},
                                                 .workEnd = trends.workEnd,
                                                 .witness = witnessOf(run, ProcessId::Tree)});
    } else if (!lasting.empty()) {
        trends.total = trends.lanes.lanes[lasting.front()].generations.back().shape;
    }
    trends.level = trends.total.finalLevel;
    trends.judgedOn =
        infoOf(run.has(Metric::Anonymous) || run.has(Metric::File) ? Metric::Anonymous : trends.metric).key;
    trends.growers = growingRoles(run, trends, lasting);

    if (!lasting.empty()) {
        const std::size_t lane = trends.growers.empty() ? lasting.front() : trends.growers.front().lanes.front();
        if (const Generation& life = trends.lanes.lanes[lane].generations.back(); hasCollectedHeap(run, life.process))
            trends.collected = {life.process, life.witness};
    }
    if (trends.collected && trends.collected->second != Witness::Held)
        trends.judgedOn = trends.collected->second == Witness::LiveHeap ? "live_heap" : "outside_heap";
    if (trends.collected && trends.tree) { // The total has the heap's pages in it, which mean nothing.
        trends.total.trend = {};
        trends.total.plateaus.clear();
    }
    double inRoles = 0;
    for (const Grower& grower : trends.growers)
        inRoles += grower.grew.growth.rate;
    // Where no process lasts, only the total can speak for the run.
    if (const Growth* total = trends.tree ? trends.total.ongoingGrowth() : nullptr;
        total && total->rate > kBeyondRoles * inRoles &&
        (lasting.empty() || double(total->rise()) > kMaterialTotalShare * double(trends.level)))
        trends.growers = {{"the total", {}, {*total, trends.total.trend.limit}, {lineOf(ProcessId::Tree, *total)}}};
    trends.overall = std::ranges::any_of(trends.growers, &Grower::material) ? trendOfGrowers(trends)
                                                                            : calmTrend(run, trends, lasting);
    return trends;
}

} // namespace tidemark

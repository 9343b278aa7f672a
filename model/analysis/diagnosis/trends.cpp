#include "model/analysis/diagnosis/trends.h"

#include "model/analysis/roles/headline.h"
#include "model/analysis/roles/held_memory.h"
#include "model/analysis/roles/phases.h"
#include "model/analysis/witnesses/beside_peers.h"
#include "model/analysis/witnesses/per_unit.h"
#include "model/analysis/witnesses/witnesses.h"
#include "model/core/text.h"

#include <cmath>

namespace tidemark {
namespace {

/// A role that holds this share of all the memory has a say. So has a lesser one that gains the second share of it.
constexpr double kGoodPart = 0.1;
constexpr double kMaterialRoleShare = 0.005;
/// A replica's rise counts from this share of its own size.
constexpr double kMaterialReplicaShare = 0.03;
/// The total shows what no process does, such as processes piling up, if it grows this many times as fast as they do.
constexpr double kBeyondRoles = 1.5;
/// It must then rise by this share, as it also creeps while forked processes touch the pages that they share.
constexpr double kMaterialTotalShare = 0.02;

/// One testimony of one lane.
struct Heard {
    const Lane* lane = nullptr; ///< Null for the whole tree.
    Testimony testimony;
    bool hasASay = true;
};

/// By the role, unless one of its lanes has nearly all of the growth. `heard` are fastest first.
std::string nameOf(const Run& run, std::span<const Heard* const> heard) {
    const Lane& fastest = *heard.front()->lane;
    std::map<const Lane*, double> rates;
    double sum = 0;
    for (const Heard* each : heard) {
        rates[each->lane] += each->testimony.trend.rate;
        sum += each->testimony.trend.rate;
    }
    if (rates[&fastest] < (1 - kGoodPart) * sum)
        return counted(std::ssize(rates),
                       fastest.forked || fastest.role == "child" ? fastest.role : fastest.role + " process");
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

/// Several owners of one process make one line, or its groups would be set against each of them.
void addTo(std::vector<TrendLine>& lines, const TrendLine& line) {
    const auto same = std::ranges::find_if(lines, [&](const TrendLine& other) {
        return other.process == line.process && other.from.time < line.to.time && line.from.time < other.to.time;
    });
    if (same == lines.end())
        return lines.push_back(line);
    const auto rateOf = [](const TrendLine& each) {
        return double(each.to.value - each.from.value) / toSeconds(each.to.time - each.from.time);
    };
    *same = lineOf(line.process,
                   {.when = {std::min(same->from.time, line.from.time), std::max(same->to.time, line.to.time)},
                    .rate = rateOf(*same) + rateOf(line),
                    .startLevel = same->from.value + line.from.value});
}

void addTo(Grower& grower, const Heard& heard) {
    const Testimony& testimony = heard.testimony;
    const Growth& growth = *testimony.trend.ongoingGrowth();
    const std::optional<Bytes>& limit = testimony.trend.limit;
    found::Grew& grew = grower.grew;
    if (grower.testimonies.empty()) {
        grew = {.growth = growth, .bound = limit, .witness = testimony.witness, .group = testimony.group};
    } else {
        addTo(grew.growth, growth);
        grew.bound = grew.bound && limit ? std::optional(*grew.bound + *limit) : std::nullopt;
    }
    grower.testimonies.push_back(testimony);
    grew.restarts += heard.lane && testimony.lives.size() > 1 ? std::ssize(heard.lane->generations) - 1 : 0;
    for (const Account& life : testimony.lives) {
        const Growth* own = life.trend.ongoingGrowth();
        if (life.trend.course == Course::TooShort)
            continue;
        grew.generations += heard.lane != nullptr;
        grew.growingGenerations += heard.lane && own;
        // Lives that are each lost in their noise may still grow together.
        Growth pooled{.when = life.trend.stretch, .rate = growth.rate};
        pooled.startLevel = life.trend.level - pooled.rise();
        if (pooled.when.overlaps(growth.when))
            addTo(grower.lines, lineOf(life.process, own ? *own : pooled));
    }
}

/// Fastest first.
std::vector<Grower> growersAmong(const Run& run, const Trends& trends, std::span<const Heard> heard) {
    std::map<std::tuple<std::string, Witness, std::string>, std::vector<const Heard*>> alike;
    for (const Heard& each : heard)
        if (const Testimony& testimony = each.testimony; testimony.grows())
            alike[{each.lane ? each.lane->role : "", testimony.witness,
                   testimony.witness == Witness::Owner ? "" : testimony.group}]
                .push_back(&each);
    std::vector<Grower> growers;
    for (auto& [key, members] : alike) {
        std::ranges::stable_sort(members, std::greater(), [](const Heard* each) { return each->testimony.trend.rate; });
        const bool ofTotal = !members.front()->lane;
        Grower& grower = growers.emplace_back(Grower{.name = !trends.tree ? ""
                                                             : ofTotal    ? kTheTotal
                                                                          : nameOf(run, members),
                                                     .ofTotal = ofTotal});
        for (const Heard* member : members)
            addTo(grower, *member);
        // Pages creep in any process, so in a tree they must matter beside the whole.
        const bool mayCreep = trends.tree && !ofTotal && grower.grew.witness == Witness::Held;
        const auto rise = double(grower.grew.growth.rise());
        // A replica runs out of memory by itself, however many others there are.
        const Lane* lane = members.front()->lane;
        const bool isReplica = lane && !trends.replicas.areWorkers &&
                               trends.replicas.includes(std::size_t(lane - trends.lanes.lanes.data()));
        grower.material =
            (members.front()->hasASay && !mayCreep) || rise >= kMaterialRoleShare * double(trends.level) ||
            (isReplica && rise >= kMaterialReplicaShare * double(lane->generations.back().shape.finalLevel));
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

Shape shapeOfTree(const Run& run, const Trends& trends, Sensitivity sensitivity) {
    const Process& root = run.processes.front();
    return shapeOf(heldOf(run, trends.metric), {.spacing = run.info.spacing(),
                                                .sensitivity = sensitivity,
                                                .fromStart = root.bornInRun,
                                                .ended = root.ended,
                                                .range = {workStartOf(run, trends.lanes), run.info.duration},
                                                .workEnd = trends.workEnd,
                                                .witness = heldMemoryOf(run, ProcessId::Tree),
                                                .fewestReadings = kFewestReadingsToJudge / 2}); // PSS is read seldom.
}

/// Gives a lane and its lives the trend of the witness that speaks for them.
void adopt(Lane& lane, const Testimony& testimony) {
    lane.trend = testimony.trend;
    auto life = lane.generations.begin();
    for (const Account& account : testimony.lives) {
        life = std::find_if(life, lane.generations.end(), [&](const Generation& each) {
            return each.process == account.process && each.life.to >= account.curve.range.to;
        });
        if (life != lane.generations.end())
            life++->trend = account.trend;
    }
}

struct Hearing {
    std::vector<Heard> memory; ///< The first is the main witness of the largest lane.
    std::vector<Heard> counts;
    double held = 0; ///< By the lanes that were heard.
};

Hearing hearLanes(const Run& run, Trends& trends, const std::vector<std::size_t>& lasting, JudgedLives* judged) {
    std::vector<Lane>& lanes = trends.lanes.lanes;
    Witnesses witnesses(run, trends.lanes, judged ? &judged->accounts : nullptr);
    std::vector<Testimony> mains(lanes.size());
    for (std::size_t i = 0; i < lanes.size(); ++i)
        if (!lanes[i].folded)
            adopt(lanes[i], mains[i] = witnesses.mainOf(lanes[i]));
    for (const auto& family :
         trends.replicas.areWorkers ? std::span<const std::vector<std::size_t>>() : trends.replicas.families)
        for (const auto& [index, testimony] : judgeBesidePeers(run, trends.lanes, family))
            if (!witnesses.isCollected(lanes[index]))
                adopt(lanes[index], mains[index] = testimony);
    std::map<std::string, double> heldByRole;
    double held = 0;
    for (const std::size_t index : lasting) {
        heldByRole[lanes[index].role] += double(lanes[index].generations.back().shape.finalLevel);
        held += double(lanes[index].generations.back().shape.finalLevel);
    }
    Hearing hearing{.held = held};
    for (const std::size_t index : lasting) {
        Lane& lane = lanes[index];
        const bool hasASay = heldByRole[lane.role] >= kGoodPart * held;
        trends.collected |= hasASay && witnesses.isCollected(lane);
        hearing.memory.push_back({&lane, mains[index], hasASay});
        for (const auto& others : {witnesses.besides(mains[index], lane), witnesses.inKernel(&lane)}) {
            for (const Testimony& other : others) {
                hearing.memory.push_back({&lane, other, hasASay});
                if (other.grows() && (!lane.trend.ongoingGrowth() || other.trend.rate > lane.trend.rate))
                    adopt(lane, other);
            }
        }
        for (Testimony& count : witnesses.pileUpsIn(lane))
            hearing.counts.push_back({&lane, std::move(count)});
    }
    for (Testimony& group : witnesses.inKernel(nullptr))
        hearing.memory.push_back({nullptr, std::move(group)});
    return hearing;
}

/// Where the total grows well beyond what the lanes hold, it speaks in their place.
void weighTotal(const Trends& trends, const Testimony& total, bool anyLasts, std::vector<Heard>& memory) {
    const auto isInTotal = [](const Heard& each) {
        return each.testimony.grows() && each.testimony.witness != Witness::Kernel;
    };
    double inLanes = 0;
    for (const Heard& each : memory)
        inLanes += isInTotal(each) ? each.testimony.trend.rate : 0;
    if (!total.grows() || total.trend.rate <= kBeyondRoles * inLanes ||
        (anyLasts && double(total.trend.ongoingGrowth()->rise()) <= kMaterialTotalShare * double(trends.level)))
        return;
    std::erase_if(memory, isInTotal);
    memory.push_back({nullptr, total});
}

Trend trendOfGrowers(const Trends& trends) {
    Trend trend = trends.speaker.trend;
    trend.growths.clear();
    trend.level = trends.speaker.witness == Witness::LiveHeap ? trend.level : trends.level;
    trend.limit = trend.level;
    for (const Grower& grower : trends.growers) {
        if (!grower.material)
            continue;
        if (trend.growths.empty())
            trend.growths.push_back(grower.grew.growth);
        else
            addTo(trend.growths.back(), grower.grew.growth);
        for (const Testimony& each : grower.testimonies)
            trend.limit = trend.limit && each.trend.limit
                              ? std::optional(*trend.limit + *each.trend.limit - each.trend.level)
                              : std::nullopt;
    }
    trend.course = trend.limit ? Course::Filling : Course::Growing;
    trend.stretch = trend.growths.back().when;
    trend.rate = trend.growths.back().rate;
    trend.rateError = trend.growths.back().rateError;
    return trend;
}

/// Nothing that matters grows. The total says how sure that is, unless restarts or a collector get in the way.
Testimony calmSpeaker(const Trends& trends, const Testimony& total, const Hearing& hearing) {
    const std::span memory = hearing.memory;
    for (const Heard& each : memory)
        if (each.hasASay && (each.testimony.isBlind() || each.testimony.witness == Witness::Owner))
            return each.testimony;
    const bool totalSpeaks = trends.tree && trends.lanes.restarts.empty() && !total.grows() &&
                             (total.trend.decided() || double(total.trend.moved) > kGoodPart * double(trends.level));
    const auto calm = std::ranges::find_if(memory, [](const Heard& each) { return !each.testimony.grows(); });
    // A build's driver says nothing of its compilers.
    const bool lanesAreMinor = !total.lives.empty() && !total.grows() && 2 * hearing.held < double(trends.level);
    return totalSpeaks || lanesAreMinor || calm == memory.end() ? total : calm->testimony;
}

} // namespace

TrendLine lineOf(ProcessId process, const Growth& growth) {
    return {process, {growth.when.from, growth.startLevel}, {growth.when.to, growth.startLevel + growth.rise()}};
}

Trends trendsOf(const Run& run, Sensitivity sensitivity, JudgedLives* judged) {
    Trends trends{headlineMetric(run), isTree(run), lanesOf(run, sensitivity, judged ? &judged->shapes : nullptr)};
    trends.replicas = replicaLanesOf(run, trends.lanes);
    trends.workEnd = workEndOf(run, trends.lanes);
    const std::vector<std::size_t> lasting = lastingLanes(run, trends);
    if (trends.tree)
        trends.total = shapeOfTree(run, trends, sensitivity);
    else if (!lasting.empty())
        trends.total = trends.lanes.lanes[lasting.front()].generations.back().shape;
    trends.level = trends.total.finalLevel;

    Hearing hearing = hearLanes(run, trends, lasting, judged);
    // A collected heap's pages are in the total too, and mean nothing there.
    Testimony total;
    if (trends.tree && !trends.collected)
        total = testimonyOf({alongCounter(run, {ProcessId::Tree, trends.total.curve, trends.total.trend})});
    // The total of replicas follows their number and their traffic, and each of them speaks for itself.
    if (trends.replicas.families.empty() || trends.replicas.areWorkers || !run.info.imported())
        weighTotal(trends, total, !lasting.empty(), hearing.memory);
    trends.growers = growersAmong(run, trends, hearing.memory);
    trends.pileUps = growersAmong(run, trends, hearing.counts);
    // Page tables and queues follow any growth, at a small share of its rate.
    const double fastest = trends.growers.empty() ? 0 : trends.growers.front().grew.growth.rate;
    std::erase_if(trends.growers, [&](const Grower& grower) {
        return grower.grew.witness == Witness::Kernel && grower.grew.growth.rate < kGoodPart * fastest;
    });

    if (const auto first = std::ranges::find_if(trends.growers, &Grower::material); first != trends.growers.end()) {
        trends.speaker = first->testimonies.front();
        trends.overall = trendOfGrowers(trends);
        return trends;
    }
    trends.speaker = calmSpeaker(trends, total, hearing);
    if (const auto outside = std::ranges::find(hearing.memory, Witness::OutsideHeap,
                                               [](const Heard& each) { return each.testimony.witness; });
        outside != hearing.memory.end() && outside->hasASay)
        trends.outside = outside->testimony;
    trends.overall = trends.speaker.trend;
    if (trends.tree && trends.speaker.witness == Witness::Held && trends.speaker.process() != ProcessId::Tree) {
        trends.overall.limit = trends.overall.limit
                                   ? std::optional(trends.level + *trends.overall.limit - trends.overall.level)
                                   : std::nullopt;
        trends.overall.level = trends.level;
    }
    return trends;
}

} // namespace tidemark

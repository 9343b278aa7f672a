#include "model/analysis/policy/policy.h"

#include "model/analysis/curve/readings.h"
#include "model/analysis/roles/headline.h"
#include "model/core/error.h"
#include "model/core/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

/// The end of warm-up shows only in hindsight, so the baseline is estimated again until this many readings.
constexpr std::size_t kLastEstimate = 18'000;

struct Candidate {
    WhatIf::Life life;
    Series series;
    bool fromStart = true;
    bool ended = false;
};

/// The tree's size as a guard sees it.
Series guardedSizeOf(const Run& run, Metric fallback, TimeRange when) {
    Series summed = totalOf(run, run.has(Metric::Rss) ? Metric::Rss : fallback);
    const Series& pss = run.seriesOf(Metric::Pss, ProcessId::Tree);
    if (!isTree(run) || !run.has(Metric::Rss) || pss.empty())
        return summed;
    std::vector<const Process*> coming;
    for (const Process& process : run.processes)
        if (process.life.overlaps(when))
            coming.push_back(&process);
    std::ranges::sort(coming, std::greater(), [](const Process* process) { return process->life.from; });
    const auto firstPss = std::ranges::lower_bound(pss.points(), when.from, {}, &Point::time);
    const Time pssFrom = firstPss == pss.points().end() ? when.from : firstPss->time;

    Series size;
    std::vector<const Series*> living;
    const Readings readings = readingsOf(summed, when, run.info.spacing());
    for (std::size_t i = 0; i < readings.size(); ++i) {
        const Time time = readings.timeAt(i);
        for (; !coming.empty() && coming.back()->life.from <= time; coming.pop_back())
            living.push_back(&run.seriesOf(Metric::Rss, coming.back()->id));
        std::erase_if(living, [&](const Series* rss) { return rss->empty() || rss->end() < time; });
        Bytes largest = 0;
        for (const Series* rss : living)
            largest = std::max(largest, rss->valueAt(time).value_or(0));
        const Bytes shared = time < pssFrom ? 0 : pss.valueAt(std::min(time, pss.end())).value_or(0);
        if (const Bytes bytes = TreeSize::of(Bytes(readings.value[i]), largest, shared).bytes; bytes > 0)
            size.append({time, bytes});
    }
    return size;
}

std::vector<Candidate> candidatesOf(const Run& run, const Lanes& lanes, const std::string& role) {
    std::vector<Candidate> candidates;
    std::vector<Time> enforced;
    for (const Event& breach : run.events)
        if (breach.kind == event::kBreach && run.info.source == "run")
            enforced.push_back(breach.when.to);
    std::set<std::string> roles;
    // Brief jobs that follow each other are not what a policy is for.
    for (const Lane& lane : lanes.lanes)
        if (enforced.empty() && lane.generations.size() > 1 &&
            std::ranges::any_of(lane.generations, [&](const Generation& g) {
                return g.shape.readings >= kFewestReadingsToJudge || !isTree(run);
            }))
            roles.insert(lane.role);
    for (const Lane& lane : lanes.lanes)
        if (role.empty() ? roles.contains(lane.role) : lane.role == role || lane.name == role)
            for (const Generation& generation : lane.generations)
                candidates.push_back(
                    {{lane.name, generation.process, generation.life,
                      generation.life.from - run.process(generation.process)->ageAtStart},
                     totalOf(run, run.has(Metric::Rss) ? Metric::Rss : headlineMetric(run), generation.process),
                     run.process(generation.process)->bornInRun,
                     generation.ended});
    if (!role.empty() && candidates.empty())
        throw Error("this run has no role " + quote(role), "tidemark report lists the roles.");
    if (!candidates.empty() || run.processes.empty())
        return candidates;

    const Process& root = run.processes.front();
    for (const Process& process : run.processes) {
        // Under a guard, each launch of the command begins a generation.
        if (&process != &root &&
            (enforced.empty() || process.parentPid != root.parentPid || process.command != root.command))
            continue;
        if (!candidates.empty())
            candidates.back().life.when.to = run.process(candidates.back().life.process)->life.to;
        // Until its first reading, the total is still that of the generation before.
        const Series& own = run.seriesOf(Metric::Rss, process.id);
        const Time from = own.empty() ? process.life.from : own.start();
        candidates.push_back({{isTree(run) ? "all processes" : printable(root.name),
                               process.id,
                               {from, run.info.duration},
                               from - process.ageAtStart},
                              {},
                              root.bornInRun,
                              process.ended});
    }
    for (Candidate& candidate : candidates) {
        candidate.life.process = ProcessId::Tree;
        candidate.series = guardedSizeOf(run, headlineMetric(run), candidate.life.when);
    }
    return candidates;
}

WhatIf::Life replay(const Run& run, const Policy& policy, const Candidate& candidate) {
    WhatIf::Life life = candidate.life;
    PolicyWatch watch(policy, run.info.interval, candidate.fromStart);
    const Readings readings = readingsOf(candidate.series, life.when, run.info.spacing());
    for (std::size_t i = 0; i < readings.size() && !life.breach; ++i)
        life.breach = watch.read(readings.timeAt(i) - life.born, {Bytes(readings.value[i])});
    life.baseline = watch.baseline();

    const Shape shape = shapeOf(
        candidate.series, {run.info.spacing(), Sensitivity::Normal, candidate.fromStart, candidate.ended, life.when});
    if (shape.readings > 0 && candidate.fromStart) {
        life.warmUpEnd = shape.steady.from - life.born;
        life.baselineInWarmUp = life.baseline && watch.baselineAge() <= *life.warmUpEnd + run.info.interval &&
                                shape.baseline - *life.baseline > *policy.growth / 20;
    }
    if (life.breach)
        return life;
    const Growth* growth = shape.ongoingGrowth();
    const auto ageAt = [&](Bytes level) {
        const Time last = life.when.to - life.born;
        return level <= shape.finalLevel ? last
               : growth                  ? last + fromSeconds(double(level - shape.finalLevel) / growth->rate)
                                         : Time::max();
    };
    const Time age = std::min(policy.growth && life.baseline ? ageAt(*life.baseline + *policy.growth) : Time::max(),
                              policy.size ? std::max(policy.age, ageAt(*policy.size)) : Time::max());
    life.projectedAge = age < Time::max() ? std::optional(age) : std::nullopt;
    return life;
}

} // namespace

TreeSize TreeSize::of(Bytes summedRss, Bytes largestRss, std::optional<Bytes> totalPss) {
    if (summedRss == largestRss || (totalPss && *totalPss <= largestRss))
        return {largestRss};
    return totalPss ? TreeSize{std::min(*totalPss, summedRss), "total PSS"} : TreeSize{summedRss, "summed RSS"};
}

std::string Breach::text() const {
    if (baseline)
        return fmt::format("{} reached {} at the age of {}, over its baseline of {} plus {}", measure,
                           formatSize(bytes), formatDuration(age), formatSize(*baseline),
                           formatSize(threshold - *baseline));
    return fmt::format("{} was {} at the age of {}, over the {} allowed by then", measure, formatSize(bytes),
                       formatDuration(age), formatSize(threshold));
}

std::optional<Breach> PolicyWatch::read(Time age, TreeSize size) {
    const Bytes bytes = size.bytes;
    if (m_policy.growth && m_policy.baselineReadings > 0) {
        m_sum += double(bytes);
        if (++m_readings == m_policy.baselineReadings) {
            m_baseline = Bytes(m_sum / double(m_readings));
            m_baselineAge = age;
        }
    } else if (m_policy.growth && m_nextEstimate <= kLastEstimate) {
        m_past.append({age, bytes});
        const std::size_t count = m_past.points().size();
        // Once more before it fires, in case what looked like growth was warm-up.
        if (count >= m_nextEstimate || (m_baseline && bytes > *m_baseline + *m_policy.growth)) {
            m_nextEstimate = count + std::max<std::size_t>(count / 4, 2);
            if (const Shape shape = shapeOf(m_past, {.spacing = m_interval, .fromStart = m_fromStart});
                shape.judged || count >= 10 * kFewestReadingsToJudge) {
                // A start that has only just slowed down is not yet recognised as warm-up. Half way is then a safer
                // level.
                const Time middle = (shape.steady.from + age) / 2;
                const Bytes halfWay = m_past.valueAt(middle).value_or(bytes);
                const bool slowed =
                    m_fromStart && halfWay - shape.baseline > std::max(*m_policy.growth / 10, 2 * (bytes - halfWay));
                m_baseline = slowed ? halfWay : shape.baseline;
                m_baselineAge = slowed ? middle : shape.steady.from;
            }
        }
    }
    if (m_baseline && bytes > *m_baseline + *m_policy.growth)
        return Breach{"growth", age, bytes, *m_baseline + *m_policy.growth, m_baseline, size.measure};
    if (m_policy.size && age >= m_policy.age && bytes > *m_policy.size)
        return Breach{"size", age, bytes, *m_policy.size, {}, size.measure};
    return {};
}

WhatIf whatIf(const Run& run, const Lanes& lanes, const Policy& policy, const std::string& role) {
    if (run.info.axis != Axis::Seconds)
        throw Error("this run's axis is not time, so it says nothing about restarts", "Record it with Tidemark.");
    WhatIf result;
    std::map<std::string, std::pair<double, double>> byLane; // Restarts, and the seconds that they take.
    for (const Candidate& candidate : candidatesOf(run, lanes, role)) {
        const WhatIf::Life& life = result.lives.emplace_back(replay(run, policy, candidate));
        const auto age = life.breach ? life.breach->age : life.projectedAge;
        byLane[life.name].first += age.has_value();
        byLane[life.name].second += toSeconds(std::max(age.value_or(life.when.length()), run.info.interval));
    }
    for (const auto& [name, lane] : byLane)
        if (lane.first > 0 || std::ranges::any_of(lanes.lanes, [](const Lane& one) {
                return std::ranges::any_of(one.generations,
                                           [](const Generation& life) { return life.shape.trend.decided(); });
            }))
            result.restartsPerDay =
                result.restartsPerDay.value_or(0) + 86400 * lane.first / std::max(lane.second, 1e-3);

    const auto fired =
        std::ranges::count_if(result.lives, [](const WhatIf::Life& life) { return life.breach.has_value(); });
    const std::string generations = counted(std::ssize(result.lives), "generation");
    const std::string perDay = fmt::format("about {:.{}f} restarts a day", result.restartsPerDay.value_or(0),
                                           result.restartsPerDay < 10 ? 1 : 0);
    const bool baseless = policy.growth && !policy.size && std::ranges::none_of(result.lives, [](const auto& life) {
                              return life.baseline.has_value();
                          });
    if (baseless)
        result.restartsPerDay.reset();
    result.summary =
        fired > 0  ? fmt::format("It would fire in {} of {}: {}.", fired, generations, perDay)
        : baseless ? "No generation has enough readings for a baseline, so the rule never applies in this run."
        : result.restartsPerDay > 0 ? "It would not fire within this run; if things go on as they are, " + perDay + "."
        : result.restartsPerDay     ? "It would never fire on this run."
                                    : "It would not fire within this run, which is too short to project from.";
    if (const auto early = std::ranges::count(result.lives, true, &WhatIf::Life::baselineInWarmUp))
        result.warnings.push_back(fmt::format(
            "The baseline falls inside warm-up in {} of {}, so starting up counts as growth. {}", early, generations,
            policy.baselineReadings > 0 ? "Take it after warm-up instead."
                                        : "Allow more growth, or use a size after an age."));
    return result;
}

} // namespace tidemark

// The findings that set memory against what limits it.
#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/roles/headline.h"
#include "model/analysis/roles/held_memory.h"
#include "model/analysis/witnesses/collected_heap.h"
#include "model/core/machine.h"
#include "model/core/runtime_heap.h"
#include <ranges>
#include <set>

namespace tidemark {
namespace {

/// Nobody plans further ahead on a memory curve.
constexpr Time kHorizon = 30 * 24h;
/// Any leak fills the machine some day. That is worth saying only within this many lengths of the run.
constexpr int kMachineHorizonRuns = 100;
/// Stalls count from this share of the time, and from this much in one stretch.
constexpr double kLeastStallShare = 0.05;
constexpr Time kLeastStall = 200ms;
constexpr Bytes kLeastSwapping = 4 * kMiB;
/// Pressure that comes back within this time is one finding.
constexpr Time kCalm = 5s;

/// A heap is read only now and then, and has gone on growing at `rate` since.
std::optional<Bytes> carriedOn(const Series& figure, Time moment, double rate) {
    for (const Point& point : std::views::reverse(figure.points().first(figure.countUntil(moment))))
        if (point.known())
            return point.value + boundedBytes(rate * toSeconds(moment - point.time));
    return {};
}

/// Before its first collection, only censuses have seen it.
std::optional<Bytes> liveHeapAt(const Run& run, ProcessId process, Time moment, double rate) {
    const auto figure = [&](const char* name) -> const Series& {
        return run.seriesOf(Dimension::Runtime, name, process);
    };
    if (const auto live = carriedOn(figure(runtime_heap::kLive), moment, rate))
        return live;
    const auto reachable = carriedOn(figure(runtime_heap::kReachable), moment, rate);
    return reachable ? std::optional(*reachable - carriedOn(figure(runtime_heap::kBuffers), moment, 0).value_or(0))
                     : std::nullopt;
}

std::optional<Finding> approachAt(const Run& run, Time moment, const Growth& growth, std::optional<Time> killedAfter,
                                  std::optional<ProcessId> inHeapOf = {}) {
    const auto largest = std::ranges::max_element(
        run.processes, {}, [&](const Process& p) { return run.seriesOf(Metric::Rss, p.id).valueAt(moment); });
    const double rate = std::max(growth.rate, growth.finalRate);
    const auto reading = [&](const char* group) {
        if (inHeapOf && group == std::string_view(runtime_heap::kLive))
            return liveHeapAt(run, *inHeapOf, moment, rate);
        if (const Series& own = run.seriesOf(Dimension::Runtime, group, inHeapOf.value_or(ProcessId::Tree));
            !own.empty())
            return carriedOn(own, moment, 0);
        const ProcessId process = std::string_view(group).starts_with("address_space") ? largest->id : ProcessId::Tree;
        return run.seriesOf(Dimension::Machine, group, process).valueAt(moment);
    };
    const auto forecast = forecastOf(reading, rate, growth.rateError);
    if (!forecast || forecast->soonest > (forecast->kind == std::string_view("machine")
                                              ? std::min(kHorizon, kMachineHorizonRuns * run.info.duration)
                                              : kHorizon))
        return {};
    return Finding{
        found::LimitApproach{*forecast, killedAfter}, ProcessId::Tree, {moment, moment}, forecast->room, rate};
}

/// What could have been foreseen, from the readings up to some time before the kill alone.
std::optional<Finding> earlierForecast(const Run& run, const Event& kill, Sensitivity sensitivity) {
    const Process& victim = *run.process(kill.process);
    for (const int percent : {50, 70, 85}) {
        const Time moment = victim.life.from + victim.life.length() / 100 * percent;
        const Shape shape = shapeOf(heldOf(run, Metric::Rss, victim.id), {.spacing = run.spacingOf(victim.id),
                                                                          .sensitivity = sensitivity,
                                                                          .fromStart = victim.bornInRun,
                                                                          .range = {victim.life.from, moment},
                                                                          .witness = heldMemoryOf(run, victim.id)});
        const Growth* growth = shape.ongoingGrowth();
        if (auto finding = growth ? approachAt(run, moment, *growth, kill.when.from - moment) : std::nullopt)
            return finding;
    }
    return {};
}

std::optional<Finding> presentForecast(const Run& run, const Trends& trends, const std::set<ProcessId>& killed) {
    if (!trends.growing() || killed.contains(trends.speaker.process()))
        return {};
    Time longestLife{};
    for (const Lane& lane : trends.lanes.lanes)
        for (std::size_t i = 0; i + 1 < lane.generations.size() && !lane.folded; ++i)
            if (!killed.contains(lane.generations[i].process))
                longestLife = std::max(longestLife, lane.generations[i].life.length());
    const bool ofObjects =
        trends.speaker.witness == Witness::LiveHeap ||
        (trends.speaker.witness == Witness::Owner && hasReachableHeap(run, trends.speaker.process()));
    const bool inHeap = ofObjects && !isMostlyBuffers(run, trends.speaker.process(), *trends.overall.ongoingGrowth());
    auto finding = approachAt(run, trends.workEnd, *trends.overall.ongoingGrowth(), {},
                              inHeap ? std::optional(trends.speaker.process()) : std::nullopt);
    const Forecast* forecast = finding ? &finding->as<found::LimitApproach>()->forecast : nullptr;
    // Restarts that come sooner keep the limit out of reach, and so does a bound below it.
    if (!forecast || (longestLife > Time::zero() && forecast->soonest > longestLife) ||
        (trends.overall.limit && *trends.overall.limit - trends.overall.level < forecast->room))
        return {};
    return finding;
}

std::vector<TimeRange> pressedStretches(const Series& stalls, const Series& swap) {
    std::vector<TimeRange> pressed;
    for (const Series* series : {&stalls, &swap}) {
        const auto points = series->points();
        for (std::size_t i = 1; i < points.size(); ++i) {
            const Bytes least =
                series == &swap ? 0 : Bytes(kLeastStallShare * double((points[i].time - points[i - 1].time).count()));
            if (points[i - 1].known() && points[i].value - points[i - 1].value > least)
                pressed.push_back({points[i - 1].time, points[i].time});
        }
    }
    std::ranges::sort(pressed, {}, &TimeRange::from);
    std::vector<TimeRange> joined;
    for (const TimeRange& range : pressed) {
        if (joined.empty() || range.from > joined.back().to + kCalm)
            joined.push_back(range);
        joined.back().to = std::max(joined.back().to, range.to);
    }
    return joined;
}

} // namespace

const Series& stallsOf(const Run& run) {
    const Series& own = run.seriesOf(Dimension::Machine, machine::kCgroupStalled);
    return own.empty() ? run.seriesOf(Dimension::Machine, machine::kStalled) : own;
}

Findings detectPressure(const Evidence& evidence) {
    const Run& run = evidence.run;
    const auto ofMachine = [&](const char* group) { return run.seriesOf(Dimension::Machine, group); };
    const Series& stalls = stallsOf(run);
    const Series swap = totalOf(run, Metric::Swap);
    const bool ofCgroup = !ofMachine(machine::kCgroupStalled).empty();
    Findings findings;
    for (const TimeRange& when : pressedStretches(stalls, swap)) {
        const auto rise = [&](const Series& series) {
            return std::max<Bytes>(0, series.extremes(when).highest - series.valueAt(when.from).value_or(0));
        };
        const Time stalled(rise(stalls));
        const Bytes swapped = rise(swap);
        if (stalled < kLeastStall && swapped < kLeastSwapping)
            continue;
        // It hurts this program if it is swapped out, or holds much of what its cgroup is allowed.
        const Bytes held = totalOf(run, evidence.trends.metric).extremes(when).highest;
        const bool ownDoing = std::ranges::any_of(
            std::array{machine::kCgroupLimit, machine::kCgroupHigh, machine::kTotal},
            [&](const char* limit) { return ofMachine(limit).valueAt(when.to).value_or(INT64_MAX) / 2 < held; });
        findings.push_back({.detail = found::Pressure{stalls.empty() ? std::nullopt : std::optional(stalled), ofCgroup,
                                                      rise(ofMachine(machine::kSwappedOut))},
                            .when = when,
                            .bytes = swapped,
                            .minor = swapped < kLeastSwapping && !ownDoing});
    }
    return findings;
}

Findings detectLimitApproach(const Evidence& evidence) {
    const Run& run = evidence.run;
    if (!run.has(Dimension::Machine) || run.processes.empty())
        return {};
    Findings findings;
    std::set<ProcessId> killed;
    for (const Event& kill : run.events) {
        if (kill.kind != event::kOomKill || !run.process(kill.process))
            continue;
        if (auto earlier = killed.empty() ? earlierForecast(run, kill, evidence.sensitivity) : std::nullopt)
            findings.push_back(*earlier);
        killed.insert(kill.process);
    }
    if (auto present = presentForecast(run, evidence.trends, killed))
        findings.push_back(*present);
    return findings;
}

} // namespace tidemark

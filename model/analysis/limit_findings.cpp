#include "model/analysis/limit_findings.h"

#include "model/analysis/forecast.h"
#include "model/analysis/shape_findings.h"
#include "model/core/machine.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark {
namespace {

/// Nobody plans further ahead on a memory curve.
constexpr Time kHorizon = 30 * 24h;
/// Any leak fills the machine some day. That is worth saying only within this many lengths of the run.
constexpr int kMachineHorizonRuns = 100;
/// The verdict mentions a limit that is this near, in lengths of the run.
constexpr int kNearRuns = 10;
/// Stalls count from this share of the time, and from this much in one stretch.
constexpr double kLeastStallShare = 0.05;
constexpr Time kLeastStall = 200ms;
constexpr Bytes kLeastSwapping = 4 * kMiB;
/// Pressure that comes back within this time is one finding.
constexpr Time kCalm = 5s;

std::optional<Finding> approachAt(const Run& run, Time moment, double rate, double rateError) {
    const auto largest = std::ranges::max_element(
        run.processes, {}, [&](const Process& p) { return run.seriesOf(Metric::Rss, p.id).valueAt(moment); });
    const auto reading = [&](const char* group) {
        return machineSeries(run, group,
                             std::string_view(group).starts_with("address_space") ? largest->id : ProcessId::Tree)
            .valueAt(moment);
    };
    const auto forecast = forecastOf(reading, rate, rateError);
    if (!forecast || forecast->soonest > (forecast->kind == std::string_view("machine")
                                              ? std::min(kHorizon, kMachineHorizonRuns * run.info.duration)
                                              : kHorizon))
        return {};
    return Finding{FindingKind::LimitApproach,
                   ProcessId::Tree,
                   {moment, moment},
                   forecast->room,
                   rate,
                   "Limit " + forecast->when(),
                   fmt::format("At {}, {} was left under {}{}. At {} that runs out {}.", momentIn(run, moment),
                               formatSize(forecast->room), forecast->limitName(),
                               forecast->swapRoom > 0 ? ", and " + formatSize(forecast->swapRoom) + " of swap" : "",
                               formatRate(rate, run.info.duration), forecast->when()),
                   {{"limit", forecast->kind},
                    {"limit_name", forecast->limitName()},
                    {"limit_bytes", forecast->limit},
                    {"swap_left_bytes", forecast->swapRoom},
                    {"time_left_min_s", toSeconds(forecast->soonest)},
                    {"time_left_max_s", toSeconds(forecast->latest)},
                    {"earliest_s", toSeconds(moment + forecast->soonest)},
                    {"latest_s", toSeconds(moment + forecast->latest)}}};
}

/// What could have been foreseen, from the readings up to some time before the kill alone.
void addEarlierForecast(const Run& run, const Event& kill, Sensitivity sensitivity, Report& report) {
    const Process& victim = *run.process(kill.process);
    for (const int percent : {50, 70, 85}) {
        const Time moment = victim.life.from + victim.life.length() / 100 * percent;
        const Shape shape =
            shapeOf(heldOf(run, Metric::Rss, victim.id),
                    {run.info.interval, sensitivity, victim.bornInRun, false, {victim.life.from, moment}});
        const Growth* growth = shape.ongoingGrowth();
        if (const auto finding = growth ? approachAt(run, moment, growth->rate, growth->rateError) : std::nullopt) {
            report.findings.push_back(*finding);
            report.findings.back().summary +=
                fmt::format(" The kill came {} later.", formatDuration(kill.when.from - moment));
            return;
        }
    }
}

void addPresentForecast(const Run& run, Report& report) {
    double rateError = 0;
    Time longestLife{};
    for (const Lane& lane : report.lanes.lanes) {
        if (const Growth* growth = lane.generations.back().shape.ongoingGrowth())
            rateError += growth->rateError;
        for (std::size_t i = 0; i + 1 < lane.generations.size() && !lane.folded; ++i)
            longestLife = std::max(longestLife, lane.generations[i].life.length());
    }
    const Time moment =
        report.total.judged && report.lanes.restarts.empty() ? report.total.steady.to : run.info.duration;
    const auto finding = approachAt(run, moment, *report.verdict.bytesPerSecond, rateError);
    const Time soonest = finding ? fromSeconds(std::get<double>(finding->evidence.at("time_left_min_s"))) : Time{};
    // Restarts that come sooner keep the limit out of reach.
    if (!finding || (longestLife > Time::zero() && soonest > longestLife))
        return;
    report.findings.push_back(*finding);
    if (soonest < kNearRuns * run.info.duration)
        report.verdict.summary +=
            fmt::format(" At this rate it meets {}{}.", std::get<std::string>(finding->evidence.at("limit_name")),
                        finding->title.substr(std::string_view("Limit").size()));
}

void addPressure(const Run& run, Report& report) {
    const Series& stalls = stallsOf(run);
    const Series swap = totalOf(run, Metric::Swap);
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
    for (std::size_t next = 0; next < pressed.size();) {
        TimeRange when = pressed[next];
        for (; next < pressed.size() && pressed[next].from <= when.to + kCalm; ++next)
            when.to = std::max(when.to, pressed[next].to);
        const auto rise = [&](const Series& series) {
            return std::max<Bytes>(0, series.extremes(when).highest - series.valueAt(when.from).value_or(0));
        };
        const Time stalled(rise(stalls));
        const Bytes swapped = rise(swap);
        if (stalled < kLeastStall && swapped < kLeastSwapping)
            continue;
        const bool own = &stalls == &machineSeries(run, machine::kCgroupStalled);
        std::vector<std::string> facts;
        if (swapped > 0)
            facts.push_back(formatSize(swapped) + " of the target moved to swap, which is no free");
        if (stalled > Time::zero())
            facts.push_back(fmt::format("tasks {} waited for memory for {}", own ? "in its cgroup" : "on the machine",
                                        formatDuration(stalled)));
        report.findings.push_back({FindingKind::Pressure,
                                   ProcessId::Tree,
                                   when,
                                   swapped,
                                   {},
                                   swapped >= kLeastSwapping ? "Swapping: " + formatSize(swapped) : "Memory pressure",
                                   fmt::format("From {} to {}, {}.", momentIn(run, when.from), momentIn(run, when.to),
                                               fmt::join(facts, ", and ")),
                                   {{"stalled_s", stalls.empty() ? Figure() : Figure(toSeconds(stalled))},
                                    {"stalls_of", own ? "cgroup" : "machine"},
                                    {"machine_swapped_out_bytes", rise(machineSeries(run, machine::kSwappedOut))}}});
    }
}

} // namespace

const Series& machineSeries(const Run& run, const char* group, ProcessId process) {
    static const Series none;
    const auto found = run.series.find({machine::kDimension, group, process});
    return found == run.series.end() ? none : found->second;
}

const Series& stallsOf(const Run& run) {
    const Series& own = machineSeries(run, machine::kCgroupStalled);
    return own.empty() ? machineSeries(run, machine::kStalled) : own;
}

void addLimitFindings(const Run& run, Sensitivity sensitivity, Report& report) {
    addPressure(run, report);
    if (!run.has(machine::kDimension) || run.processes.empty())
        return;
    const auto kill = std::ranges::find(run.events, event::kOomKill, &Event::kind);
    const Process* victim = kill == run.events.end() ? nullptr : run.process(kill->process);
    if (victim) {
        addEarlierForecast(run, *kill, sensitivity, report);
        report.verdict.summary +=
            fmt::format(" {} was killed at {}, out of memory.", victim->label(), momentIn(run, kill->when.from));
    } else if (report.verdict.growing == true) {
        addPresentForecast(run, report);
    }
}

} // namespace tidemark

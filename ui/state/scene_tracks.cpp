// The thin tracks below the plot: counters, swap and pressure, CPU, threads and descriptors.
#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/witnesses/per_unit.h"
#include "model/core/machine.h"
#include "model/core/text.h"
#include "ui/state/qt_text.h"
#include "ui/state/scene.h"
#include <numeric>

namespace tidemark {
namespace {

/// How fast a counter rose, each value holding for the stretch that it describes.
Series ratesOf(const Series& counter) {
    Series rates;
    const auto points = counter.points();
    for (std::size_t i = 1; i < points.size(); ++i) {
        const double rate =
            double(points[i].value - points[i - 1].value) / toSeconds(points[i].time - points[i - 1].time);
        for (const Time time : {points[i - 1].time, points[i].time - 1us})
            rates.append(
                {time, points[i].known() && points[i - 1].known() ? std::max<Bytes>(0, Bytes(rate)) : kUnknown});
    }
    return rates;
}

void addPressure(Scene& scene, const Run& run) {
    const Series swap = totalOf(run, Metric::Swap, scene.process);
    const Series stalls = ratesOf(stallsOf(run));
    const Series traffic = ratesOf(run.seriesOf(Dimension::Machine, machine::kSwappedOut));
    scene.tracks.push_back({"in swap",
                            swap.empty()          ? "not recorded"
                            : swap.highest() == 0 ? "nothing"
                                                  : "up to " + qs(formatSize(swap.highest())),
                            swap});
    scene.tracks.push_back(
        {"stalled",
         stallsOf(run).empty() ? "not recorded"
         : stalls.highest() == 0
             ? "never"
             : QString("up to %1% of the time").arg(std::min(100.0, double(stalls.highest()) / 1e4), 0, 'f', 0),
         stalls});
    if (traffic.highest() > 0)
        scene.tracks.push_back({"swapped out", "up to " + qs(formatSize(traffic.highest())) + "/s", traffic});
}

void addActivity(Scene& scene, const Run& run, const Report& report) {
    constexpr int kMoments = 160;
    std::map<std::string, std::vector<Series>> parts;
    for (const auto& [key, series] : run.seriesIn(Dimension::Activity))
        if (scene.process == ProcessId::Tree || key.process == scene.process)
            parts[key.group].push_back(series);

    // The kernel counts CPU time in ticks, so its rate from one reading to the next would be mostly noise.
    const Time step = std::max({run.info.duration / kMoments, 2 * run.info.interval, Time(1s)});
    std::vector<Bytes> used(run.info.duration / step + 1);
    for (const Series& counter : parts[activity::kCpuTime]) {
        const auto points = counter.points();
        const auto until = [&](Time time) {
            return points[std::max<std::size_t>(1, counter.countUntil(time)) - 1].value;
        };
        for (auto i = std::size_t(counter.start() / step);
             !points.empty() && i < used.size() && step * i <= counter.end(); ++i)
            used[i] += until(step * i) < 0 ? 0 : std::max<Bytes>(0, until(step * (i + 1)) - until(step * i));
    }
    Series cpu;
    for (std::size_t i = 0; i + 1 < used.size(); ++i)
        cpu.append({step * i + step / 2, used[i]});
    cpu.holdUntil(run.info.duration);
    if (const double cores =
            double(std::reduce(used.begin(), used.end())) / 1e3 / toSeconds(std::max(run.info.duration, step));
        !parts[activity::kCpuTime].empty())
        scene.tracks.push_back({"CPU",
                                cores < 0.01 ? "under 1%"
                                : cores < 1  ? QString("%1% on average").arg(100 * cores, 0, 'f', 0)
                                             : QString("%1 cores on average").arg(cores, 0, 'f', 1),
                                cpu});

    for (const char* group : {activity::kThreads, activity::kDescriptors, activity::kGoroutines}) {
        const Series sum = sumOf(parts[group]);
        const bool pilesUp = std::ranges::any_of(report.findings, [&](const Finding& finding) {
            return finding.as<found::PileUp>() && finding.as<found::PileUp>()->what == group;
        });
        const Extremes seen = sum.extremes(tellingWork(scene.stages));
        if (seen.known())
            scene.tracks.push_back(
                {group,
                 qs(formatCount(seen.lowest) + (seen.highest > seen.lowest ? " to " + formatCount(seen.highest) : "")),
                 sum, pilesUp});
    }
}

/// How fast the work came, so that its peaks and its nights can be set against the memory.
void addCounters(Scene& scene, const Run& run) {
    constexpr int kSteps = 160;
    constexpr std::size_t kMostCounters = 4;
    const Time step = std::max(run.info.duration / kSteps, 2 * run.info.interval);
    for (const std::string& name : run.counters()) {
        if (scene.tracks.size() >= kMostCounters && name != run.per())
            continue;
        const Series done = workDoneIn(run, name, scene.process);
        Series pace;
        for (Time time{}; time + step <= run.info.duration && step > Time::zero(); time += step)
            pace.append({time + step / 2, done.valueAt(time + step).value_or(0) - done.valueAt(time).value_or(0)});
        pace.holdUntil(run.info.duration);
        scene.tracks.push_back({qs(printable(name)), "+" + qs(formatCount(done.highest())), pace});
    }
}

} // namespace

void addTracks(Scene& scene, const Run& run, const Report& report, const SceneOptions& options) {
    // They come out by themselves where they tell something, and the option then puts them away.
    const bool telling =
        report.verdict.reserved > 0 || std::ranges::any_of(report.findings, [](const Finding& finding) {
            return finding.kind() == FindingKind::Pressure && !finding.minor;
        });
    scene.showsPressure = options.strip != telling;
    addCounters(scene, run);
    if (scene.showsPressure)
        addPressure(scene, run);
    // They are sums over processes, and would seem to rise where all of those begin to be there.
    if (options.activity && (run.info.listedFrom == Time::zero() || scene.process != ProcessId::Tree))
        addActivity(scene, run, report);
}

} // namespace tidemark

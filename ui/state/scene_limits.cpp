// The parts of a scene that are about limits: the lines of a limit and of a policy, and the strip.
#include "model/analysis/diagnosis/detectors.h"
#include "model/core/machine.h"
#include "ui/state/qt_text.h"
#include "ui/state/scene.h"

namespace tidemark {
namespace {

/// A limit that is adjusted all the time is not drawn in every step.
constexpr std::size_t kMostLevels = 200;

void addLevels(Scene& scene, const Series& series, const QString& name) {
    const auto points = series.points().last(std::min(series.points().size(), kMostLevels));
    const QString label =
        points.empty() || !points.back().known() ? name : name + " " + qs(formatSize(points.back().value));
    for (std::size_t i = 0; i < points.size(); ++i)
        if (points[i].known())
            scene.levels.push_back(
                {label, {points[i].time, i + 1 < points.size() ? points[i + 1].time : series.end()}, points[i].value});
}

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

void addStrip(Scene& scene, const Run& run) {
    const auto highest = [](const Series& series) { return series.peak().value_or(Point{}).value; };
    const Series swap = totalOf(run, Metric::Swap, scene.process);
    const Series stalls = ratesOf(stallsOf(run));
    const Series traffic = ratesOf(run.seriesOf(Dimension::Machine, machine::kSwappedOut));
    scene.strip.push_back({swap.empty()         ? "swap: not recorded"
                           : highest(swap) == 0 ? "nothing in swap"
                                                : "in swap, up to " + qs(formatSize(highest(swap))),
                           8, swap});
    scene.strip.push_back(
        {stallsOf(run).empty()
             ? "stalls: not recorded"
             : QString("stalled, up to %1% of the time").arg(std::min(100.0, double(highest(stalls)) / 1e4), 0, 'f', 0),
         5, stalls});
    if (highest(traffic) > 0)
        scene.strip.push_back({"machine swaps out, up to " + qs(formatSize(highest(traffic))) + "/s", 0, traffic});
}

void addActivity(Scene& scene, const Run& run) {
    std::map<std::string, std::vector<Series>> parts;
    for (const auto& [key, series] : run.seriesIn(Dimension::Activity))
        if (scene.process == ProcessId::Tree || key.process == scene.process)
            parts[key.group].push_back(key.group == activity::kCpuTime ? ratesOf(series) : series);
    const auto add = [&](const char* group, const QString& label, Bytes unit, int colour) {
        const Series sum = sumOf(parts[group]);
        if (const auto peak = sum.peak())
            scene.strip.push_back({label.arg(peak->value / unit), colour, sum});
    };
    add(activity::kCpuTime, "CPU, up to %1% of a core", 10, 1);
    add(activity::kThreads, "threads, up to %1", 1, 2);
    add(activity::kDescriptors, "descriptors, up to %1", 1, 3);
    if (parts[activity::kCpuTime].empty())
        scene.strip.push_back({"activity: not recorded", 1, {}});
}

void addPolicy(Scene& scene, const Run& run, const Report& report, const Policy& policy) {
    for (const WhatIf::Life& life : whatIf(run, report.lanes, policy).lives) {
        if (scene.process != ProcessId::Tree && life.process != scene.process)
            continue;
        if (life.baseline) {
            scene.levels.push_back({"baseline", life.when, *life.baseline, false});
            scene.levels.push_back({"threshold", life.when, *life.baseline + *policy.growth});
        }
        if (policy.size && life.born + policy.age < life.when.to)
            scene.levels.push_back(
                {"threshold", {std::max(life.when.from, life.born + policy.age), life.when.to}, *policy.size});
        if (life.breach)
            scene.markers.push_back({FindingKind::LimitApproach, life.born + life.breach->age, 0,
                                     qs("The policy would fire: " + life.breach->text() + ".")});
    }
}

} // namespace

void addLimits(Scene& scene, const Run& run, const Report& report, const SceneOptions& options) {
    if (scene.metric == Metric::Rss || scene.metric == Metric::Pss) {
        addLevels(scene, run.seriesOf(Dimension::Machine, machine::kCgroupLimit), "cgroup limit");
        addLevels(scene, run.seriesOf(Dimension::Machine, machine::kCgroupHigh), "memory.high");
        if (const Series& total = run.seriesOf(Dimension::Machine, machine::kTotal);
            scene.levels.empty() && scene.peak && total.valueAt(total.end()) < 3 * scene.peak->at.value)
            addLevels(scene, total, "machine's memory");
    }
    for (const Process& process : run.processes)
        if (scene.metric == Metric::Virtual && (process.id == scene.process || !isTree(run)))
            addLevels(scene, run.seriesOf(Dimension::Machine, machine::kAddressLimit, process.id),
                      "address-space limit");
    // Pressure brings the strip out by itself, and the option then puts it away.
    if (options.strip != std::ranges::any_of(report.findings, [](const Finding& f) {
            return f.kind() == FindingKind::Pressure && !f.minor;
        }))
        addStrip(scene, run);
    if (options.activity)
        addActivity(scene, run);
    if (options.policy && run.info.axis == Axis::Seconds)
        addPolicy(scene, run, report, options.policy);
}

} // namespace tidemark

// The parts of a scene that are about limits: the lines of a limit and of a policy, and the strip.
#include "model/analysis/limit_findings.h"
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
    const Series traffic = ratesOf(machineSeries(run, machine::kSwappedOut));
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

void addPolicy(Scene& scene, const Run& run, const Report& report, const Policy& policy) {
    for (const WhatIf::Life& life : whatIf(run, report, policy).lives) {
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
        addLevels(scene, machineSeries(run, machine::kCgroupLimit), "cgroup limit");
        addLevels(scene, machineSeries(run, machine::kCgroupHigh), "memory.high");
        if (const Series& total = machineSeries(run, machine::kTotal);
            scene.levels.empty() && scene.peak && total.valueAt(total.end()) < 3 * scene.peak->at.value)
            addLevels(scene, total, "machine's memory");
    }
    for (const Process& process : run.processes)
        if (scene.metric == Metric::Virtual && (process.id == scene.process || !isTree(run)))
            addLevels(scene, machineSeries(run, machine::kAddressLimit, process.id), "address-space limit");
    // Pressure brings the strip out by itself, and the option then puts it away.
    if (options.strip !=
        (std::ranges::find(report.findings, FindingKind::Pressure, &Finding::kind) != report.findings.end()))
        addStrip(scene, run);
    if (options.policy && run.info.axis == Axis::Seconds)
        addPolicy(scene, run, report, options.policy);
}

} // namespace tidemark

// The parts of a scene that are about limits: the lines of a limit and of a policy.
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
            scene.markers.push_back({.kind = FindingKind::LimitApproach,
                                     .time = life.born + life.breach->age,
                                     .text = qs("The policy would fire: " + life.breach->text() + "."),
                                     .labels = {"policy would fire", "policy"}});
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
    if (options.policy && run.info.axis == Axis::Seconds)
        addPolicy(scene, run, report, options.policy);
}

} // namespace tidemark

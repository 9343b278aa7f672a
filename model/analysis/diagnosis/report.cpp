#include "model/analysis/diagnosis/report.h"

#include "model/analysis/diagnosis/detectors.h"
#include "model/analysis/diagnosis/folding.h"
#include "model/analysis/holders/heap_split.h"

namespace tidemark {
namespace {

Report reportOn(const Run& run, Lanes lanes) {
    const Metric metric = headlineMetric(run);
    return {.metric = metric,
            .axis = run.info.axis,
            .metricLabel = totalLabel(run, metric),
            .peak = peakOf(run, metric),
            .unexplainedByStacks = unexplainedByStacks(run),
            .lanes = std::move(lanes),
            .workEnd = run.info.duration};
}

} // namespace

Report outline(const Run& run) {
    return reportOn(run, lanesOf(run, {}));
}

Report analyse(const Run& run, Sensitivity sensitivity, const StackSource& stacks, JudgedLives* judged) {
    if (run.info.axis != Axis::Seconds)
        return outline(run);
    const Trends trends = trendsOf(run, sensitivity, judged);
    Report report = reportOn(run, trends.lanes);
    report.sensitivity = sensitivity;
    report.total = trends.total;
    report.workEnd = trends.workEnd;
    Findings found;
    for (const auto detect : kDetectors)
        std::ranges::move(detect({run, trends, sensitivity, stacks}), std::back_inserter(found));
    const Bytes peak = report.peak.value_or(Peak{}).at.value;
    report.findings = found;
    fold(run, trends.lanes, peak, report.findings);
    report.verdict = verdictOf(run, trends, report.findings, stacks, report.peak.value_or(Peak{}).at);
    // Only the verdict knows of the bounds that containers set, and of a job's stages.
    if (std::erase_if(found, [&](const Finding& finding) { return report.verdict.rulesOut(finding); }) > 0) {
        report.findings = std::move(found);
        fold(run, trends.lanes, peak, report.findings);
    }
    for (Lane& lane : report.verdict.as<state::Peaked>() ? std::span(report.lanes.lanes) : std::span<Lane>()) {
        lane.trend = {};
        for (Generation& life : lane.generations)
            life.trend = {};
    }
    addHolders(run, trends, stacks, report.verdict);
    report.spans = spansOf(run, trends.lanes, stacks);
    if (!report.verdict.as<state::Peaked>())
        report.replicas = replicasIn(run, trends, stacks);
    capShown(report.findings);
    return report;
}

} // namespace tidemark

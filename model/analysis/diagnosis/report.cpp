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

Report analyse(const Run& run, Sensitivity sensitivity, const StackSource& stacks) {
    if (run.info.axis != Axis::Seconds)
        return outline(run);
    const Trends trends = trendsOf(run, sensitivity);
    Report report = reportOn(run, trends.lanes);
    report.sensitivity = sensitivity;
    report.total = trends.total;
    report.workEnd = trends.workEnd;
    for (const auto detect : kDetectors)
        std::ranges::move(detect({run, trends, sensitivity, stacks}), std::back_inserter(report.findings));
    const Bytes peak = report.peak.value_or(Peak{}).at.value;
    fold(run, trends.lanes, peak, report.findings);
    report.verdict = verdictOf(run, trends, report.findings, peak);
    capShown(report.findings);
    return report;
}

} // namespace tidemark

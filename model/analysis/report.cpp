#include "model/analysis/report.h"

#include "model/analysis/attribution.h"
#include "model/analysis/explanations.h"
#include "model/analysis/limit_findings.h"
#include "model/analysis/process_findings.h"
#include "model/analysis/shape_findings.h"
#include "model/analysis/verdict.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

std::vector<std::string> blindSpots(const Run& run, const Report& report) {
    std::vector<std::string> notes;
    if (!run.info.complete && !run.info.live && !run.info.imported())
        notes.push_back(fmt::format("The recording is incomplete: the recorder did not close it, and nothing after {} "
                                    "is known. If it was copied, more may be in its -wal file.",
                                    formatElapsed(run.info.duration, 100ms)));
    if (isTree(run) && report.metric == Metric::Rss)
        notes.emplace_back(
            "This run has no PSS, so it cannot show sharing: the total counts shared pages again for every "
            "process, and copy-on-write is invisible.");
    if (*run.sinceAttach())
        notes.emplace_back(
            "Stacks cover only blocks allocated since attach, and not programs that were executed later.");
    Time missed{};
    std::int64_t gaps = 0;
    for (const Event& gap : run.events) {
        if (gap.kind == event::kGap) {
            missed += gap.when.length();
            ++gaps;
        }
    }
    if (gaps > 0)
        notes.push_back(fmt::format("There are no readings for {}, in {}: {}.", formatDuration(missed),
                                    counted(gaps, "gap"), printable(run.textsOf(event::kGap).front())));
    for (const std::string& text : run.textsOf(event::kNotSeen))
        notes.push_back(printable(text));
    return notes;
}

Report begin(const Run& run, std::optional<Sensitivity> sensitivity) {
    Report report{.metric = headlineMetric(run), .axis = run.info.axis};
    report.metricLabel = totalLabel(run, report.metric);
    report.peak = peakOf(run, report.metric);
    report.lanes = lanesOf(run, sensitivity);
    report.notSeen = blindSpots(run, report);
    return report;
}

} // namespace

Report outline(const Run& run) {
    return begin(run, {});
}

Report analyse(const Run& run, Sensitivity sensitivity) {
    Report report = begin(run, sensitivity);
    if (run.info.axis != Axis::Seconds) {
        report.verdict.summary = fmt::format("Growth is not judged, as the axis is {} and not time; {}.",
                                             lowerCase(infoOf(run.info.axis).title), describePeak(report));
        return report;
    }
    const bool tree = isTree(run);
    if (tree) {
        const Process& root = run.processes.front();
        report.total =
            shapeOf(heldOf(run, report.metric), {run.info.interval, sensitivity, root.bornInRun, root.ended});
        discountAgent(run, ProcessId::Tree, report.total);
    } else if (!report.lanes.lanes.empty()) {
        const auto latest = std::ranges::max_element(report.lanes.lanes, {}, [](const Lane& lane) {
            return std::pair(!lane.folded &&
                                 (lane.generations.size() > 1 || lane.generations.back().shape.readings >= 3),
                             lane.generations.back().life.to);
        });
        report.total = latest->generations.back().shape;
    }
    for (const Lane& lane : report.lanes.lanes) {
        Time longest{};
        for (const Generation& generation : lane.generations)
            longest = std::max(longest, generation.life.length());
        for (const Generation& generation : lane.generations) {
            Shape shape = generation.shape;
            // Within the time that its longer-lived peers took to warm up, a generation's steps are warm-up too.
            if (generation.life.length() < longest / 3)
                shape.steps.clear();
            addEventFindings(run, {generation.process, Metric::Rss, tree ? lane.name : ""}, shape, report.findings);
        }
    }
    addProcessFindings(run, report);
    addFailedAllocations(run, report);
    judgeGrowth(run, report);
    nameSites(run, report);
    namePythonHolders(run, report);
    addCopyOnWrite(run, report);
    addAllocatorSlack(run, report);
    addBursts(run, report);
    addMatchingNotches(run, sensitivity, report);
    explainVerdict(run, report);
    addLimitFindings(run, sensitivity, report);
    std::ranges::stable_sort(report.findings, {}, [](const Finding& finding) { return finding.when.from; });
    return report;
}

std::string describePeak(const Report& report) {
    if (!report.peak)
        return "no readings";
    std::string label = report.metricLabel;
    if (label.size() > 3 && std::islower(static_cast<unsigned char>(label[1])))
        label[0] = char(std::tolower(label[0]));
    const Peak::Source source = report.peak->source;
    return fmt::format("peak {} {}{} at {}{}", label, source == Peak::Source::Estimate ? "about " : "",
                       formatSize(report.peak->at.value), formatPosition(report.peak->at.time, report.axis, 100ms),
                       source == Peak::Source::Reading ? "" : " (between readings)");
}

} // namespace tidemark

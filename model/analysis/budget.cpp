#include "model/analysis/budget.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <csignal>
#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostExplaining = 5;

void requireJudgeable(const Side& side, bool growth) {
    if (!side.run->info.complete)
        throw Error(quote(side.name) + (side.run->info.live ? " is still being recorded" : " is incomplete") +
                        ", so it cannot be judged",
                    "Let the recorder finish.");
    if (!side.report->peak || std::ranges::all_of(side.run->processes, [](const Process& p) { return p.readings < 2; }))
        throw Error(quote(side.name) + " is too short to judge: it has hardly a reading",
                    "Record for longer, or with a shorter --interval.");
    // SIGTERM and SIGINT are how a job ends a service. An OOM kill fails the check by itself.
    const Process& root = side.run->processes.front();
    if (root.signal && root.signal != SIGTERM && root.signal != SIGINT && side.run->textsOf(event::kOomKill).empty())
        throw Error(fmt::format("{} cannot be judged: {} was {} before it had finished", quote(side.name), root.label(),
                                root.ending()));
    if (growth && !side.report->verdict.growing)
        throw Error(quote(side.name) + " cannot be judged", side.report->verdict.summary);
}

std::vector<GroupFigures> explaining(const Side& side, const Dimension& dimension, TimeRange range) {
    auto figures =
        figuresOf(groupsOf(*side.run, side.report->lanes, dimension, side.report->metric, ProcessId::Tree), range);
    std::erase_if(figures, [](const GroupFigures& group) { return group.change.value_or(1) <= 0; });
    figures.resize(std::min(figures.size(), kMostExplaining));
    return figures;
}

void checkAgainstBaseline(const Side& side, const Budget& budget, const HeapAnswers& heap, CheckResult& result) {
    requireJudgeable(*budget.baseline, false);
    const Comparison comparison = compare(*budget.baseline, side, nullptr, ComparedAt::Peak, heap);
    if (!comparison.alike)
        throw Error("the baseline is in another metric", comparison.warnings.front());
    std::vector<GroupFigures> grown;
    for (const GroupDifference& group : comparison.groups)
        if (group.significant && group.b > group.a && grown.size() < kMostExplaining)
            grown.push_back({.name = group.culprit(), .bytes = group.b, .change = group.b - group.a});
    const auto add = [&](Check check) {
        check.groups = check.passed ? check.groups : grown;
        if (!check.passed)
            for (const std::string& warning : comparison.warnings)
                check.summary += " " + warning;
        result.checks.push_back(std::move(check));
    };

    const auto& [before, after] = comparison.figures;
    const double limit = double(*before.peak) * (1 + budget.tolerance);
    add({"baseline_peak", double(*after.peak) <= limit, double(*after.peak), limit,
         fmt::format("The peak is {}; the baseline's {} allows {}.", formatSize(*after.peak), formatSize(*before.peak),
                     formatSize(limit))});
    // A run that stopped early must not pass for one that stopped growing.
    requireJudgeable(side, before.rate.has_value() && after.duration < before.duration / 2);
    if (before.rate > 0 && after.rate == 0 && after.duration < before.duration / 4)
        throw Error(quote(side.name) + " is under a quarter as long as its baseline, which grew",
                    "Record it for as long.");
    if (!before.rate || !after.rate)
        return;
    const double fastest = *before.rate * (1 + budget.tolerance);
    add({"baseline_growth", *after.rate <= fastest || !comparison.rateDiffers, *after.rate, fastest,
         fmt::format("Growth is {}; the baseline's is {}.", formatRate(*after.rate, after.duration),
                     formatRate(*before.rate, after.duration))});
}

} // namespace

CheckResult checkBudget(const Side& side, const Budget& budget, const HeapAnswers& heap) {
    requireJudgeable(side, budget.rate.has_value());
    const Run& run = *side.run;
    const Report& report = *side.report;
    CheckResult result{&tellingDimension(run, run)};
    if (budget.peak) {
        const Bytes peak = report.peak->at.value;
        const Time moment = result.dimension->fromStacks ? heapPeakOf(run, ProcessId::Tree).value_or(Time{})
                                                         : totalOf(run, report.metric).peak()->time;
        result.checks.push_back({"peak", peak <= *budget.peak, double(peak), double(*budget.peak),
                                 fmt::format("The budget is {}; {}.", formatSize(*budget.peak), describePeak(report))});
        if (peak > *budget.peak)
            result.checks.back().groups = explaining(side, *result.dimension, {moment, moment});
        if (Check& check = result.checks.back(); !check.groups.empty() && check.groups.front().bytes > peak)
            check.summary += fmt::format(" {}", kWhyGroupsExceed);
    }
    if (budget.rate) {
        const double rate = *report.verdict.bytesPerSecond;
        result.checks.push_back(
            {"growth", rate <= *budget.rate, rate, *budget.rate,
             fmt::format("{} The budget is {}.", report.verdict.summary, formatRate(*budget.rate, run.info.duration))});
        const auto growth =
            std::ranges::find(report.findings.rbegin(), report.findings.rend(), FindingKind::Growth, &Finding::kind);
        if (rate > *budget.rate && growth != report.findings.rend())
            result.checks.back().groups = explaining(side, *result.dimension, growth->when);
    }
    if (budget.baseline)
        checkAgainstBaseline(side, budget, heap, result);
    // What the kernel cut short never showed its real peak.
    for (const Finding& finding : report.findings)
        if (finding.kind == FindingKind::OomKill)
            result.checks.push_back({"oom_kill", false, double(finding.bytes.value_or(0)), 0, finding.summary});
    return result;
}

} // namespace tidemark

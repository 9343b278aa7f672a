#include "model/analysis/compare/budget.h"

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
        throw Error(quote(side.name) + " cannot be judged: it is too short to tell whether it grows",
                    "Record it for longer; tidemark report says how long.");
}

std::vector<GroupFigures> explaining(const Side& side, Dimension dimension, TimeRange range) {
    auto figures =
        figuresOf(groupsOf(*side.run, side.report->lanes, dimension, side.report->metric, ProcessId::Tree), range);
    std::erase_if(figures, [](const GroupFigures& group) { return group.change.value_or(1) <= 0; });
    figures.resize(std::min(figures.size(), kMostExplaining));
    return figures;
}

void checkAgainstBaseline(const Side& side, const Budget& budget, const HeapAnswers& heap, CheckResult& result) {
    requireJudgeable(*budget.baseline, false);
    const Comparison comparison = compare(*budget.baseline, side, std::nullopt, ComparedAt::Peak, heap);
    if (!comparison.alike)
        throw Error("the baseline is in another metric", comparison.warnings.front());
    std::vector<GroupFigures> grown;
    for (const GroupDifference& group : comparison.groups)
        if (group.significant && group.b > group.a && grown.size() < kMostExplaining)
            grown.push_back({.name = group.culprit(), .bytes = group.b, .change = group.b - group.a});
    const auto add = [&](Check check) {
        check.groups = check.passed ? check.groups : grown;
        if (!check.passed)
            check.remarks = comparison.warnings;
        result.checks.push_back(std::move(check));
    };

    const auto& [before, after] = comparison.figures;
    const double limit = double(*before.peak) * (1 + budget.tolerance);
    add({Check::Kind::BaselinePeak, double(*after.peak) <= limit, double(*after.peak), limit, double(*before.peak)});
    // A run that stopped early must not pass for one that stopped growing.
    requireJudgeable(side, before.rate.has_value() && after.duration < before.duration / 2);
    if (before.rate > 0 && after.rate == 0 && after.duration < before.duration / 4)
        throw Error(quote(side.name) + " is under a quarter as long as its baseline, which grew",
                    "Record it for as long.");
    if (!before.rate || !after.rate) {
        result.checks.back().remarks.push_back(fmt::format("Growth was not compared, as {} is too short to judge it.",
                                                           before.rate ? "this run" : "the baseline"));
        return;
    }
    const double fastest = *before.rate * (1 + budget.tolerance);
    add({Check::Kind::BaselineGrowth, *after.rate <= fastest || !comparison.rateDiffers, *after.rate, fastest,
         *before.rate});
}

} // namespace

CheckResult checkBudget(const Side& side, const Budget& budget, const HeapAnswers& heap) {
    const Run& run = *side.run;
    const Report& report = *side.report;
    const Trend& trend = report.verdict.trend;
    const bool withinAnyway = trend.course == Course::Undecided && trend.rate + trend.rateError <= budget.rate;
    requireJudgeable(side, budget.rate && !withinAnyway);
    CheckResult result{tellingDimension(run, run)};
    if (budget.peak) {
        const Bytes peak = report.peak->at.value;
        const Time moment = isFromStacks(result.dimension) ? heapPeakOf(run, ProcessId::Tree).value_or(Time{})
                                                           : totalOf(run, report.metric).peak()->time;
        result.checks.push_back({Check::Kind::Peak, peak <= *budget.peak, double(peak), double(*budget.peak)});
        if (peak > *budget.peak)
            result.checks.back().groups = explaining(side, result.dimension, {moment, moment});
        if (Check& check = result.checks.back(); !check.groups.empty() && check.groups.front().bytes > peak)
            check.remarks.emplace_back(kWhyGroupsExceed);
    }
    if (budget.rate) {
        const double rate = report.verdict.bytesPerSecond.value_or(std::max(0.0, trend.rate));
        result.checks.push_back({Check::Kind::Growth, rate <= *budget.rate, rate, *budget.rate});
        if (rate > *budget.rate)
            result.checks.back().groups = explaining(side, result.dimension, trend.stretch);
    }
    if (budget.baseline)
        checkAgainstBaseline(side, budget, heap, result);
    // What the kernel cut short never showed its real peak.
    for (const Finding& finding : report.findings)
        if (finding.kind() == FindingKind::OomKill)
            result.checks.push_back(
                {.kind = Check::Kind::OomKill, .value = double(finding.bytes.value_or(0)), .kill = &finding});
    return result;
}

} // namespace tidemark

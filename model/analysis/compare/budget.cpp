#include "model/analysis/compare/budget.h"

#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/witnesses/collected_heap.h"
#include "model/core/error.h"
#include "model/core/text.h"

#include <csignal>
#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::size_t kMostExplaining = 5;
constexpr std::size_t kMostAtFault = 20;

void requireJudgeable(const Side& side) {
    if (!side.run->info.complete && !side.run->info.live)
        throw Error(quote(side.name) + " is incomplete, so it cannot be judged",
                    side.run->info.imported() ? "Its file is cut short or damaged." : "Let the recorder finish.");
    const auto isHardlyRead = [&](const Process& process) { return process.readings < 2 && !side.run->isOneMoment(); };
    if (!side.report->peak || std::ranges::all_of(side.run->processes, isHardlyRead))
        throw Error(quote(side.name) + " is too short to judge: it has hardly a reading",
                    "Record for longer, or with a shorter --interval.");
    // SIGTERM and SIGINT are how a job ends a service. An OOM kill fails the check by itself.
    const Process& root = side.run->processes.front();
    if (root.signal && root.signal != SIGTERM && root.signal != SIGINT && side.run->textsOf(event::kOomKill).empty())
        throw Error(fmt::format("{} cannot be judged: {} was {} before it had finished", quote(side.name), root.label(),
                                root.ending()));
}

/// For a run that neither breaks a budget of growth nor shows that it keeps it.
Error cannotShow(const Side& side, double budget) {
    const auto rate = [&](double value) { return formatRate(value, side.run->info.duration); };
    if (const Testimony& evidence = side.report->verdict.evidence; evidence.sight == Sight::Blind)
        return Error(
            quote(side.name) + " cannot be judged: it did not see what is live in its heap",
            fmt::format("Use {} to see that, or record for longer.", unseenHeapOf(*side.run, evidence.process()).tool));
    if (side.report->verdict.as<state::Peaked>())
        return Error(quote(side.name) + " is a job that peaked and ended, so it has no rate of growth",
                     "Check it with --max-peak.");
    const auto fastest = side.report->verdict.fastestPossible();
    if (side.run->dumps() > 0 && !fastest)
        return Error(quote(side.name) + " has too few dumps to tell whether it grows",
                     "Import four or more together, or check its size with --max-peak.");
    return Error(fastest ? fmt::format("{} cannot be judged: it may grow by as much as {}, and the budget is {}",
                                       quote(side.name), rate(*fastest), rate(budget))
                         : quote(side.name) + " cannot be judged: it is too short to tell whether it grows",
                 fastest ? "Record it for longer, or allow more."
                         : "Record it for longer; tidemark report says how long.");
}

std::vector<GroupFigures> explaining(const Side& side, Dimension dimension, TimeRange range) {
    auto figures =
        dimension == Dimension::Line
            ? figuresOf(lineGroupsOf(*side.run, side.stacks, ProcessId::Tree, {range.from, range.to}, 1), range)
            : figuresOf(groupsOf(*side.run, side.report->lanes, dimension, side.report->metric, ProcessId::Tree),
                        range);
    std::erase_if(figures, [](const GroupFigures& group) { return group.change.value_or(1) <= 0; });
    figures.resize(std::min(figures.size(), kMostExplaining));
    return figures;
}

std::vector<GroupFigures> grownIn(const Comparison& comparison) {
    std::vector<GroupFigures> grown;
    for (const GroupDifference& group : comparison.groups)
        if (group.significant && group.b > group.a && grown.size() < kMostExplaining)
            grown.push_back({.name = group.culprit(), .bytes = group.b, .change = group.b - group.a});
    return grown;
}

/// Those that kept much, or much more than they did in the `baseline`.
std::vector<SpanFigures> keepersIn(const Report& report, const Report* baseline = nullptr) {
    std::unordered_map<std::string_view, Bytes> before;
    for (const SpanFigures& span : baseline ? std::span(baseline->spans) : std::span<const SpanFigures>())
        before[span.name] = span.kept.value_or(0);
    std::vector<SpanFigures> keepers;
    for (const SpanFigures& span : report.spans) {
        SpanFigures beyond = span;
        beyond.kept = span.kept.value_or(0) - before[span.name];
        if (beyond.keptMuch() && keepers.size() < kMostAtFault)
            keepers.push_back(span);
    }
    return keepers;
}

/// Those whose own rise is a good part of the `excess` over a budget.
std::vector<SpanFigures> highestIn(const Report& report, double excess) {
    std::vector<SpanFigures> highest;
    std::ranges::copy_if(report.spans, std::back_inserter(highest), [&](const SpanFigures& span) {
        return double(span.peak.value_or(0)) > std::max(excess / 2, double(report.peak->at.value) / 4);
    });
    std::ranges::stable_sort(highest, std::greater(), &SpanFigures::peak);
    highest.resize(std::min(highest.size(), kMostAtFault));
    return highest;
}

Check checkPeak(const Side& side, Bytes budget, Dimension dimension) {
    const Report& report = *side.report;
    const Bytes peak = report.peak->at.value;
    Check check{Check::Kind::Peak, peak <= budget, double(peak), double(budget)};
    if (check.passed)
        return check;
    const Time moment = isFromStacks(dimension) ? momentOfPeak(*side.run, report.peak->at)
                                                : totalOf(*side.run, report.metric).peak()->time;
    check.groups = explaining(side, dimension, {moment, moment});
    check.spans = highestIn(report, double(peak - budget));
    if (!check.groups.empty() && check.groups.front().bytes > peak)
        check.remarks.emplace_back(kWhyGroupsExceed);
    return check;
}

Check checkKept(const Side& side, Bytes budget, Dimension dimension) {
    const Report& report = *side.report;
    const bool bySpans = isToldBySpans(*side.run, report);
    const auto kept = bySpans ? keptByAll(report.spans) : keptSinceStartUp(side);
    if (!kept)
        throw report.verdict.evidence.isBlind()
            ? Error(quote(side.name) + " cannot be judged: it saw too little of what is live in its heap",
                    "Record it for longer.")
            : Error(quote(side.name) + " cannot be judged: it is too short to tell where its start-up ends",
                    "Record it for longer, or check its size with --max-peak.");
    Check check{Check::Kind::Kept, *kept <= budget, double(std::max<Bytes>(0, *kept)), double(budget)};
    if (!check.passed)
        check.spans = keepersIn(report);
    if (!check.passed && check.spans.empty())
        check.groups =
            explaining(side, dimension,
                       {report.total.steady.from, std::min(report.workEnd, heapEndOf(*side.run, ProcessId::Tree))});
    return check;
}

/// Says why its growth cannot be judged, if it cannot.
std::optional<Error> checkAgainstBaseline(const Side& side, const Budget& budget, const HeapAnswers& heap,
                                          CheckResult& result) {
    requireJudgeable(*budget.baseline);
    const auto comparedAt = [&](ComparedAt at) { return compare(*budget.baseline, side, std::nullopt, at, heap); };
    const Comparison comparison = comparedAt(ComparedAt::WorkEnd);
    if (!comparison.alike)
        throw Error("the baseline is in another metric", comparison.warnings.front());
    const auto add = [&](Check::Kind kind, double value, double limit, double baseline, bool passed) {
        Check& check = result.checks.emplace_back(Check{kind, passed, value, limit, baseline});
        if (passed)
            return;
        check.groups = grownIn(kind == Check::Kind::BaselinePeak ? comparedAt(ComparedAt::Peak) : comparison);
        check.spans = kind == Check::Kind::BaselinePeak ? highestIn(*side.report, value - limit)
                                                        : keepersIn(*side.report, budget.baseline->report.get());
        check.remarks = comparison.warnings;
    };
    const auto allowed = [&](double baseline) { return baseline * (1 + budget.tolerance); };
    const auto& [before, after] = comparison.figures;
    const auto [oldPeak, peak] = std::pair(double(*before.peak), double(*after.peak));
    add(Check::Kind::BaselinePeak, peak, allowed(oldPeak), oldPeak, peak <= allowed(oldPeak));
    if (comparison.ofPeaks())
        return {};
    if (const auto& kept = comparison.kept) {
        const auto [oldBytes, bytes] = std::pair(double(kept->bytes[0]), double(kept->bytes[1]));
        const double limit = std::max(allowed(oldBytes), oldBytes + double(kept->noise));
        add(Check::Kind::BaselineKept, bytes, limit, oldBytes, bytes <= limit);
    }

    // The same tests are the same work, however fast they ran.
    if (comparison.kept && isToldBySpans(*side.run, *side.report) &&
        isToldBySpans(*budget.baseline->run, *budget.baseline->report))
        return {};

    const auto& [old, now] = comparison.standings;
    const auto addGrowth = [&](bool passed) {
        add(Check::Kind::BaselineGrowth, after.rate.value_or(0), allowed(before.rate.value_or(0)),
            before.rate.value_or(0), passed);
    };
    const std::string tooShort = "Record it for as long as the other.";
    const bool growsAnew =
        now.growing == true && isFaster(now, old) && (old.growing != true || now.rate > allowed(old.rate));
    if (!growsAnew && comparison.kept && isSameJob(*budget.baseline, side)) {
        result.checks.back().remarks.emplace_back("It did the same job, so that says more than its rate of growth.");
    } else if (now.growing == true) {
        if (!growsAnew && (old.growing != true || old.pilesUp != now.pilesUp))
            return Error(quote(side.name) +
                             " cannot be judged: it grows, and its baseline cannot show whether that is new",
                         "Record the baseline for longer.");
        addGrowth(!growsAnew);
    } else if (old.growing == true) {
        // A run that stopped early must not pass for one that stopped growing.
        if (!isFaster(old, now) && comparison.outcome != Outcome::Fixed)
            return Error(quote(side.name) + " cannot be judged: it is too short to have shown its baseline's growth",
                         tooShort);
        addGrowth(true);
    } else if (old.growing && now.growing) {
        addGrowth(true);
    } else if (old.growing && after.duration < before.duration / 2) {
        return Error(quote(side.name) + " cannot be judged: it is too short to tell whether it grows", tooShort);
    } else {
        result.checks.back().remarks.push_back(fmt::format("Growth was not compared, as {} is too short to judge it.",
                                                           old.growing ? "this run" : "the baseline"));
    }
    return {};
}

} // namespace

CheckResult checkBudget(const Side& side, const Budget& budget, const HeapAnswers& heap) {
    const Run& run = *side.run;
    const Report& report = *side.report;
    const Trend& trend = report.verdict.trend;
    requireJudgeable(side);
    std::optional<Error> open;
    CheckResult result{tellingDimension(run, run)};
    if (report.verdict.as<state::Peaked>() && result.dimension == Dimension::Site && side.stacks.answer &&
        !budget.baseline)
        result.dimension = Dimension::Line;
    if (budget.peak)
        result.checks.push_back(checkPeak(side, *budget.peak, result.dimension));
    if (budget.kept)
        result.checks.push_back(checkKept(side, *budget.kept, result.dimension));
    if (budget.rate) {
        const Verdict& verdict = report.verdict;
        const double rate = verdict.bytesPerSecond().value_or(std::max(0.0, trend.rate));
        // What piles up has no size yet, so no budget allows it.
        const bool over = verdict.growth() ? rate > *budget.rate : verdict.growing() == true;
        if (over || verdict.fastestPossible().value_or(INFINITY) <= *budget.rate)
            result.checks.push_back({Check::Kind::Growth, !over, rate, *budget.rate});
        else
            open = cannotShow(side, *budget.rate);
        if (over && verdict.growth())
            result.checks.back().groups = explaining(side, result.dimension, trend.stretch);
    }
    if (const auto left = budget.baseline ? checkAgainstBaseline(side, budget, heap, result) : std::nullopt)
        open = open.value_or(*left);
    // What the kernel cut short never showed its real peak.
    for (const Finding& finding : report.findings)
        if (finding.kind() == FindingKind::OomKill)
            result.checks.push_back(
                {.kind = Check::Kind::OomKill, .value = double(finding.bytes.value_or(0)), .kill = &finding});
    if (open && result.passed())
        throw Error(*open);
    return result;
}

} // namespace tidemark

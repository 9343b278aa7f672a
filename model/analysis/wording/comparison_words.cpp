#include "model/analysis/wording/comparison_words.h"

#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace tidemark {
namespace {

struct NotchPattern {
    std::size_t count = 0;
    double depth = 0;
    double period = 0; ///< 0 unless they come regularly.
};

bool isOwnNotch(const Finding& finding) {
    return finding.kind() == FindingKind::Notch && !finding.isKernelsNotch();
}

/// Of the deep notches, which a collector's small dips in between would blur.
NotchPattern patternOf(const Report& report) {
    Bytes deepest = 0;
    for (const Finding& finding : report.findings)
        if (isOwnNotch(finding))
            deepest = std::max(deepest, *finding.bytes);
    std::vector<double> depths;
    std::vector<double> pauses;
    std::map<ProcessId, Time> previous;
    for (const Finding& finding : report.findings) {
        if (!isOwnNotch(finding) || *finding.bytes < deepest / 2)
            continue;
        depths.push_back(double(*finding.bytes));
        if (previous.contains(finding.process))
            pauses.push_back(toSeconds(finding.when.from - previous[finding.process]));
        previous[finding.process] = finding.when.from;
    }
    const Spread pause = robustSpread(pauses);
    const bool isRegular = pauses.size() > 1 && pause.deviation < pause.centre / 4;
    return {depths.size(), median(depths), isRegular ? pause.centre : 0};
}

/// For where a count piles up in one of the two.
std::string countClause(const Side& side) {
    const Verdict& verdict = side.report->verdict;
    if (!verdict.pileUp)
        return side.name + (verdict.growing() == true ? " grows in its memory"
                            : verdict.growing()       ? " has no such rise"
                                                      : " is undecided");
    const found::PileUp& pileUp = *verdict.pileUp->as<found::PileUp>();
    return fmt::format("{} gains {:.0f} {} a minute", side.name, 60 * pileUp.rate, pileUp.what);
}

std::string growthClause(const Comparison& comparison) {
    const auto& [a, b] = comparison.figures;
    const auto rate = [&](const RunFigures& side) { return formatRate(*side.rate, std::max(a.duration, b.duration)); };
    if (!a.rate && !b.rate)
        return "neither run can tell whether it grows";
    if (growsAsTheJobDoes(comparison.standings[0], comparison.standings[1]))
        return a.rate > 0 && b.rate > 0
                   ? fmt::format("both grow, {} and {}, and the same job left neither with more", rate(a), rate(b))
                   : "both did the same job, and what grew in it left neither with more";
    if (comparison.standings[0].pilesUp || comparison.standings[1].pilesUp)
        return fmt::format("{}; {}", countClause(comparison.a), countClause(comparison.b));
    const bool stillRises = comparison.cause == CauseFate::Rising || comparison.cause == CauseFate::Slower;
    const bool aGrows = comparison.standings[0].growing == true;
    if (const bool bGrows = comparison.standings[1].growing == true;
        aGrows != bGrows && (stillRises || !(comparison.rateDiffers && a.rate && b.rate))) {
        const auto& [grower, other] =
            aGrows ? std::tie(comparison.a, comparison.b) : std::tie(comparison.b, comparison.a);
        const double fastest = comparison.standings[aGrows].fastest;
        if (comparison.outcome == Outcome::Fixed)
            return fmt::format("{} grew {}", grower.name, rate(a));
        if (other.report->verdict.evidence.isBlind() && !comparison.rateDiffers)
            return fmt::format("{} grows {}, and {} saw too little of its live heap to tell", grower.name,
                               rate(aGrows ? a : b), other.name);
        return comparison.rateDiffers ? fmt::format("{} grows {}, and {} by {} at most", grower.name,
                                                    rate(aGrows ? a : b), other.name, rate({.rate = fastest}))
                                      : fmt::format("{} grows {}, and {} is too short or too noisy to have shown that",
                                                    grower.name, rate(aGrows ? a : b), other.name);
    }
    if (!a.rate || !b.rate)
        return (a.rate ? comparison.b : comparison.a).name + " is too short to judge growth";
    if (const double factor = std::max(*a.rate, *b.rate) / std::min(*a.rate, *b.rate);
        comparison.rateDiffers && factor >= 2 && std::isfinite(factor))
        return fmt::format("{} grows {:.1f} times as fast as {}, {} against {}",
                           (b.rate > a.rate ? comparison.b : comparison.a).name, factor,
                           (b.rate > a.rate ? comparison.a : comparison.b).name, rate(b.rate > a.rate ? b : a),
                           rate(b.rate > a.rate ? a : b));
    if (*a.rate > 0 && *b.rate > 0)
        return comparison.rateDiffers ? fmt::format("{} grows {}, {} against {}", comparison.b.name,
                                                    b.rate > a.rate ? "faster" : "more slowly", rate(b), rate(a))
                                      : "both grow about " + rate({.rate = (*a.rate + *b.rate) / 2});
    if (*a.rate > 0)
        return fmt::format("{} does not grow, where {} grew {}", comparison.b.name, comparison.a.name, rate(a));
    if (*b.rate > 0)
        return fmt::format("{} grows {}, where {} did not", comparison.b.name, rate(b), comparison.a.name);
    const double unseen = std::max(comparison.standings[0].fastest, comparison.standings[1].fastest);
    return std::isfinite(unseen) ? "neither grows by more than " + rate({.rate = unseen}) : "neither grows";
}

std::string differenceOf(const Comparison& comparison) {
    const auto& [a, b] = comparison.figures;
    const auto top = std::ranges::find(comparison.groups, true, &GroupDifference::significant);
    std::string growth = growthClause(comparison);
    if (comparison.keptDiffers && !comparison.rateDiffers && a.rate == b.rate)
        growth += fmt::format("; {} keeps {} {} at the end of its work", comparison.b.name,
                              formatSize(std::abs(comparison.kept->change())),
                              comparison.kept->change() > 0 ? "more" : "less");
    const auto change = comparison.peakChange();
    // A group with next to nothing of the change would be taken for its reason.
    const std::string group =
        top == comparison.groups.end() ||
                (comparison.peakDiffers && 20 * std::abs(top->b - top->a) < std::abs(change.value_or(0)))
            ? ""
            : fmt::format("; the largest difference is {} ({})", printable(top->culprit()),
                          formatChange(top->b - top->a));
    if (!change)
        return fmt::format("Sizes cannot be compared ({} against {}), but {}{}.", comparison.a.report->metricLabel,
                           comparison.b.report->metricLabel, growth, group);
    if (comparison.ofMoments() && comparison.outcome == Outcome::Undecided)
        return fmt::format("{} has {} of live heap and {} has {}, but the two do not count the same things.",
                           comparison.a.name, formatSize(*a.peak), comparison.b.name, formatSize(*b.peak));
    if (comparison.ofMoments())
        return comparison.peakDiffers
                   ? fmt::format("{} has {} {} live heap than {}{}.", comparison.b.name, formatSize(std::abs(*change)),
                                 *change > 0 ? "more" : "less", comparison.a.name, group)
                   : fmt::format("Their live heaps, of {} and {}, differ by no more than chance{}.",
                                 formatSize(*a.peak), formatSize(*b.peak), group);
    if (!comparison.peakDiffers && !comparison.rateDiffers && !comparison.keptDiffers && group.empty() &&
        comparison.outcome == Outcome::Same && !comparison.ofPeaks())
        return fmt::format("No significant difference: both peak near {}, and {}.", formatSize(*b.peak), growth);
    const std::string peak = !comparison.peakDiffers
                                 ? "about the same"
                                 : fmt::format("{} ({:.0f}%) {}", formatSize(std::abs(*change)),
                                               100.0 * double(std::abs(*change)) / double(std::max<Bytes>(1, *a.peak)),
                                               *change > 0 ? "higher" : "lower");
    if (comparison.ofPeaks()) {
        std::string text = fmt::format("The peak of {} is {}, at {} against {}{}.", comparison.b.name, peak,
                                       formatSize(*b.peak), formatSize(*a.peak), group);
        for (std::size_t i = 0; i < 2; ++i)
            if (!comparison.standings[i].finished)
                text += fmt::format(" {} did not finish, and might have gone higher.",
                                    (i == 0 ? comparison.a : comparison.b).name);
        return text;
    }
    if (comparison.standings[0].growing == true || comparison.standings[1].growing == true)
        return fmt::format("{}. The peak of {} is {}{}.", growth.starts_with("both ") ? "B" + growth.substr(1) : growth,
                           comparison.b.name, peak, group);
    return fmt::format("The peak of {} is {}, and {}{}.", comparison.b.name, peak, growth, group);
}

/// "Lost" or "Held by no name" is a heading, and makes no sense in the place of a name.
std::string subjectNameOf(const Cause& cause) {
    if (!cause.ownerKind || !isUnreached(*cause.ownerKind))
        return cause.name;
    return cause.lines.empty() ? "memory that no name holds" : cause.lines.front().name;
}

} // namespace

std::vector<std::string> sharedNotchPatterns(const Side& a, const Side& b) {
    const NotchPattern first = patternOf(*a.report);
    const NotchPattern second = patternOf(*b.report);
    const auto near = [](double x, double y, double factor) { return x > 0 && x < y * factor && y < x * factor; };
    if (!near(first.depth, second.depth, 1.5))
        return {};
    const std::string depth = formatSize((first.depth + second.depth) / 2);
    if (near(first.period, second.period, 1.2))
        return {fmt::format("Both fall by about {} every {}: {} times in {} and {} in {}.", depth,
                            formatDuration(fromSeconds((first.period + second.period) / 2)), first.count, a.name,
                            second.count, b.name)};
    if (first.count == second.count && first.period > 0 && second.period > 0)
        return {fmt::format("Both fall {} times by about {}, every {} in {} and every {} in {}, so the notches follow "
                            "the work and not the clock.",
                            first.count, depth, formatDuration(fromSeconds(first.period)), a.name,
                            formatDuration(fromSeconds(second.period)), b.name)};
    return {};
}

std::string causeFateSentence(const Comparison& comparison) {
    if (comparison.cause == CauseFate::NoCause)
        return {};
    const Verdict& verdict = comparison.a.report->verdict;
    const std::string name = verdict.growth() ? "The cause, " + subjectNameOf(verdict.causes.front()) + ","
                                              : "The number of " + verdict.evidence.group;
    static constexpr std::array kFates{"", "was not measured in {}", "still rises in {}",
                                       "still rises in {}, though more slowly",
                                       "was measured in {}, and no longer rises"};
    const char* fate = kFates.at(std::size_t(comparison.cause));
    return fmt::format("{} {}.", name, fmt::format(fmt::runtime(fate), comparison.b.name));
}

std::string conclusionOf(const Comparison& comparison) {
    static constexpr std::array kLeads{"Fixed. ", "Better. ", "The same. ", "Worse. ", "Regressed. ", "Undecided. "};
    const std::string difference = differenceOf(comparison);
    const std::string fate = causeFateSentence(comparison);
    const std::string text = kLeads.at(std::size_t(comparison.outcome)) + difference + (fate.empty() ? "" : " " + fate);
    const Side& faster = comparison.figures[1].rate > comparison.figures[0].rate ? comparison.b : comparison.a;
    const std::string causes = causeSummaryOf(*faster.run, faster.report->verdict);
    return comparison.rateDiffers && !causes.empty()
               ? fmt::format("{} Of the growth in {}: {}", text, faster.name, causes)
               : text;
}

std::string summaryOf(const Side& side, const Check& check) {
    const Run& run = *side.run;
    const auto rate = [&](double value) { return formatRate(value, run.info.duration); };
    const std::string baselinesGrowth =
        check.baseline > 0 ? "the baseline's is " + rate(check.baseline) : "the baseline shows none";
    std::string text;
    switch (check.kind) {
    case Check::Kind::Peak:
        text = fmt::format("The budget is {}; {}.", formatSize(check.limit), describePeak(run, *side.report));
        break;
    case Check::Kind::Growth:
        text = fmt::format("{} The budget is {}.", summaryOf(run, *side.report), rate(check.limit));
        break;
    case Check::Kind::Kept:
        text = isToldBySpans(run, *side.report)
                   ? fmt::format("Its {} kept {}. The budget is {}.",
                                 counted(std::ssize(side.report->spans), run.spanNoun()), formatSize(check.value),
                                 formatSize(check.limit))
                   : fmt::format("It ends its work with {} more than after its start-up. The budget is {}.",
                                 formatSize(check.value), formatSize(check.limit));
        break;
    case Check::Kind::BaselinePeak:
        text = fmt::format("The peak is {}; the baseline's {} allows {}.", formatSize(check.value),
                           formatSize(check.baseline), formatSize(check.limit));
        break;
    case Check::Kind::BaselineGrowth:
        if (side.report->verdict.as<state::PilingUp>())
            text = summaryOf(run, *side.report) +
                   (check.passed ? " So they do in the baseline." : " That is beyond the baseline.");
        else if (const auto fastest = side.report->verdict.fastestPossible(); fastest && check.value == 0)
            text = fmt::format("Growth is {} at most; {}.", rate(*fastest), baselinesGrowth);
        else
            text = fmt::format("Growth is {}; {}.", rate(check.value), baselinesGrowth);
        break;
    case Check::Kind::BaselineKept:
        text = fmt::format("It keeps {} at the end of its {}; the baseline's {} allows {}.", formatSize(check.value),
                           isToldBySpans(run, *side.report) ? run.spanNoun() + "s" : "work", formatSize(check.baseline),
                           formatSize(check.limit));
        break;
    case Check::Kind::OomKill:
        text = wordsFor(run, *check.kill).summary;
        break;
    }
    for (const std::string& remark : check.remarks)
        text += " " + remark;
    return text;
}

std::vector<std::array<std::string, 4>> figureRows(const Comparison& comparison) {
    const auto& [a, b] = comparison.figures;
    const Time length = std::max(a.duration, b.duration);
    const auto sizes = [&](const char* what, std::optional<Bytes> x, std::optional<Bytes> y) {
        const auto text = [&](std::optional<Bytes> size, const Side& side) {
            return size ? formatSize(*size) + (comparison.alike ? "" : " " + side.report->metricLabel) : "unknown";
        };
        return std::array<std::string, 4>{what, text(x, comparison.a), text(y, comparison.b),
                                          !comparison.alike ? "unlike metrics"
                                          : x && y          ? formatChange(*y - *x)
                                                            : ""};
    };
    if (comparison.ofMoments())
        return {sizes("Live heap", a.peak, b.peak)};
    const auto counts = [](const char* what, std::int64_t x, std::int64_t y) {
        return std::array<std::string, 4>{what, std::to_string(x), std::to_string(y),
                                          x == y ? "0" : fmt::format("{:+}", y - x)};
    };
    const auto rate = [&](std::optional<double> value) {
        return !value ? "unknown" : *value == 0 ? "none" : formatRate(*value, length);
    };
    const auto keptOf = [&](std::size_t side) {
        return comparison.kept ? std::optional(comparison.kept->bytes[side]) : std::nullopt;
    };
    const bool rates = a.rate && b.rate && comparison.alike;
    const bool timed = comparison.a.run->info.axis == Axis::Seconds && comparison.b.run->info.axis == Axis::Seconds;
    return {sizes("Peak", a.peak, b.peak),
            sizes("Steady level", a.steady, b.steady),
            sizes("Kept at the end", keptOf(0), keptOf(1)),
            {"Growth rate", rate(a.rate), rate(b.rate),
             !rates             ? ""
             : a.rate == b.rate ? "0"
                                : (b.rate > a.rate ? "+" : "−") + formatRate(std::abs(*b.rate - *a.rate), length)},
            counts("Notches", a.notches, b.notches),
            counts("Restarts", a.restarts, b.restarts),
            {"Duration", formatLength(a.duration, comparison.a.run->info.axis),
             formatLength(b.duration, comparison.b.run->info.axis),
             timed ? (b.duration < a.duration ? "−" : "+") + formatDuration(std::chrono::abs(b.duration - a.duration))
                   : ""}};
}

} // namespace tidemark

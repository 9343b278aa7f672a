#include "model/analysis/wording/banner.h"

#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/wording/comparison_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/holder_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

using Sign = Banner::Sign;

/// A kill of unknown cause may be no more than a deploy, so growth comes before it.
bool deathLeads(const Verdict& verdict) {
    return verdict.death && (verdict.death->kind() != FindingKind::Killed || verdict.growing() != true);
}

/// A green badge would hide these.
const char* warningBadgeOf(const Verdict& verdict) {
    return verdict.finalBurst                             ? "Jumped at the end"
           : verdict.collapse && verdict.collapse->recent ? "Climbed and fell"
                                                          : nullptr;
}

/// How long a live B will probably have to run. None once the outcome is earned: a change of state shows early, but
/// sizes and rates can be set side by side only after as long a run.
std::optional<Time> stillToCheckUntil(const Comparison& comparison) {
    const Time first = comparison.a.run->info.duration;
    const Time now = comparison.b.run->info.duration;
    const Outcome outcome = comparison.outcome;
    if (!comparison.b.run->info.live || outcome == Outcome::Fixed || outcome == Outcome::Regressed ||
        (outcome != Outcome::Undecided && now >= first))
        return {};
    const auto* undecided = comparison.b.report->verdict.as<state::Undecided>();
    const Time needed = now < first ? first : now + std::max(now / 4, undecided ? undecided->recordFor : Time{});
    return std::chrono::ceil<std::chrono::duration<std::int64_t, std::ratio<5>>>(needed);
}

std::vector<Banner::Link> linksOf(const Verdict& verdict) {
    std::vector<Banner::Link> links;
    for (const Cause& cause : verdict.causes) {
        for (const Place& line : std::span(cause.lines).first(std::min<std::size_t>(cause.lines.size(), 3)))
            links.push_back({line.name, Dimension::Line});
        if (!cause.isLine())
            links.push_back({cause.name, cause.dimension});
    }
    for (const Holder& holder : verdict.causes.empty() ? std::span(verdict.holders) : std::span<const Holder>())
        if (holder.dimension != Dimension::Kind)
            links.push_back({holder.plainName, holder.dimension, holder.name});
    for (const Place& line : verdict.linesApart)
        links.push_back({line.name, Dimension::Line});
    return links;
}

std::vector<Banner::Figure> figuresOfVerdict(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    const Trend& trend = verdict.trend;
    const bool ofLiveHeap = verdict.judgedOn == Witness::LiveHeap;
    if (run.isOneMoment())
        return {{report.metricLabel, formatSize(report.peak->at.value)}};
    std::vector<Banner::Figure> figures;
    const Banner::Figure length{"Length", formatLength(run.info.duration, run.info.axis)};
    if (const auto* peaked = verdict.as<state::Peaked>(); peaked && !isToldBySpans(run, report)) {
        figures = {{verdict.death ? "Held" : "Peak", formatSize(peaked->peak.value)},
                   {"At", run.info.moment(peaked->peak.time)},
                   length};
        if (peaked->limit)
            figures.insert(figures.end() - 1, {"Limit", formatSize(peaked->limit->limit)});
        return figures;
    }
    if (isToldBySpans(run, report))
        return {{"Kept", formatSize(*keptByAll(report.spans))},
                {run.spanNoun() == "cell" ? "Cells" : "Tests", formatCount(std::ssize(report.spans))},
                {"Peak", formatSize(report.peak.value_or(Peak{}).at.value)},
                length};
    if (const auto* piling = verdict.as<state::PilingUp>()) {
        const found::PileUp& pileUp = *piling->pileUp.as<found::PileUp>();
        figures.push_back(
            {"Its " + pileUp.what, fmt::format("{} → {}", formatCount(pileUp.first), formatCount(pileUp.last))});
    } else if (verdict.growth()) {
        figures.push_back({ofLiveHeap ? "Live heap" : "Rate", formatRate(trend.rate, run.info.duration)});
        if (verdict.bytesPerUnit)
            figures.push_back({"For each of its " + printable(run.per()), formatSize(*verdict.bytesPerUnit)});
        figures.push_back({"Since", run.info.moment(verdict.growth()->when.from)});
    } else if (verdict.growing()) {
        figures.push_back({ofLiveHeap ? "Live heap" : "Holds", formatSize(trend.level)});
    }
    if (report.peak)
        figures.push_back({"Peak", formatSize(report.peak->at.value)});
    if (verdict.limit) {
        const Forecast& forecast = verdict.limit->as<found::LimitApproach>()->forecast;
        figures.push_back({formatSize(forecast.limit) + " limit in", formatDuration(forecast.soonest)});
    } else if (const auto bound = verdict.bound()) {
        const auto* filling = verdict.as<state::Filling>();
        figures.push_back({filling && filling->boundWasRead ? "Bounded at" : "Levels off near", formatSize(*bound)});
    } else if (verdict.restarts > 0) {
        figures.push_back(
            {"Restarts", std::to_string(verdict.restarts) + (run.info.listedFrom > Time::zero() ? "+" : "")});
    }
    if (verdict.copied > 0)
        figures.push_back({"Copy-on-write", formatSize(verdict.copied)});
    else if (verdict.slack > 0)
        figures.push_back({"Allocator slack", formatSize(verdict.slack)});
    else if (verdict.reserved > 0)
        figures.push_back({"Reserved", formatSize(verdict.reserved)});
    figures.push_back(length);
    figures.resize(std::min<std::size_t>(figures.size(), 4));
    return figures;
}

} // namespace

Banner bannerOf(const Run& run, const Report& report) {
    static constexpr std::array<std::pair<Sign, const char*>, kStateKeys.size()> kStates{{{Sign::Rising, "Growing"},
                                                                                          {Sign::Filling, "Filling"},
                                                                                          {Sign::Stepped, "Grew"},
                                                                                          {Sign::Calm, "Steady"},
                                                                                          {Sign::Open, "Undecided"},
                                                                                          {Sign::Peaked, "Peaked"}}};
    const Verdict& verdict = report.verdict;
    const auto& [sign, badge] = kStates.at(std::size_t(verdict.state()));
    Banner banner{sign, badge, figuresOfVerdict(run, report), summaryOf(run, report, Reader::InWindow),
                  linksOf(verdict)};
    if (run.isOneMoment()) {
        banner.badge = "One moment";
        banner.sentence = trimmed(holderSentences(verdict.holders));
    } else if (deathLeads(verdict)) {
        banner.sign = Sign::Dead;
        banner.badge = verdict.death->kind() == FindingKind::Killed ? "Killed" : "Out of memory";
    } else if (isToldBySpans(run, report)) {
        const bool keeps = report.spans.front().keptMuch();
        banner.sign = keeps ? Sign::Stepped : Sign::Calm;
        banner.badge = keeps ? "Memory kept" : "Little kept";
        for (const SpanFigures& span : std::span(report.spans).first(std::min<std::size_t>(report.spans.size(), 3)))
            banner.links.insert(banner.links.begin(), {printable(span.name), Dimension::Span});
    } else if (verdict.as<state::Peaked>() && !verdict.holders.empty()) {
        banner.sentence = trimmed(peakSentences(verdict, 0));
    } else if (const char* warning = warningBadgeOf(verdict)) {
        banner.sign = Sign::Stepped;
        banner.badge = warning;
    } else if (run.info.live && !verdict.growing()) {
        banner.badge = "Checking";
    } else if (verdict.growth() && !verdict.causes.empty()) {
        // The figures say how fast and since when, which leaves the sentence to say who.
        const std::string& subject = verdict.growth()->subject;
        banner.sentence = (subject.empty() || subject == kTheTotal || report.lanes.lanes.size() < 3
                               ? ""
                               : "It grows in " + subject + ". ") +
                          causeSummaryOf(run, verdict);
        if (verdict.growsWithinFlatPages() || verdict.judgedOn == Witness::Kernel)
            banner.sentence += " RSS does not show it.";
    }
    if (failedAtOnce(run, report)) {
        banner.badge = "Failed";
        banner.sentence =
            fmt::format("It {} after {}.", run.processes.front().ending(), formatDuration(run.info.duration));
    }
    return banner;
}

bool failedAtOnce(const Run& run, const Report& report) {
    const auto* undecided = report.verdict.as<state::Undecided>();
    return undecided && undecided->why == state::Undecided::Why::FewReadings && !report.verdict.death &&
           !run.info.live && !run.processes.empty() && run.processes.front().exitCode > 0;
}

Banner bannerOf(const Comparison& comparison) {
    static constexpr std::array<std::pair<Sign, const char*>, kOutcomeKeys.size()> kOutcomes{
        {{Sign::Good, "Fixed"},
         {Sign::Good, "Better"},
         {Sign::Calm, "The same"},
         {Sign::Rising, "Worse"},
         {Sign::Rising, "Regressed"},
         {Sign::Open, "Undecided"}}};
    const auto& [a, b] = comparison.figures;
    const auto& [sign, badge] = kOutcomes.at(std::size_t(comparison.outcome));
    const Side& faster = b.rate > a.rate ? comparison.b : comparison.a;
    const Verdict& verdict = faster.report->verdict;
    const std::string conclusion = conclusionOf(comparison);
    Banner banner{sign, badge, {}, conclusion.substr(conclusion.find(". ") + 2), linksOf(verdict)};
    if (comparison.outcome == Outcome::Same && verdict.growing() == true)
        banner.sign = Sign::Rising;
    if ((comparison.outcome == Outcome::Fixed && comparison.cause == CauseFate::Flat) ||
        (comparison.outcome == Outcome::Better && comparison.cause == CauseFate::Slower))
        banner.sentence = causeFateSentence(comparison);
    if (const auto expected = stillToCheckUntil(comparison)) {
        banner.sign = Sign::Open;
        banner.badge = fmt::format("Checking, {} of about {}", formatElapsed(b.duration), formatElapsed(*expected));
        banner.sentence =
            fmt::format("{} is being recorded. The outcome follows once it is earned.", comparison.b.name);
        return banner;
    }
    for (const auto& [what, before, after, change] : figureRows(comparison)) {
        const bool ofLiveHeap = comparison.kept && comparison.kept->ofLiveHeap && verdict.collected;
        const std::string both = fmt::format("{} → {}", before, after);
        if (comparison.ofPeaks() && what != "Peak")
            continue;
        if (what == "Growth rate" && (a.rate != 0 || b.rate != 0))
            banner.figures.insert(banner.figures.begin(), {"Growth", both});
        else if (what == "Kept at the end" && comparison.kept && (ofLiveHeap || (a.rate == 0 && b.rate == 0)))
            banner.figures.push_back({ofLiveHeap ? "Live heap at the end" : what, both});
        else if (comparison.ofMoments() || (what == "Peak" && !ofLiveHeap) ||
                 (what == "Restarts" && a.restarts + b.restarts > 0))
            banner.figures.push_back({what, both});
    }
    return banner;
}

std::string briefOf(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    std::string badge = bannerOf(run, report).badge;
    if (isToldBySpans(run, report))
        return "Kept " + formatSize(*keptByAll(report.spans));
    if (deathLeads(verdict) || warningBadgeOf(verdict) || !verdict.growing())
        return badge;
    if (const auto* peaked = verdict.as<state::Peaked>())
        return badge + " at " + formatSize(peaked->peak.value);
    if (verdict.as<state::PilingUp>())
        return badge + " in " + verdict.evidence.group;
    if (verdict.state() == State::Growing)
        return badge + " " + formatRate(verdict.trend.rate, run.info.duration);
    return badge + (verdict.state() == State::Steady ? " at " : " to ") +
           formatSize(verdict.bound().value_or(verdict.trend.level));
}

} // namespace tidemark

// The sentences of a verdict.
#include "model/analysis/wording/cause_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// Growth speeds up if it ends this many times as fast as it was on average.
constexpr double kSpeedingUp = 1.3;

/// "daily", or "every 40 s".
std::string nameOfPeriod(Time period) {
    for (const auto& [length, name] : {std::pair<Time, const char*>(1h, "hourly"), {24h, "daily"}, {7 * 24h, "weekly"}})
        if (std::chrono::abs(period - length) < length / 12)
            return name;
    return "about every " + formatDuration(period);
}

std::string deathSentence(const Run& run, const Finding& death) {
    const std::string others = death.pattern ? fmt::format(" That was one of {}.", death.pattern->count) : "";
    if (death.kind() != FindingKind::OomKill)
        return wordsFor(run, death, false).summary + others + " ";
    return fmt::format("{} was killed at {}, out of memory.{} ", run.process(death.process)->label(),
                       run.info.moment(death.when.from), others);
}

/// A lesser cache with a huge capacity sets the bound, yet may run out of keys long before it is full.
std::string boundClause(const Verdict& verdict) {
    const std::string bound = formatSize(*verdict.trend.limit);
    const auto roomiest = std::ranges::max_element(verdict.causes, {}, &Cause::room);
    if (roomiest->room() <= double(verdict.trend.level) || roomiest == verdict.causes.begin())
        return ": it should level off near " + bound;
    return fmt::format(", at about {}: {} has used {} of its {} entries, and would take {} to fill", bound,
                       roomiest->name, roomiest->container->length, *roomiest->container->capacity,
                       timeToFill(*roomiest));
}

std::string growingSentence(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    const Trend& trend = verdict.trend;
    const Finding& finding = *verdict.growth;
    const found::Grew& grew = *finding.as<found::Grew>();
    const auto rate = [&](double value) { return formatRate(value, run.info.duration); };
    const std::string where = finding.subject.empty() ? ""
                              : finding.subject == "the total"
                                  ? " in total"
                                  : (verdict.ofSeveralRoles ? ", most of all in " : " in ") + finding.subject;
    std::string text = "Growing " + rate(trend.rate) + where;
    if (verdict.collected)
        text += verdict.collected->second == Witness::LiveHeap ? " in its live heap" : " outside its heap";
    if (grew.restarts > 0 && verdict.restartLevel)
        return text +
               fmt::format(" between restarts: it falls to a cold start {} times, each near {}, as at a memory limit.",
                           verdict.restarts, formatSize(*verdict.restartLevel));
    text += " since " + run.info.moment(finding.when.from);
    if (grew.restarts > 0 && verdict.restarts > 0)
        text += ", hidden by " + counted(std::min(grew.restarts, verdict.restarts), "restart");
    else if (trend.cycle)
        text += ", under a wave that repeats " + nameOfPeriod(*trend.cycle);
    else if (grew.growth.throughTroughs)
        text += verdict.sawtooth ? ", under a sawtooth" : ", beneath short ups and downs";
    if (verdict.boundWasRead)
        text += ", but what grows is bounded" + boundClause(verdict);
    else if (trend.limit)
        text += ", but ever more slowly: if it is a cache filling, it will level off near " + formatSize(*trend.limit);
    else if (const double last = trend.ongoingGrowth()->finalRate; last > kSpeedingUp * trend.rate)
        text += ", and speeding up: " + rate(last) + " at the end";
    return text + ".";
}

std::string calmSentence(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    const Trend& trend = verdict.trend;
    const bool live = verdict.collected && verdict.collected->second == Witness::LiveHeap;
    const std::string level = formatSize(trend.level) + (live ? " of live heap" : "");
    if (verdict.state == State::Filling)
        return fmt::format("Levelling off near {}: it has risen ever more slowly since {}, as a filling cache does.",
                           formatSize(trend.limit.value_or(trend.level)), run.info.moment(trend.stretch.from));
    if (const auto& collapse = verdict.collapse)
        return fmt::format(
            "It climbed {} from {} until {}, to {}, and fell at once: a leak, if that was a kill or a restart. "
            "Now, {} later, it is at {} and no growth has shown.",
            formatRate(collapse->climb.rate, run.info.duration), run.info.moment(collapse->climb.when.from),
            run.info.moment(collapse->top.time), formatSize(collapse->top.value),
            formatDuration(run.info.duration - collapse->top.time), level);
    std::string text;
    if (verdict.state == State::Grew)
        text = fmt::format("Grew by {}, and has since been steady at {}", formatSize(trend.moved), level);
    else if (verdict.restarts > 0)
        text = fmt::format("Steady at {}, through {}", level, counted(verdict.restarts, "restart"));
    else if (verdict.sawtooth && !live)
        text = fmt::format("Steady at {} in its troughs: it climbs and gives back {} again and again", level,
                           formatSize(*verdict.sawtooth->bytes));
    else
        text = fmt::format("Steady at {} for {}", level, formatDuration(trend.stretch.length()));
    if (trend.cycle && !verdict.sawtooth)
        text += ", under a wave that repeats " + nameOfPeriod(*trend.cycle);
    return text +
           fmt::format(". Growth above {} would have shown.", formatRate(trend.leastDetectable, run.info.duration));
}

std::string openSentence(const Run& run, const Report& report) {
    const Trend& trend = report.verdict.trend;
    if (trend.course == Course::TooShort) {
        // The total is judged on an even grid, which may have more points than were read.
        std::int64_t taken = 0;
        for (const Process& process : run.processes)
            taken = std::max(taken, process.readings);
        return fmt::format("Too short to judge growth{}: {} in {}, and it takes at least {}.",
                           run.info.live ? " yet" : "",
                           counted(std::min(taken, std::int64_t(report.total.readings)), "reading"),
                           formatDuration(run.info.duration), kFewestReadingsToJudge);
    }
    if (report.verdict.collected && report.verdict.collected->second == Witness::Held)
        return fmt::format("Undecided: its heap {}was collected too seldom to tell garbage from a leak. "
                           "Another {} should tell.",
                           trend.moved > 0 ? "has moved by " + formatSize(trend.moved) + ", but " : "",
                           formatDuration(trend.recordFor));
    return fmt::format(
        "Undecided: it is near {} and has moved by {}, which may or may not go on. Another {} should tell.",
        formatSize(trend.level), formatChange(trend.moved), formatDuration(trend.recordFor));
}

} // namespace

std::string summaryOf(const Run& run, const Report& report) {
    if (run.info.axis != Axis::Seconds)
        return fmt::format("Growth is not judged, as the axis is {} and not time; {}.",
                           lowerCase(infoOf(run.info.axis).title), describePeak(run, report));
    const Verdict& verdict = report.verdict;
    std::string text = verdict.death ? deathSentence(run, *verdict.death) : "";
    text += verdict.growing == true
                ? growingSentence(run, report) + causeSentences(run, verdict.causes, verdict.linesApart)
            : verdict.growing ? calmSentence(run, report)
                              : openSentence(run, report);
    if (verdict.finalBurst)
        text += fmt::format(" But at the very end, at {}, it jumped to {}.", run.info.moment(verdict.finalBurst->time),
                            formatSize(verdict.finalBurst->value));
    if (verdict.fullCache)
        text += " " + fullCacheSentence(run, *verdict.fullCache);
    if (verdict.copied > 0)
        text += fmt::format(" {} is copy-on-write in forked children, not a leak.", formatSize(verdict.copied));
    if (verdict.slack > 0)
        text += fmt::format(" {} is allocator slack: freed, but not given back.", formatSize(verdict.slack));
    if (verdict.limit) {
        const Forecast& forecast = verdict.limit->as<found::LimitApproach>()->forecast;
        text += fmt::format(" At this rate it meets {} {}.", limitName(forecast), timeLeft(forecast));
    }
    if (verdict.growing && !run.info.live &&
        run.info.duration - report.workEnd > std::max<Time>(1s, run.info.duration / 50))
        text += fmt::format(" That is up to {}, when its work ended.", run.info.moment(report.workEnd));
    return text;
}

} // namespace tidemark

// The sentences of a verdict.
#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/witnesses/collected_heap.h"
#include "model/analysis/wording/cause_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/holder_words.h"
#include "model/analysis/wording/replica_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/activity.h"
#include "model/core/kinds.h"
#include "model/core/text.h"

#include <csignal>
#include <fmt/format.h>

namespace tidemark {
namespace {

/// Of the first two sentences, which are the answer.
constexpr std::ptrdiff_t kMostWords = 45;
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
    const std::string who = run.process(death.process)->label();
    const std::string when = run.info.moment(death.when.from);
    const std::string others = death.pattern ? fmt::format(", one of {} such deaths", death.pattern->count) : "";
    if (death.kind() == FindingKind::OomKill)
        return fmt::format("{} was killed at {}, out of memory{}. ", who, when, others);
    if (const auto* killed = death.as<found::Killed>())
        return fmt::format("{} was {} at {}{}{}. ", who, run.process(death.process)->ending(), when,
                           killed->signal == SIGKILL ? ", for an unknown reason" : "", others);
    return wordsFor(run, death, false).summary + " ";
}

/// One overload for each state. Each gives one sentence, and then what must be said with it.
struct Teller {
    const Run& run;
    const Report& report;
    const Verdict& verdict = report.verdict;
    const Trend& trend = verdict.trend;

    std::string operator()(const state::Growing& growing) const;
    std::string operator()(const state::Filling& filling) const;
    std::string operator()(const state::PilingUp& piling) const;
    std::string operator()(const state::LevelledOff& levelled) const;
    std::string operator()(const state::Grew& grew) const;
    std::string operator()(const state::Steady& steady) const;
    std::string operator()(const state::Undecided& undecided) const;
    std::string operator()(const state::Peaked& peaked) const;

    std::string rate(double value) const { return formatRate(value, run.info.duration); }
    std::string level(Bytes bytes) const {
        return formatSize(bytes) + (verdict.judgedOn == Witness::LiveHeap ? " of live heap" : "");
    }
    std::string level() const { return level(trend.level); }
    std::string wave() const { return trend.cycle ? ", under a wave that repeats " + nameOfPeriod(*trend.cycle) : ""; }
    std::string growthClause(const Finding& finding) const;
    std::string withCauses(const std::string& sentence) const;
    std::string withProof(const std::string& clause) const;
    std::string ofDumps(bool tooFew) const;
    std::string holders() const;
};

std::string Teller::growthClause(const Finding& finding) const {
    const found::Grew& grew = *finding.as<found::Grew>();
    std::string text = "Growing " + rate(trend.rate);
    if (verdict.bytesPerUnit)
        text += fmt::format(" ({} for each of its {})", formatSize(*verdict.bytesPerUnit), printable(run.per()));
    if (finding.subject.empty() && grew.witness != Witness::Held && finding.bytesPerSecond < trend.rate)
        text += ", most of all" + witnessWords(grew);
    else if (finding.subject.empty())
        text += witnessWords(grew);
    else if (finding.subject == kTheTotal)
        text += " in total" + witnessWords(grew);
    else
        text += (verdict.ofSeveralRoles ? ", most of all in " : " in ") + finding.subject +
                (grew.witness == Witness::Held ? "" : ",") + witnessWords(grew);
    if (grew.restarts > 0 && verdict.restartLevel)
        return text +
               fmt::format(" between restarts: it falls to a cold start {} times, each near {}, as at a memory limit",
                           verdict.restarts, formatSize(*verdict.restartLevel));
    text += " since " + run.info.moment(finding.when.from);
    if (grew.restarts > 0 && verdict.restarts > 0)
        return text + ", hidden by " + counted(std::min(grew.restarts, verdict.restarts), "restart");
    if (verdict.growsWithinFlatPages())
        return text + ", though RSS does not show it yet";
    if (!trend.cycle && grew.growth.throughTroughs)
        return text + (verdict.sawtooth ? ", under a sawtooth" : ", beneath short ups and downs");
    return text + wave();
}

std::string Teller::withCauses(const std::string& sentence) const {
    return sentence +
           briefCauseSentences(run, verdict.causes, verdict.linesApart, kMostWords - wordsInFirstSentence(sentence));
}

std::string Teller::operator()(const state::Growing& growing) const {
    std::string text = growthClause(growing.growth);
    if (growing.heapFullSince)
        text += fmt::format(", until the heap was full at {}: it has had next to no room since",
                            run.info.moment(*growing.heapFullSince));
    else if (const double last = trend.ongoingGrowth()->finalRate; last > kSpeedingUp * trend.rate)
        text += ", and speeding up: " + rate(last) + " at the end";
    text = withCauses(text + ".");
    return growing.lastingRate
               ? fmt::format("{} About {} will go on once its caches are full.", text, rate(*growing.lastingRate))
               : text;
}

std::string Teller::operator()(const state::Filling& filling) const {
    return withCauses(fmt::format("{}, but {} level off near {}.", growthClause(filling.growth),
                                  filling.boundWasRead ? "what grows is bounded: it should"
                                                       : "ever more slowly: if it is a cache filling, it will",
                                  formatSize(filling.bound)));
}

std::string Teller::operator()(const state::PilingUp& piling) const {
    return fmt::format("Growing: {}. No memory was seen to grow with them.", pileUpClause(run, piling.pileUp));
}

/// What a remark says with its remedy is not said here too.
std::string Teller::holders() const {
    if (!verdict.causes.empty() || (isToldBySpans(run, report) && report.spans.front().keptMuch()))
        return {};
    std::vector<Holder> named = verdict.holders;
    std::erase_if(named, [&](const Holder& holder) { return verdict.slack > 0 && holder.name == kind::kSlack; });
    return holderSentences(named);
}

std::string Teller::operator()(const state::Peaked& peaked) const {
    const auto& limit = peaked.limit;
    const std::string room = limit ? fmt::format(", {} under {}", formatSize(limit->room), limitName(*limit)) : "";
    if (verdict.death && isDeath(verdict.death->kind())) {
        const std::string lines =
            peakSentences(verdict, kMostWords - wordsInFirstSentence(deathSentence(run, *verdict.death)));
        const bool ranOut = verdict.death->kind() == FindingKind::OomKill;
        return std::string(trimmed(fmt::format("{} It had risen to that in stages, as a job does{}.", lines,
                                               ranOut || room.empty() ? "" : ", and was" + room.substr(1))));
    }
    const std::string first =
        fmt::format("Peaked at {} at {}{}.", formatSize(peaked.peak.value), run.info.moment(peaked.peak.time), room);
    return first + peakSentences(verdict, kMostWords - wordsInFirstSentence(first));
}

/// The sentence that this clause begins, who holds the memory, and what the run could have seen.
std::string Teller::withProof(const std::string& clause) const {
    if (const auto& collapse = verdict.collapse)
        return fmt::format(
            "It climbed {} from {} until {}, to {}, and fell at once: a leak, if that was a kill or a restart. "
            "Now, {} later, it is at {}.",
            rate(collapse->climb.rate), run.info.moment(collapse->climb.when.from), run.info.moment(collapse->top.time),
            formatSize(collapse->top.value), formatDuration(run.info.duration - collapse->top.time), level());
    if (verdict.leastDetectableInHeap && 2 * *verdict.leastDetectableInHeap < verdict.leastDetectable)
        return fmt::format("{}.{} Growth above {} would have shown, and above {} outside the heap.", clause, holders(),
                           rate(*verdict.leastDetectableInHeap), rate(*verdict.leastDetectable));
    return verdict.leastDetectable ? fmt::format("{}.{} Growth above {} would have shown.", clause, holders(),
                                                 rate(*verdict.leastDetectable))
                                   : clause + "." + holders();
}

std::string Teller::operator()(const state::LevelledOff& levelled) const {
    return withProof(fmt::format("Levelling off near {}: it has risen ever more slowly since {}", level(levelled.bound),
                                 run.info.moment(trend.stretch.from)));
}

std::string Teller::operator()(const state::Grew& grew) const {
    return withProof(fmt::format("Grew by {}, and has since been steady at {}{}", formatSize(grew.rise), level(),
                                 verdict.sawtooth ? "" : wave()));
}

std::string Teller::operator()(const state::Steady&) const {
    if (verdict.restarts > 0)
        return withProof(fmt::format("Steady at {}, through {}{}{}", level(),
                                     run.info.listedFrom > Time::zero() ? "more than " : "",
                                     counted(verdict.restarts, "restart"), wave()));
    if (verdict.sawtooth && verdict.judgedOn != Witness::LiveHeap)
        return withProof(fmt::format("Steady at {} in its troughs: it climbs and gives back {} again and again",
                                     level(), formatSize(*verdict.sawtooth->bytes)));
    return withProof(fmt::format("Steady at {} for {}{}", level(), formatDuration(trend.stretch.length()),
                                 verdict.sawtooth ? "" : wave()));
}

std::string Teller::ofDumps(bool tooFew) const {
    const std::string last = formatSize(totalOf(run, report.metric).points().back().value);
    if (run.isOneMoment())
        return fmt::format("The dump has {} of live heap.", last);
    const std::string change =
        fmt::format("its live heap moved by {}, to {}, over {} dumps in {}", formatChange(trend.moved), last,
                    run.dumps(), formatDuration(run.info.duration));
    return withCauses(
        tooFew ? fmt::format("Undecided: {}, and it takes {} to judge growth.", change, kFewestMomentsToJudge)
               : fmt::format("Undecided: {}, which may or may not go on.", change));
}

std::string Teller::operator()(const state::Undecided& undecided) const {
    using Why = state::Undecided::Why;
    if (verdict.collapse)
        return withProof({});
    if (run.dumps() > 0)
        return ofDumps(undecided.why == Why::FewDumps) + holders();
    if (undecided.why == Why::FewReadings && !run.info.live) {
        // The total is judged on an even grid, which may have more points than were read.
        std::int64_t taken = 0;
        for (const Process& process : run.processes)
            taken = std::max(taken, process.readings);
        return fmt::format(
            "Too short to judge growth: {} in {}, and it takes at least {}.{}",
            counted(std::min(taken, std::int64_t(report.total.readings)), "reading"), formatDuration(run.info.duration),
            kFewestReadingsToJudge,
            verdict.holders.empty() ? "" : fmt::format(" It held {}.{}", formatSize(verdict.held.bytes), holders()));
    }
    std::string why;
    switch (undecided.why) {
    case Why::FewReadings:
    case Why::FewDumps:
        why = "there are too few readings so far";
        break;
    case Why::Blind:
        why = fmt::format("it is at {}, but {}'s heap keeps pages for garbage too, and this run did not "
                          "see what is live in it",
                          level(), unseenHeapOf(run, verdict.evidence.process()).runtime);
        break;
    case Why::FewCollections:
        why = "its heap was collected too seldom to tell garbage from a leak";
        break;
    case Why::FewCensuses:
        why = fmt::format("{} has kept gaining, {} in all, which may or may not go on",
                          printable(verdict.evidence.group), formatSize(trend.moved));
        break;
    case Why::Trimmed:
        why = fmt::format("{} had given back most of a rise by {}, and may do so again",
                          verdict.evidence.group.empty() ? "its live heap" : printable(verdict.evidence.group),
                          run.info.moment(*verdict.evidence.trend.trimmedAt));
        break;
    case Why::Unclear:
    case Why::Checking:
        why = fmt::format("it is near {} and has moved by {}{}", level(), formatChange(trend.moved),
                          undecided.why == Why::Unclear ? ", which may or may not go on" : "");
        break;
    }
    return fmt::format("{}: {}. Another {} should tell.{}", run.info.live ? "Checking" : "Undecided", why,
                       formatDuration(undecided.recordFor),
                       verdict.holders.empty() || holders().empty()
                           ? ""
                           : fmt::format(" It holds {}.{}", level(verdict.held.bytes), holders()));
}

std::string copiedSentence(const Verdict& verdict) {
    if (verdict.rise() == 0)
        return fmt::format(" {} of its memory is copy-on-write in {}s, not a leak.", formatSize(verdict.copied),
                           verdict.copiedIn);
    return fmt::format(" {} of that rise is copy-on-write in {}s, not a leak.",
                       10 * verdict.copied > 9 * verdict.rise()
                           ? "Nearly all"
                           : fmt::format("About {}%", 100 * verdict.copied / verdict.rise()),
                       verdict.copiedIn);
}

/// Throughout, and not only in a few heavy tests, or in the process that hands the tests out and sums them up.
bool growsWhereSpansAre(const Run& run, const Verdict& verdict) {
    const ProcessId grower = verdict.evidence.process();
    return verdict.growing() == true && 2 * verdict.trend.stretch.length() > run.info.duration &&
           std::ranges::any_of(run.events,
                               [&](const Event& each) { return each.kind == event::kSpan && each.process == grower; });
}

/// What else a reader must know, as sentences that each begin with a space.
std::string remarksOn(const Run& run, const Report& report, Reader reader) {
    const Verdict& verdict = report.verdict;
    std::string text;
    if (const std::span replicas = report.replicas;
        std::ranges::any_of(replicas, &Replica::differs) && !report.lanes.laneOf(replicas.front().process).forked)
        text += " " + replicasSentence(replicas);
    if (verdict.finalBurst)
        text += fmt::format(" But at the very end, at {}, it jumped to {}.", run.info.moment(verdict.finalBurst->time),
                            formatSize(verdict.finalBurst->value));
    const bool countedAsCalls = verdict.pileUp && !verdict.causes.empty() && verdict.causes.front().calls &&
                                verdict.pileUp->as<found::PileUp>()->what == activity::kGoroutines;
    if (verdict.pileUp && verdict.growth() && !countedAsCalls)
        text += fmt::format(" Meanwhile {}.", pileUpClause(run, *verdict.pileUp));
    if (verdict.filePages > 0)
        text += fmt::format(" RSS rose by {} in file pages, which the kernel can take back.",
                            formatSize(verdict.filePages));
    const auto isHistory = [](const auto& group) { return group.name == owners::kOutputHistory.name; };
    const auto isMuchHistory = [&](const Holder& holder) {
        constexpr double kMuch = 0.1;
        return holder.share > kMuch && (isHistory(holder) || std::ranges::any_of(holder.heldBy, isHistory));
    };
    if (std::ranges::any_of(verdict.causes, isHistory) || std::ranges::any_of(verdict.holders, isMuchHistory))
        text += " IPython's Out history keeps what each cell showed, even after a del: %reset -f out empties it.";
    if (verdict.fullCache)
        text += " " + fullCacheSentence(run, *verdict.fullCache);
    if (verdict.copied > 0)
        text += copiedSentence(verdict);
    if (verdict.slack > 0)
        text += fmt::format(" {} is allocator slack: freed, but not given back.", formatSize(verdict.slack));
    const bool isOfCurve = growsWhereSpansAre(run, verdict) || !isToldBySpans(run, report);
    if (verdict.reserved > 0 && isOfCurve)
        text +=
            fmt::format(" Another {} is reserved, not swapped: it was never touched.", formatSize(verdict.reserved));
    if (verdict.limit && isOfCurve) {
        const Forecast& forecast = verdict.limit->as<found::LimitApproach>()->forecast;
        text += fmt::format(" At this rate it meets {} {}.", limitName(forecast), timeLeft(forecast));
    }
    if (const Sight sight = verdict.evidence.sight; sight == Sight::OnlyPages || sight == Sight::Blind) {
        text += sight == Sight::Blind ? "" : " Only its pages were seen.";
        if (reader == Reader::AtTerminal)
            text += fmt::format(" Use {} to see its live heap.", unseenHeapOf(run, verdict.evidence.process()).tool);
    }
    if (verdict.growing() && isOfCurve && !verdict.as<state::Peaked>() && !run.info.live &&
        run.info.duration - report.workEnd > std::max<Time>(1s, run.info.duration / 50))
        text += fmt::format(" That is up to {}, when its work ended.", run.info.moment(report.workEnd));
    return text;
}

} // namespace

std::string summaryOf(const Run& run, const Report& report, Reader reader) {
    if (run.info.axis != Axis::Seconds)
        return fmt::format("Growth is not judged, as the axis is {} and not time; {}.",
                           lowerCase(infoOf(run.info.axis).title), describePeak(run, report));
    const Verdict& verdict = report.verdict;
    const std::string state =
        (verdict.death ? deathSentence(run, *verdict.death) : "") + std::visit(Teller{run, report}, verdict.judgement);
    if (!isToldBySpans(run, report))
        return state + (!report.spans.empty() && report.spans.front().keptMuch() ? spanSentences(run, report) : "") +
               remarksOn(run, report, reader);
    // The curve of a suite is its tests one after another, so only their growth is news.
    return spanSentences(run, report).substr(1) +
           (growsWhereSpansAre(run, verdict) ? " " + state : Teller{run, report}.holders()) +
           remarksOn(run, report, reader);
}

std::string causeSummaryOf(const Run& run, const Verdict& verdict) {
    return std::string(trimmed(briefCauseSentences(run, verdict.causes, verdict.linesApart, kMostWords)));
}

} // namespace tidemark

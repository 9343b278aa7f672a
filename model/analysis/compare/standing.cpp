#include "model/analysis/compare/standing.h"

#include "model/analysis/compare/cause_fate.h"
#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/witnesses/collected_heap.h"

namespace tidemark {
namespace {

/// What is kept is the median of so many moments, half a percent of the work apart. So neither a temporary counts, nor
/// the start of a teardown.
constexpr int kLastMoments = 9;
/// Of the sampled heap, in standard errors.
constexpr double kSamplingErrors = 3;

/// Whether a run that grows would have been called growing had it been this short: from its start, and from moments
/// all through its growth, since a wave or a pause can hide a leak for a while.
bool wouldShowWithin(const Side& side, Time length) {
    constexpr int kStretchesTried = 4;
    const Report& report = *side.report;
    // Two recordings of one length differ a little in when their work ends.
    if (length >= report.workEnd * 9 / 10)
        return true;
    const auto showsFrom = [&](Time from) {
        const Trends trends = trendsOf(sliceOf(*side.run, {from, from + length}), report.sensitivity);
        return trends.growing() || !trends.pileUps.empty();
    };
    const Time latest = report.workEnd - length;
    const Time earliest = std::min(report.verdict.evidence.trend.stretch.from, latest);
    bool shows = length > Time::zero() && showsFrom({});
    for (int i = 0; i < kStretchesTried && shows; ++i)
        shows = showsFrom(latest - (latest - earliest) * i / kStretchesTried);
    return shows;
}

/// From the end of the work backwards.
std::vector<double> lastLevelsOf(const Series& series, const Report& report, int count) {
    const Time end = std::min(report.workEnd, series.end());
    std::vector<double> levels;
    for (int moment = 0; moment < count; ++moment)
        if (const auto level = series.valueAt(end - end * moment / 200))
            levels.push_back(double(*level));
    return levels;
}

/// Freed memory stays resident, and would hide what is kept in its place.
bool hasWholeHeap(const Side& side) {
    return side.run->has(Metric::Heap) && !*side.run->sinceAttach() && !isTree(*side.run);
}

/// Where memory still comes and goes at the end, the moment is luck, so that counts as noise.
Kept keptIn(const Side& a, const Side& b, Series (*seriesOf)(const Side&)) {
    Kept kept{.noise = kResidentNoise};
    for (std::size_t i = 0; const Side* side : {&a, &b}) {
        std::vector<double> levels = lastLevelsOf(seriesOf(*side), *side->report, 2 * kLastMoments);
        const bool onlyRose = std::ranges::is_sorted(levels, std::greater());
        const double swing = onlyRose ? 0 : quantile(levels, 0.8) - quantile(levels, 0.2);
        levels.resize(std::min<std::size_t>(levels.size(), kLastMoments));
        kept.bytes.at(i++) = Bytes(median(levels));
        kept.noise += Bytes(swing);
    }
    return kept;
}

/// None unless the verdict rests on a live heap, or on an owner within one.
std::optional<Bytes> liveHeapAtEndOf(const Side& side) {
    const Verdict& verdict = side.report->verdict;
    if (verdict.judgedOn == Witness::LiveHeap)
        return verdict.trend.level;
    const ProcessId process = verdict.evidence.process();
    if (verdict.judgedOn != Witness::Owner || !hasReachableHeap(*side.run, process))
        return {};
    const Series& heap = collectedHeapOf(*side.run, process);
    return heap.valueAt(partRead(heap, {{}, side.report->workEnd}).to);
}

Kept pagesKeptBy(const Side& a, const Side& b) {
    return keptIn(a, b, [](const Side& side) { return heldOf(*side.run, side.report->metric); });
}

/// Whether `side` has grown only as the other did, or would have at its pace. `kept` is that of `side` and then of
/// `other`.
bool keptNoMore(const Side& side, const Side& other, const Kept& kept) {
    const Verdict& verdict = side.report->verdict;
    const auto isWithinNoise = [](const Kept& each) { return -each.change() < each.noise; };
    if (!isSameJob(side, other) || !isWithinNoise(kept))
        return false;
    // A rise that is lost in the noise of what is kept may still be new, unless it was seen in that very measure.
    const bool isNew = -kept.change() >= verdict.rise() / 2;
    switch (verdict.judgedOn) {
    case Witness::Allocated:
        return kept.ofLiveHeap;
    case Witness::Owner:
        return kept.ofLiveHeap && !isNew;
    case Witness::Held: // Pages that rise in one run and stand still in the other are no matter of pace.
        return !isNew && other.report->verdict.growth() && isWithinNoise(pagesKeptBy(side, other));
    default:
        return false;
    }
}

} // namespace

Standing standingOf(const Side& side, const Side& other, const std::optional<Kept>& kept) {
    const Verdict& verdict = side.report->verdict;
    const Verdict& others = other.report->verdict;
    Standing standing{.growing = verdict.growing(),
                      .rate = verdict.trend.rate,
                      .error = verdict.trend.rateError,
                      .fastest = verdict.fastestPossible().value_or(INFINITY),
                      .pilesUp = verdict.as<state::PilingUp>() != nullptr,
                      .isMoment = side.run->isOneMoment(),
                      .peaked = verdict.as<state::Peaked>() != nullptr,
                      .finished = !verdict.death && !side.run->processes.empty() && side.run->processes.front().ended &&
                                  !side.run->processes.front().signal &&
                                  side.run->processes.front().exitCode.value_or(0) == 0};
    // What grows in the other's live heap would have shown in this one's.
    if (verdict.leastDetectableInHeap && others.growth() &&
        (others.judgedOn == Witness::LiveHeap || others.judgedOn == Witness::Owner))
        standing.fastest = std::max(standing.rate + standing.error, *verdict.leastDetectableInHeap);
    if (standing.growing != true)
        return standing;
    // Dumps are too few to be cut to another length.
    standing.showsInOther =
        others.growing() != true && (side.run->dumps() > 0 ? others.fastestPossible().value_or(INFINITY) < standing.rate
                                                           : wouldShowWithin(side, other.report->workEnd));
    const auto countIn = [](const Verdict& each) { return each.pileUp ? each.pileUp->as<found::PileUp>()->what : ""; };
    if ((standing.pilesUp || others.as<state::PilingUp>()) && countIn(verdict) == countIn(others)) {
        standing.rate = verdict.pileUp->as<found::PileUp>()->rate;
        standing.error = 0;
        standing.pilesUp = true;
    }
    // A cause that is flat in the other run is no matter of pace. It is the costly test, so it comes last.
    standing.keptNoMore = kept && keptNoMore(side, other, *kept) && fateOfCause(side, other) != CauseFate::Flat;
    return standing;
}

std::optional<Bytes> keptSinceStartUp(const Side& side) {
    const Report& report = *side.report;
    const Verdict& verdict = report.verdict;
    if (verdict.evidence.isBlind() || (!report.total.judged && report.spans.empty()))
        return {};
    if (verdict.judgedOn == Witness::LiveHeap)
        return verdict.trend.moved;
    const Series series =
        hasWholeHeap(side) && !verdict.collected ? totalOf(*side.run, Metric::Heap) : heldOf(*side.run, report.metric);
    // A program that reports spans has said where its work begins.
    const Time start =
        report.spans.empty()
            ? report.total.steady.from
            : std::ranges::min(report.spans, {}, [](const SpanFigures& span) { return span.when.from; }).when.from;
    const auto first = series.valueAt(std::max(start, series.start()));
    const std::vector<double> levels = lastLevelsOf(series, report, kLastMoments);
    return first && !levels.empty() ? std::optional(Bytes(median(levels)) - *first) : std::nullopt;
}

std::optional<Kept> keptBy(const Side& a, const Side& b) {
    if (a.run->isOneMoment() || b.run->isOneMoment())
        return {};
    const auto both = [&](const auto& holds) { return holds(a) && holds(b); };
    if (both([](const Side& side) { return isToldBySpans(*side.run, *side.report); })) {
        const Bytes interval = std::max(a.run->info.stackInterval, b.run->info.stackInterval).value_or(0);
        Kept kept{{*keptByAll(a.report->spans), *keptByAll(b.report->spans)}, kResidentNoise, true};
        kept.noise += Bytes(kSamplingErrors * std::sqrt(double(interval) * double(kept.bytes[0] + kept.bytes[1])));
        return kept;
    }
    if (const auto inA = liveHeapAtEndOf(a), inB = liveHeapAtEndOf(b); inA && inB)
        return Kept{{*inA, *inB}, 2 * kResidentNoise, true};
    if (a.report->verdict.collected || b.report->verdict.collected || a.report->metric != b.report->metric)
        return {};
    if (both(hasWholeHeap)) {
        Kept kept = keptIn(a, b, [](const Side& side) { return totalOf(*side.run, Metric::Heap); });
        kept.ofLiveHeap = true;
        const double interval = double(std::max(a.run->info.stackInterval, b.run->info.stackInterval).value_or(0));
        kept.noise += Bytes(kSamplingErrors * std::sqrt(interval * double(kept.bytes[0] + kept.bytes[1])));
        return kept;
    }
    return pagesKeptBy(a, b);
}

} // namespace tidemark

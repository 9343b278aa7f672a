#include "model/analysis/compare/standing.h"

#include "model/analysis/compare/group_matching.h"
#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/explanation.h"
#include "model/core/activity.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

/// A cause that gains the first share of its old rate still rises, however unevenly. Under the second it is flat.
constexpr double kRisingShare = 0.1;
constexpr double kNegligibleShare = 0.01;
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

/// By the later half of the work, since what a start-up gains is no leak.
CauseFate fateOf(const Series& series, TimeRange measured, double oldRate) {
    const Time middle = measured.from + measured.length() / 2;
    const auto lowestIn = [&](TimeRange range) {
        const Extremes seen = series.extremes(range);
        return seen.known() && range.to >= series.start() ? double(seen.lowest) : 0;
    };
    const Time quarter = measured.length() / 4;
    const double gain = lowestIn({measured.to - quarter, measured.to}) - lowestIn({middle - quarter, middle});
    const double oldGain = oldRate * toSeconds(measured.to - middle);
    if (gain >= kRisingShare * oldGain)
        return 2 * gain < oldGain ? CauseFate::Slower : CauseFate::Rising;
    // A smaller gain is the cause's own noise only if its curve has come to rest.
    const TrendOptions options{.smallestRise = kNegligibleShare * oldGain, .fewestReadings = kFewestMomentsToJudge};
    if (gain <= options.smallestRise)
        return CauseFate::Flat;
    // What it holds besides is left out, or the gain would be too small a share to count.
    Readings readings = readingsOf(series, measured, {});
    for (const double base = lowestIn(measured); double& value : readings.value)
        value -= base;
    const Course course = trendOf(readings, options).course;
    return course == Course::Steady || course == Course::Grew ? CauseFate::Flat : CauseFate::Slower;
}

/// The end of the time in which a runtime's own stacks were read. 0 if they never were.
Time runtimeStacksUntil(const Run& run) {
    Time until{};
    for (const auto& [key, series] : run.seriesIn(Dimension::Runtime))
        for (const Point& point : key.group == runtime_heap::kSampled ? series.points() : std::span<const Point>())
            until = point.known() ? std::max(until, point.time) : until;
    return until;
}

/// The part of B's work in which it measured the cause of A's growth.
TimeRange timeMeasured(const Side& a, const Side& b, const Cause& cause) {
    const TimeRange work{b.report->total.steady.from, b.report->workEnd};
    // The kernel's groups are recorded only once they are large, by any recording that has the descriptors.
    if (cause.dimension == Dimension::Kernel ? !b.run->has(Dimension::Activity, activity::kDescriptors)
                                             : !hasDimension(*b.run, cause.dimension))
        return {};
    TimeRange measured = measuredRange(*b.run, cause.dimension, work);
    // Native stacks do not see into a collected heap.
    if (cause.isLine() && a.report->verdict.judgedOn == Witness::LiveHeap)
        measured.to = std::clamp(runtimeStacksUntil(*b.run), measured.from, measured.to);
    return measured;
}

CauseFate fateOfCount(const Side& a, const Side& b) {
    const found::PileUp& pileUp = *a.report->verdict.pileUp->as<found::PileUp>();
    std::vector<Series> counts;
    for (const auto& [key, series] : b.run->seriesIn(Dimension::Activity))
        if (key.group == pileUp.what)
            counts.push_back(series);
    return counts.empty() ? CauseFate::NotMeasured : fateOf(sumOf(counts), workOf(*b.report), pileUp.rate);
}

/// Where memory still comes and goes at the end, the moment is luck, so that counts as noise.
Kept keptIn(const Side& a, const Side& b, Series (*seriesOf)(const Side&)) {
    Kept kept{.noise = kResidentNoise};
    for (std::size_t i = 0; const Side* side : {&a, &b}) {
        const Series series = seriesOf(*side);
        const Time end = std::min(side->report->workEnd, series.end());
        std::vector<double> levels;
        for (int moment = 0; moment < 2 * kLastMoments; ++moment)
            if (const auto level = series.valueAt(end - end * moment / 200))
                levels.push_back(double(*level));
        const bool onlyRose = std::ranges::is_sorted(levels, std::greater());
        const double swing = onlyRose ? 0 : quantile(levels, 0.8) - quantile(levels, 0.2);
        levels.resize(std::min<std::size_t>(levels.size(), kLastMoments));
        kept.bytes.at(i++) = Bytes(median(levels));
        kept.noise += Bytes(swing);
    }
    return kept;
}

Kept pagesKeptBy(const Side& a, const Side& b) {
    return keptIn(a, b, [](const Side& side) { return heldOf(*side.run, side.report->metric); });
}

/// Whether `side` has grown only as the other did, or would have at its pace. `kept` is that of `side` and then of
/// `other`.
bool keptNoMore(const Side& side, const Side& other, const Kept& kept) {
    const Verdict& verdict = side.report->verdict;
    const auto isWithinNoise = [](const Kept& each) { return -each.change() < each.noise; };
    if (!isSameJob(side, other) || !isWithinNoise(kept) || fateOfCause(side, other) == CauseFate::Flat)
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
                      .pilesUp = verdict.as<state::PilingUp>() != nullptr};
    if (standing.growing != true)
        return standing;
    standing.showsInOther = others.growing() != true && wouldShowWithin(side, other.report->workEnd);
    const auto countIn = [](const Verdict& each) { return each.pileUp ? each.pileUp->as<found::PileUp>()->what : ""; };
    if ((standing.pilesUp || others.as<state::PilingUp>()) && countIn(verdict) == countIn(others)) {
        standing.rate = verdict.pileUp->as<found::PileUp>()->rate;
        standing.error = 0;
        standing.pilesUp = true;
    }
    standing.keptNoMore = kept && keptNoMore(side, other, *kept);
    return standing;
}

bool isSameJob(const Side& a, const Side& b) {
    const auto finished = [](const Run& run) {
        return run.info.source == "run" && run.info.slicedAt == Time::zero() && !run.processes.empty() &&
               run.processes.front().exitCode == 0;
    };
    return finished(*a.run) && finished(*b.run) && a.run->info.command == b.run->info.command;
}

CauseFate fateOfCause(const Side& a, const Side& b) {
    const Verdict& verdict = a.report->verdict;
    if (verdict.as<state::PilingUp>())
        return fateOfCount(a, b);
    if (!verdict.growth() || verdict.causes.empty() || verdict.causes.front().onlyMeanwhile)
        return CauseFate::NoCause;
    const Cause& cause = verdict.causes.front();
    // A job that takes longer gains as much more slowly.
    const double pace =
        isSameJob(a, b) ? std::min(1.0, toSeconds(a.report->workEnd) / toSeconds(b.report->workEnd)) : 1;
    // Only the heap showed the growth, and its owners may go by other names in the other run.
    if (verdict.judgedOn == Witness::Allocated)
        if (const CauseFate ofHeap =
                fateOf(totalOf(*b.run, Metric::Heap), b.report->total.calm(), pace * verdict.trend.rate);
            ofHeap != CauseFate::Flat)
            return ofHeap;
    const TimeRange measured = timeMeasured(a, b, cause);
    if (measured.length() <= (b.report->workEnd - b.report->total.steady.from) / 2) {
        // Whatever survives collections is in the live heap, so that measures the cause too.
        const Testimony& heap = b.report->verdict.evidence;
        if (verdict.judgedOn != Witness::LiveHeap || heap.witness != Witness::LiveHeap)
            return CauseFate::NotMeasured;
        return fateOf(heap.lives.back().curve.series, heap.lives.back().curve.range, cause.rate);
    }
    for (const GroupPair& pair : matchGroups(cause.dimension, a, b))
        if (printable(pair.a.name) == cause.name)
            return fateOf(pair.b.series, measured, pace * cause.rate);
    return CauseFate::NoCause; // It is a part of the memory that is no group.
}

std::optional<Kept> keptBy(const Side& a, const Side& b) {
    const auto both = [&](const auto& holds) { return holds(a) && holds(b); };
    const auto keptOf = [&](const auto& measure) { return std::array{measure(a), measure(b)}; };
    if (both([](const Side& side) { return side.report->verdict.judgedOn == Witness::LiveHeap; }))
        return Kept{keptOf([](const Side& side) { return side.report->verdict.trend.level; }), 2 * kResidentNoise,
                    true};
    if (a.report->verdict.collected || b.report->verdict.collected || a.report->metric != b.report->metric)
        return {};
    // Freed memory stays resident, and would hide what is kept in its place.
    if (both([](const Side& side) {
            return side.run->has(Metric::Heap) && !*side.run->sinceAttach() && !isTree(*side.run);
        })) {
        Kept kept = keptIn(a, b, [](const Side& side) { return totalOf(*side.run, Metric::Heap); });
        kept.ofLiveHeap = true;
        const double interval = double(std::max(a.run->info.stackInterval, b.run->info.stackInterval).value_or(0));
        kept.noise += Bytes(kSamplingErrors * std::sqrt(interval * double(kept.bytes[0] + kept.bytes[1])));
        return kept;
    }
    return pagesKeptBy(a, b);
}

} // namespace tidemark

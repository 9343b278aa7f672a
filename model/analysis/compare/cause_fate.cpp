#include "model/analysis/compare/cause_fate.h"

#include "model/analysis/compare/group_matching.h"
#include "model/analysis/diagnosis/explanation.h"
#include "model/core/activity.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

/// A cause that gains the first share of its old rate still rises, however unevenly. Under the second it is flat.
constexpr double kRisingShare = 0.1;
constexpr double kNegligibleShare = 0.01;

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
    // A smaller gain counts if it has cleared the cause's own ups and downs, and has not come to rest.
    const TrendOptions options{.smallestRise = kNegligibleShare * oldGain, .fewestReadings = kFewestMomentsToJudge};
    const Extremes earlier = series.extremes(TimeRange{middle - quarter, middle});
    if (gain <= options.smallestRise || (earlier.known() && gain <= double(earlier.highest - earlier.lowest)))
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
    for (const auto& [key, series] : run.seriesIn(Dimension::Runtime)) {
        if (key.group != runtime_heap::kSampled)
            continue;
        for (const Point& point : series.points())
            if (point.known())
                until = std::max(until, point.time);
    }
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

} // namespace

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
    // Whatever survives collections is in the live heap, so that measures the cause too, and with no sampling error.
    const Testimony& heap = b.report->verdict.evidence;
    const CauseFate ofLiveHeap = verdict.judgedOn == Witness::LiveHeap && heap.witness == Witness::LiveHeap
                                     ? fateOf(heap.lives.back().curve.series, heap.lives.back().curve.range, cause.rate)
                                     : CauseFate::NotMeasured;
    const TimeRange measured = timeMeasured(a, b, cause);
    if (ofLiveHeap == CauseFate::Flat || measured.length() <= (b.report->workEnd - b.report->total.steady.from) / 2)
        return ofLiveHeap;
    for (const GroupPair& pair : matchGroups(cause.dimension, a, b))
        if (printable(pair.a.name) == cause.name)
            return fateOf(pair.b.series, measured, pace * cause.rate);
    return CauseFate::NoCause; // It is a part of the memory that is no group.
}

} // namespace tidemark

#include "model/analysis/roles/collected_heap.h"

#include "model/core/runtime_heap.h"

namespace tidemark {
namespace {

constexpr std::size_t kFewestCollections = 4;
/// What survives a collection varies by this much with the work that was under way.
constexpr double kSmallestLiveRise = 2 * kMiB;
/// A runtime's compiler and its tables for the heap take this much more as they go, and this share of the heap.
constexpr Bytes kRuntimeOwn = 4 * kMiB;
constexpr double kTablesShare = 0.03;
/// Collections speak for the time since the last one only until that is this many times the longest pause so far.
constexpr double kLongestSilence = 3;

const Series& figure(const Run& run, const char* name, ProcessId process) {
    return run.seriesOf(Dimension::Runtime, name, process);
}

Readings collectionsWithin(const Series& live, TimeRange range) {
    Readings readings;
    double longestPause = 0;
    for (const Point& point : live.points()) {
        if (!range.contains(point.time) || !point.known())
            continue;
        if (readings.size() > 0)
            longestPause = std::max(longestPause, toSeconds(point.time) - readings.time.back());
        readings.add(toSeconds(point.time), double(point.value), false);
    }
    const double allowed = std::max(kLongestSilence * longestPause, toSeconds(range.length()) / 10);
    return readings.size() > 0 && toSeconds(range.to) - readings.time.back() <= allowed ? readings : Readings();
}

/// Whether the latest collection found that most of what the heap had gained during the work was no garbage.
bool keptItsGain(const Series& live, const Series& used, TimeRange work) {
    std::vector<Point> collections;
    std::ranges::copy_if(live.points(), std::back_inserter(collections),
                         [&](const Point& point) { return point.known() && point.time <= work.to; });
    if (collections.size() < 2 || collections.back().time < work.from + work.length() / 3)
        return false;
    const auto [before, last] = std::pair(collections.end()[-2], collections.back());
    const auto atBefore = used.valueAt(before.time);
    const auto atWork = used.valueAt(std::max(before.time, work.from));
    if (!atBefore || !atWork)
        return false;
    const Bytes highest = used.extremes(TimeRange{std::max(before.time, work.from), last.time}).highest;
    const Bytes freed = (highest - *atBefore) - (last.value - before.value);
    return highest - *atWork > kRuntimeOwn && freed < (highest - *atWork) / 4;
}

} // namespace

bool hasCollectedHeap(const Run& run, ProcessId process) {
    return !figure(run, runtime_heap::kUsed, process).empty() ||
           (!figure(run, runtime_heap::kOutside, process).empty() &&
            figure(run, runtime_heap::kResident, process).empty());
}

Witness judgeCollectedHeap(const Run& run, ProcessId process, const Series& series, ShapeOptions options,
                           Shape& shape) {
    const TimeRange work{options.range.from, shape.steady.to};
    const Readings collections = collectionsWithin(figure(run, runtime_heap::kLive, process), work);
    Trend live = trendOf(
        collections,
        {.fromStart = options.fromStart, .smallestRise = kSmallestLiveRise, .fewestReadings = kFewestCollections});
    // What a later collection gave back was garbage, however it had piled up.
    if (const Growth* growth = live.ongoingGrowth();
        growth && growth->acrossNotches && live.moved < growth->rise() / 2) {
        live.course = Course::Undecided;
        live.growths.clear();
        live.recordFor = work.length();
    }

    const Series held = options.witness;
    const Bytes resident = figure(run, runtime_heap::kResident, process).valueAt(work.to).value_or(0);
    options.error = kRuntimeOwn + Bytes(kTablesShare * double(resident));
    Trend outside;
    for (const char* name : {runtime_heap::kOutside, runtime_heap::kBuffers}) {
        options.witness = figure(run, name, process);
        // It is read seldom where that is costly, and then each reading counts.
        if (outside.course != Course::Growing)
            outside =
                options.witness.points().size() > 2 * kFewestReadingsToJudge
                    ? shapeOf(series, options).trend
                    : trendOf(collectionsWithin(options.witness, work), {.fromStart = options.fromStart,
                                                                         .smallestRise = 4.0 * double(options.error),
                                                                         .fewestReadings = 2 * kFewestCollections});
    }

    shape.plateaus.clear();

    if (outside.course == Course::Growing && !(live.ongoingGrowth() && live.rate > outside.rate / 2)) {
        shape.trend = outside;
        return Witness::OutsideHeap;
    }
    if (live.course != Course::TooShort) {
        shape.trend = live;
        return Witness::LiveHeap;
    }
    const Series& used =
        figure(run, runtime_heap::kUsed, process).empty() ? held : figure(run, runtime_heap::kUsed, process);
    // One collection can show that a heap makes next to no garbage, and then its use speaks for what is live.
    options.witness = used;
    if (keptItsGain(figure(run, runtime_heap::kLive, process), used, work)) {
        if (Trend trend = shapeOf(series, options).trend; trend.course == Course::Growing) {
            shape.trend = std::move(trend);
            return Witness::LiveHeap;
        }
    }

    // Otherwise, with so few, only a heap that gains nothing at all is known not to leak.
    const TimeRange later{work.from + work.length() / 3, work.to};
    const Extremes seen = used.extremes(later);
    const Bytes moved = seen.known() ? seen.highest - seen.lowest : 0;
    const bool quiet = seen.known() && moved <= kRuntimeOwn;
    const auto seenSoFar = std::int64_t(collections.size());
    shape.trend = {.course = quiet ? Course::Steady : Course::Undecided,
                   .stretch = later,
                   .rateError = double(moved) / toSeconds(later.length()),
                   .leastDetectable = std::max(kSmallestLiveRise, double(moved)) / toSeconds(later.length()),
                   .level = shape.finalLevel,
                   .moved = moved,
                   .recordFor = work.length() * (std::int64_t(kFewestCollections) + 1 - seenSoFar) /
                                std::max<std::int64_t>(2, seenSoFar)};
    return Witness::Held;
}

} // namespace tidemark

#include "model/analysis/curve/shape.h"

#include "model/analysis/curve/events.h"

#include <cmath>

namespace tidemark {
namespace {

/// Any program touches a few more pages as it goes. A rise counts from this share of its size, within these bounds.
constexpr double kSmallestRiseShare = 0.05;
constexpr double kSmallestRiseAtLeast = 64 * kKiB;
constexpr double kSmallestRiseAtMost = 256 * kKiB;
/// A rest is a plateau from this share of the series. A warm-up of this share is as much a filling cache as a start.
constexpr double kShortestPlateau = 0.04;
constexpr double kLongWarmUp = 0.15;
/// A rise that begins within this share of a process's end is the work of its exit.
constexpr double kLongestExit = 0.08;

/// Drops the falls with which the series ends. In a live run, that also holds a fall back until it has lasted.
void trimShutdown(Readings& readings, std::vector<Edge>& edges, bool ended) {
    const double whole = readings.time.back() - readings.time.front();
    // A process lingers for up to a second between freeing its memory and exiting.
    const double linger = std::max(0.005 * whole, ended ? std::min(1.0, 0.05 * whole) : 0);
    std::size_t kept = edges.size();
    for (std::size_t i = edges.size(); i-- > 0;) {
        const Edge& edge = edges[i];
        if (edge.to + 3 < readings.size() && readings.time.back() - readings.time[edge.to] > linger)
            break;
        if (edge.falls() && readings.value.back() < edge.before - edge.size() / 2) {
            readings.truncate(edge.from + 1);
            kept = i;
        }
    }
    edges.resize(kept);
    // A lone change in the very last reading of a quiet process is the work of its exit.
    const std::size_t count = readings.size();
    const std::vector<double>& value = readings.value;
    if (ended && count > 4 && value[count - 1] != value[count - 2] && value[count - 2] == value[count - 4] &&
        (edges.empty() || edges.back().to + 1 < count || edges.back().size() < 0.02 * edges.back().before)) {
        readings.truncate(count - 1);
        std::erase_if(edges, [&](const Edge& edge) { return edge.to + 1 == count; });
    }
}

/// A thinned series is judged on its floor, where a spike that is shorter than a bucket leaves no trace.
void addSpikesOfCeiling(const Series& series, const ShapeOptions& options, Shape& shape) {
    const double strictness = strictnessOf(options.sensitivity);
    const Readings ceiling = readingsOf(series, options.range, options.spacing, Keep::Ceiling);
    Shape top;
    classifyEdges(ceiling, findEdges(ceiling, strictness), options.fromStart, strictness, top);
    const std::vector<Jump> known = shape.spikes;
    for (const Jump& spike : top.spikes)
        if (std::ranges::none_of(known, [&](const Jump& each) { return each.when.overlaps(spike.when); }))
            shape.spikes.push_back(spike);
    std::ranges::sort(shape.spikes, {}, [](const Jump& spike) { return spike.when.from; });
}

JudgedSeries curveOf(const Series& series, TimeRange work, Bytes level, const ShapeOptions& options) {
    const double strictness = strictnessOf(options.sensitivity);
    const double smallest = std::clamp(kSmallestRiseShare * double(level), kSmallestRiseAtLeast, kSmallestRiseAtMost);
    return {series,
            work,
            options.spacing,
            {.fromStart = options.fromStart,
             .strictness = strictness,
             .smallestRise = std::max(strictness * smallest, 2 * double(options.error)),
             .fewestReadings = options.fewestReadings * 3 / 4, // Some went to its start and its end.
             .wave = options.wave,
             .quick = options.effort == Effort::Quick,
             .cpuTime = options.cpuTime,
             .mayBeTrimmed = options.mayBeTrimmed}};
}

/// The witness lies below the series by what it leaves out.
void raiseOnto(const Series& series, const Series& witness, Trend& trend) {
    const auto gapAt = [&](Time time) {
        const auto whole = series.valueAt(time);
        const auto part = witness.valueAt(time);
        return whole && part ? *whole - *part : 0;
    };
    for (Growth& growth : trend.growths)
        growth.startLevel += gapAt(growth.when.from + growth.when.length() / 2);
    trend.level += gapAt(trend.stretch.to);
    if (trend.limit)
        *trend.limit += gapAt(trend.stretch.to);
}

std::vector<Plateau> plateausOf(const Series& series, Time start, const Shape& shape) {
    const Time whole = shape.steady.to - start;
    const Trend& trend = shape.trend;
    std::vector<Plateau> plateaus;
    const auto add = [&](TimeRange rest, Bytes rise) {
        const Bytes level = series.valueAt(std::min(rest.to, rest.from + whole / 100)).value_or(0);
        for (const Notch& notch : shape.notches)
            if (notch.when.from >= rest.from && notch.depth > rise / 2 && !notch.recovered)
                rest.to = std::min(rest.to, notch.when.from);
        const bool holds = series.valueAt(rest.from + rest.length() * 9 / 10) > level - rise / 3;
        const bool creeps = rest.to == shape.steady.to && trend.rate > trend.resolution;
        if (rest.length() >= whole * kShortestPlateau && (holds || !shape.notches.empty()))
            plateaus.push_back({rest, level, creeps ? std::optional(trend.rate) : std::nullopt});
    };
    if (trend.growths.empty() && !shape.sawtooth && shape.steady.from - start > whole * kLongWarmUp &&
        std::abs(shape.finalLevel - shape.baseline) < shape.baseline / 10)
        add(shape.steady, shape.baseline);
    for (auto growth = trend.growths.begin(); growth != trend.growths.end(); ++growth)
        if (!growth->ongoing)
            add({growth->when.to, growth + 1 == trend.growths.end() ? shape.steady.to : growth[1].when.from},
                growth->rise());
    return plateaus;
}

} // namespace

double strictnessOf(Sensitivity sensitivity) {
    return sensitivity == Sensitivity::Low ? 2 : sensitivity == Sensitivity::High ? 0.7 : 1;
}

Shape shapeOf(const Series& series, const ShapeOptions& options) {
    Readings readings = readingsOf(series, options.range, options.spacing);
    Shape shape{.readings = readings.size()};
    if (readings.size() == 0)
        return shape;
    const double strictness = strictnessOf(options.sensitivity);
    std::vector<Edge> edges = findEdges(readings, strictness);
    trimShutdown(readings, edges, options.ended);
    std::erase_if(edges, [&](const Edge& edge) { return edge.size() <= 2 * double(options.error); });
    const Time started = readings.timeAt(classifyEdges(readings, edges, options.fromStart, strictness, shape));
    if (widthAt(options.spacing.tiers, readings.timeAt(0)) > Time::zero())
        addSpikesOfCeiling(series, options, shape);
    shape.steady = {started, std::clamp(options.workEnd, started, readings.timeAt(readings.size() - 1))};

    if (options.effort != Effort::EventsOnly && readings.size() >= options.fewestReadings) {
        const Series& witness = options.witness.empty() ? series : options.witness;
        shape.curve = curveOf(witness, shape.steady, Bytes(readings.value.back()), options);
        shape.trend = trendOf(shape.curve);
        if (options.ended && shape.trend.course == Course::Undecided &&
            shape.trend.stretch.length() < shape.steady.length() * kLongestExit) {
            shape.curve.range.to = shape.steady.to = shape.trend.stretch.from;
            shape.trend = trendOf(shape.curve);
        }
        raiseOnto(series, witness, shape.trend);
        shape.judged = shape.trend.course != Course::TooShort;
        shape.steady.from = shape.trend.warmUpEnd.value_or(started);
    }
    shape.baseline = series.valueAt(shape.steady.from).value_or(Bytes(readings.value.front()));
    shape.finalLevel = series.valueAt(shape.steady.to).value_or(Bytes(readings.value.back()));
    if (shape.judged)
        shape.plateaus = plateausOf(series, readings.timeAt(0), shape);
    std::erase_if(shape.steps, [&](const Jump& step) { return step.when.to <= shape.steady.from && !shape.sawtooth; });
    return shape;
}

} // namespace tidemark

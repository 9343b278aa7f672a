#include "model/analysis/trend.h"

#include "model/analysis/phases.h"

#include <cmath>

namespace tidemark {
namespace {

constexpr std::size_t kMostBins = 256;
/// Growth below this share of the level, or below a few pages, is not worth an alarm however steady it is.
constexpr double kSmallestGrowth = 0.0005;
constexpr double kFewestBytesOfGrowth = 16 * 4096;
/// A stretch without teeth that is longer than this many periods is judged by itself.
constexpr double kToothless = 1.5;

/// Medians of equal numbers of consecutive points, leaving out those that were erased.
template <typename PointAt>
std::vector<Observation> binned(std::size_t first, std::size_t last, PointAt pointAt) {
    const std::size_t count = last > first ? last - first : 0;
    const std::size_t bins = std::min(count, kMostBins);
    std::vector<Observation> result;
    for (std::size_t bin = 0; bin < bins; ++bin) {
        std::vector<double> times;
        std::vector<double> values;
        const std::size_t stride = count / bins / 500 | 1;
        for (std::size_t i = first + bin * count / bins; i < first + (bin + 1) * count / bins; i += stride) {
            if (const Observation point = pointAt(i); !std::isnan(point.value)) {
                times.push_back(point.time);
                values.push_back(point.value);
            }
        }
        if (!values.empty())
            result.push_back({median(std::move(times)), median(std::move(values))});
    }
    return result;
}

/// For points too noisy to rise from each part to the next: one line that is far beyond chance, and holds in both
/// halves.
std::optional<Growth> riseInBothHalves(std::span<const Observation> points, const PhaseOptions& options) {
    const Line whole = robustLine(points);
    const TimeRange when{fromSeconds(points.front().time), fromSeconds(points.back().time)};
    if (whole.slope < 6 * options.strictness * whole.slopeError ||
        whole.slope * toSeconds(when.length()) < options.smallestRise)
        return {};
    for (const auto half : {points.first(points.size() / 2), points.subspan(points.size() / 2)})
        if (const Line line = robustLine(half); line.slope < std::max(2 * line.slopeError, 0.6 * whole.slope))
            return {};
    Growth growth{.when = when, .startLevel = boundedBytes(whole.at(points.front().time))};
    growth.rate = whole.slope;
    growth.rateError = 2.2 * whole.slopeError;
    growth.ongoing = true;
    return growth;
}

class TrendFinder {
public:
    TrendFinder(const Readings& readings, const Residue& residue, double strictness, Shape& shape)
        : m_readings(readings), m_residue(residue), m_shape(shape),
          m_options{.smallestRise =
                        strictness * std::max(kFewestBytesOfGrowth, kSmallestGrowth * double(shape.finalLevel)),
                    .stair = residue.stair,
                    .strictness = strictness} {}

    void readPlain(std::size_t first, std::size_t last, bool fromStart);
    void readTeeth(bool fromStart);
    void readFloor(bool fromStart);
    void findPlateaus();

private:
    std::size_t indexAt(double time) const {
        return std::min<std::size_t>(std::ranges::lower_bound(m_readings.time, time) - m_readings.time.begin(),
                                     m_readings.size() - 1);
    }
    Bytes levelAt(Time time) const { return Bytes(m_readings.value[indexAt(toSeconds(time))]); }
    void setWarmUpEnd(Time time) {
        m_shape.steady.from = std::max(m_shape.steady.from, std::min(time, m_shape.steady.to));
        m_shape.baseline = levelAt(m_shape.steady.from);
    }

    const Readings& m_readings;
    const Residue& m_residue;
    Shape& m_shape;
    PhaseOptions m_options;
};

void TrendFinder::readPlain(std::size_t first, std::size_t last, bool fromStart) {
    auto bins = binned(first, last, [&](std::size_t i) { return Observation{m_readings.time[i], m_residue.value[i]}; });
    if (bins.size() < kFewestReadingsToJudge / 2)
        return;
    PhaseOptions options = m_options;
    options.fromStart = fromStart;
    // A daily wave hides a leak as a sawtooth does, and is averaged out. What is left of it must not pass for growth.
    if (const std::size_t period = periodOf(bins)) {
        m_shape.cycle = fromSeconds((bins.back().time - bins.front().time) * double(period) / double(bins.size() - 1));
        const auto [lowest, highest] = std::ranges::minmax(std::span(bins).last(period), {}, &Observation::value);
        options.stair = std::max(options.stair, (highest.value - lowest.value) / 12);
        bins = movingMeans(bins, period);
    }
    const Phases phases = findPhases(bins, options);
    if (phases.warmUpEnd)
        setWarmUpEnd(fromSeconds(*phases.warmUpEnd));
    const bool reachesEnd = last == m_readings.size();
    for (Growth growth : phases.growths) {
        // The line is drawn from the real level, which includes the edges that were closed up before it.
        const std::size_t start = indexAt(toSeconds(growth.when.from));
        const double closed = m_readings.value[start] - m_residue.value[start];
        growth.startLevel = std::isnan(closed) ? Bytes(m_readings.value[start]) : growth.startLevel + Bytes(closed);
        growth.ongoing &= reachesEnd;
        if (growth.ongoing)
            growth.when.to = m_shape.steady.to;
        m_shape.growths.push_back(growth);
    }
    m_shape.judged |= reachesEnd;
}

/// Under a sawtooth only the troughs tell what is kept: the climbs are garbage waiting to be collected.
void TrendFinder::readTeeth(bool fromStart) {
    const std::vector<Edge>& teeth = m_residue.teeth;
    double longestPeriod = 0;
    std::vector<double> climbs;
    for (std::size_t i = 1; i < teeth.size(); ++i) {
        longestPeriod = std::max(longestPeriod, m_readings.time[teeth[i].to] - m_readings.time[teeth[i - 1].to]);
        climbs.push_back(teeth[i].size() / double(teeth[i].to - teeth[i - 1].to));
    }
    const double firstFall = m_readings.time[teeth.front().from];
    if (firstFall - m_readings.time[m_residue.warmUpEnd] > 2 * kToothless * longestPeriod)
        readPlain(m_residue.warmUpEnd, indexAt(firstFall - longestPeriod), fromStart);
    else if (fromStart)
        setWarmUpEnd(m_readings.timeAt(teeth.front().to));

    const auto troughs = binned(0, teeth.size(), [&](std::size_t i) {
        const double closed = m_readings.value[teeth[i].to] - m_residue.value[teeth[i].to];
        return Observation{m_readings.time[teeth[i].to], teeth[i].after - closed};
    });
    PhaseOptions options = m_options;
    options.sparse = true;
    options.stair = 0;
    options.fromStart = fromStart;
    // Where readings fall within a tooth drifts slowly, which moves the troughs by up to one reading's climb.
    options.smallestRise = std::max(options.smallestRise, 3 * median(climbs));
    const bool reachesEnd = m_readings.time.back() - m_readings.time[teeth.back().to] <= kToothless * longestPeriod;
    for (Growth growth : findPhases(troughs, options).growths) {
        growth.throughTroughs = true;
        growth.ongoing &= reachesEnd;
        if (growth.ongoing)
            growth.when.to = m_shape.steady.to;
        const std::size_t start = indexAt(toSeconds(growth.when.from));
        if (!std::isnan(m_residue.value[start]))
            growth.startLevel += Bytes(m_readings.value[start] - m_residue.value[start]);
        m_shape.growths.push_back(growth);
    }
    m_shape.judged = teeth.size() >= 3;
    if (!reachesEnd)
        readPlain(teeth.back().to, m_readings.size(), false);
}

/// Requests that come and go can move a series far more than a leak does. What is kept shows in its lowest readings.
void TrendFinder::readFloor(bool fromStart) {
    constexpr std::size_t kFewestBlocks = 12;
    const std::size_t first = indexAt(toSeconds(m_shape.steady.from));
    const std::size_t count = m_readings.size() - first;
    const std::size_t blocks = std::min<std::size_t>(count / 12, 32);
    if (blocks < kFewestBlocks)
        return;
    std::vector<Observation> floor;
    std::vector<double> leaps;
    for (std::size_t block = fromStart; block < blocks; ++block) { // In such noise, a quick start was not recognised.
        const std::size_t from = first + block * count / blocks;
        const auto values = std::span(m_readings.value).subspan(from, first + (block + 1) * count / blocks - from);
        const auto [lowest, highest] = std::ranges::minmax_element(values);
        floor.push_back({m_readings.time[from + (lowest - values.begin())], *lowest});
        leaps.push_back(*highest - *lowest);
    }
    const PhaseOptions options{m_options.smallestRise, 0, m_options.strictness, fromStart, true};
    std::vector<Growth> growths = findPhases(floor, options).growths;
    if (const auto line = growths.empty() ? riseInBothHalves(floor, options) : std::nullopt;
        line && median(leaps) > double(line->rise()) / 2)
        growths.push_back(*line);
    // Anything calmer, or briefer, has been judged from all of its readings.
    if (growths.empty() || !growths.back().ongoing || median(leaps) < double(growths.back().rise()) / 4 ||
        growths.back().when.length() < m_shape.steady.length() / 2)
        return;
    // The tail of a filling cache is lost in the noise too, but its floor bends.
    const Line early = robustLine(std::span(floor).first(floor.size() / 2));
    if (const Line late = robustLine(std::span(floor).last(floor.size() / 2));
        early.slope - late.slope > std::max(early.slope / 2, 2 * std::hypot(early.slopeError, late.slopeError)))
        return;
    Growth growth = growths.back();
    growth.throughTroughs = true;
    growth.when.to = m_shape.steady.to;
    std::erase_if(m_shape.growths, [&](const Growth& other) { return other.when.to > growth.when.from; });
    m_shape.growths.push_back(growth);
    m_shape.judged = true;
}

void TrendFinder::findPlateaus() {
    // After real growth, a rise under a twentieth of it is the creep of a full cache, until it outlasts that
    // growth three times over.
    std::vector<Growth>& growths = m_shape.growths;
    std::optional<double> creep;
    if (growths.size() >= 2) {
        const Growth& main = growths[growths.size() - 2];
        if (growths.back().rise() < main.rise() / 20 && growths.back().rate < main.rate / 20 &&
            growths.back().when.length() < 3 * main.when.length()) {
            creep = growths.back().rate;
            growths.pop_back();
        }
    }
    const Time whole = m_readings.timeAt(m_readings.size() - 1) - m_readings.timeAt(0);
    const auto addPlateau = [&](Time from, Time to, Bytes rise) {
        const Bytes level = levelAt(std::min(to, from + whole / 100));
        for (const Notch& notch : m_shape.notches)
            if (notch.when.from >= from && notch.depth > rise / 2 && !notch.recovered)
                to = std::min(to, notch.when.from);
        const bool holds = levelAt(from + (to - from) * 9 / 10) > level - rise / 3 || !m_shape.notches.empty();
        if (to - from >= whole / 25 && holds)
            m_shape.plateaus.push_back({{from, to}, level, to == m_shape.steady.to ? creep : std::nullopt});
    };
    // A long warm-up is as much a filling cache as a start.
    if (growths.empty() && m_residue.teeth.empty() && m_shape.steady.from - m_readings.timeAt(0) > whole * 3 / 20 &&
        std::abs(m_shape.finalLevel - m_shape.baseline) < m_shape.baseline / 10)
        addPlateau(m_shape.steady.from, m_shape.steady.to, m_shape.baseline);
    for (std::size_t i = 0; i < growths.size(); ++i)
        if (!growths[i].ongoing)
            addPlateau(growths[i].when.to, i + 1 < growths.size() ? growths[i + 1].when.from : m_shape.steady.to,
                       growths[i].rise());
}

} // namespace

void findTrends(const Readings& readings, const Residue& residue, bool fromStart, double strictness, Shape& shape) {
    shape.steady.from = readings.timeAt(residue.warmUpEnd);
    shape.baseline = Bytes(readings.value[residue.warmUpEnd]);
    if (readings.size() < kFewestReadingsToJudge)
        return;
    TrendFinder finder(readings, residue, strictness, shape);
    if (residue.teeth.empty())
        finder.readPlain(residue.warmUpEnd, readings.size(), fromStart);
    else
        finder.readTeeth(fromStart);
    const bool settled = !shape.growths.empty() && (shape.growths.back().ongoing || shape.growths.back().slowing);
    // Teeth that are shorter than the floor's blocks may be requests, whose troughs are only now and then the floor.
    const bool longTeeth = shape.sawtooth && shape.sawtooth->period > shape.steady.length() / 32;
    if (!settled && !longTeeth && !shape.cycle)
        finder.readFloor(fromStart);
    finder.findPlateaus();
}

} // namespace tidemark

#include "model/analysis/phases.h"

#include "model/analysis/events.h"

#include <cmath>

namespace tidemark {
namespace {

/// Warm-up is over within this share of the series, and is at least this much steeper than what follows.
constexpr double kLongestWarmUp = 1.0 / 3;
constexpr double kWarmUpSteepness = 3;
/// Stretches whose rates are within this factor are one growth.
constexpr double kSameRate = 4;
/// Growth that paused for less than this share of its own length is still going on.
constexpr double kShortPause = 0.08;
/// However short the series, so few readings do not show that growth has ended.
constexpr std::size_t kShortestRest = 3;

struct Segment {
    std::size_t first = 0;
    std::size_t last = 0; ///< One past the end.
    Line line;
    bool rising = false;
};

class PhaseFinder {
public:
    PhaseFinder(std::span<const Observation> points, const PhaseOptions& options)
        : m_points(points), m_options(options) {}

    Phases run();

private:
    std::span<const Observation> slice(std::size_t first, std::size_t last) const {
        return m_points.subspan(first, last - first);
    }
    double length(std::size_t first, std::size_t last) const { return m_points[last - 1].time - m_points[first].time; }
    double bend(std::size_t first, std::size_t lag) const;
    Segment fitted(std::size_t first, std::size_t last) const;
    std::vector<Segment> segmentsFrom(std::size_t first) const;
    std::size_t warmUpEnd() const;
    bool slows(std::size_t first, std::size_t last) const;
    bool outrunsWandering(std::size_t first, std::size_t last, double rise) const;
    std::optional<Growth> growthOver(std::span<const Segment> segments) const;
    std::vector<Growth> growthsIn(const std::vector<Segment>& segments) const;

    std::span<const Observation> m_points;
    const PhaseOptions& m_options;
    std::size_t m_steadyStart = 0;
};

/// How far points stray from the line between their neighbours `lag` away. A slope or a few kinks do not count.
double PhaseFinder::bend(std::size_t first, std::size_t lag) const {
    std::vector<double> strays;
    for (std::size_t i = first + lag; i + lag < m_points.size(); ++i) {
        const Observation& left = m_points[i - lag];
        const Observation& right = m_points[i + lag];
        strays.push_back(m_points[i].value -
                         std::lerp(left.value, right.value, (m_points[i].time - left.time) / (right.time - left.time)));
    }
    return robustSpread(std::move(strays)).deviation / std::sqrt(1.5);
}

Segment PhaseFinder::fitted(std::size_t first, std::size_t last) const {
    const Line line = robustLine(slice(first, last));
    return {first, last, line,
            line.slope > 3 * line.slopeError && line.slope * length(first, last) > m_options.smallestRise / 4};
}

std::vector<Segment> PhaseFinder::segmentsFrom(std::size_t first) const {
    const std::size_t count = m_points.size() - first;
    const auto [lowest, highest] = std::ranges::minmax(slice(first, m_points.size()), {}, &Observation::value);
    // Without the share of the range, a series with no noise would be split at every slight bend.
    const double noise = std::max({bend(first, 1), bend(first, count / 32 + 1), 0.004 * (highest.value - lowest.value),
                                   0.4 * m_options.stair, 1.0});
    const auto starts = segmentStarts(slice(first, m_points.size()), noise, m_options.sparse ? 2 : 3);
    std::vector<Segment> segments;
    segments.reserve(starts.size());
    for (std::size_t i = 0; i < starts.size(); ++i)
        segments.push_back(fitted(first + starts[i], i + 1 < starts.size() ? first + starts[i + 1] : m_points.size()));
    return segments;
}

/// The index at which the steep start ends, or 0. A steep start hides a gentler sequel, so it looks repeatedly.
std::size_t PhaseFinder::warmUpEnd() const {
    const std::size_t count = m_points.size();
    std::size_t end = 0;
    for (bool advanced = m_options.fromStart; std::exchange(advanced, false);) {
        for (const Segment& segment : segmentsFrom(end)) {
            if (double(segment.last) > kLongestWarmUp * double(count) ||
                double(segment.first - end) > kWarmUpPause * double(count))
                break;
            const double rise = m_points[segment.last].value - m_points[segment.first].value;
            const double later = std::max(0.0, robustLine(slice(segment.last, count)).slope);
            if (rise > m_options.smallestRise && rise > 4 * bend(segment.last, 1) &&
                rise > kWarmUpSteepness * later * length(segment.first, segment.last + 1)) {
                end = segment.last;
                advanced = true;
            }
        }
    }
    // Warm-up fades out. While its tail is still steeper than the second half, it would inflate the rate.
    const Line settled = robustLine(slice(count / 2, count));
    for (const std::size_t step = count / 32;
         end > 0 && step >= 4 && double(end + step) < kLongestWarmUp * double(count); end += step) {
        const Line tail = robustLine(slice(end, end + 3 * step));
        if (tail.slope < std::max(0.0, 1.15 * settled.slope) + 2 * tail.slopeError ||
            tail.slope * length(end, end + 3 * step) < m_options.smallestRise)
            break;
    }
    return end;
}

/// Whether the rate falls from third to third, as it does towards a limit.
bool PhaseFinder::slows(std::size_t first, std::size_t last) const {
    const std::size_t third = (last - first) / 3;
    if (third < 2)
        return false;
    const Line early = robustLine(slice(first, first + third));
    const Line middle = robustLine(slice(first + third, last - third));
    const Line late = robustLine(slice(last - third, last));
    const bool certain = early.slope - late.slope > 2.5 * std::hypot(early.slopeError, late.slopeError);
    const bool stalls = late.slope < 0.3 * early.slope && late.slope < 3 * late.slopeError;
    return certain && (stalls || (late.slope < 0.7 * middle.slope && middle.slope < 0.8 * early.slope));
}

/// A series that wanders has steady-looking stretches by chance. Growth must go further than a random walk with
/// the same bends would.
bool PhaseFinder::outrunsWandering(std::size_t first, std::size_t last, double rise) const {
    const std::size_t lag = (m_points.size() - m_steadyStart) / 24;
    if (lag < 4 || m_options.stair > 0)
        return true;
    const double near = bend(m_steadyStart, 1);
    const double far = bend(m_steadyStart, lag);
    const double stepVariance = 3 * std::max(0.0, far * far - near * near) / double(lag - 1);
    return far < 1.4 * near || rise > m_options.strictness * 4.5 * std::sqrt(stepVariance * double(last - first));
}

std::optional<Growth> PhaseFinder::growthOver(std::span<const Segment> segments) const {
    const std::size_t first = segments.front().first;
    const std::size_t last = segments.back().last;
    const std::size_t fewest = m_options.sparse ? 3 : std::max<std::size_t>(8, m_points.size() / 25);
    if (last - first < fewest)
        return {};
    // The rate is that within the segments, so a large jump between two of them is not mistaken for growth.
    double weights = 0;
    Growth growth{.when = {fromSeconds(m_points[first].time), fromSeconds(m_points[last - 1].time)},
                  .startLevel = boundedBytes(segments.front().line.at(m_points[first].time))};
    for (const Segment& segment : segments) {
        weights += length(segment.first, segment.last);
        growth.rate += segment.line.slope * length(segment.first, segment.last);
    }
    const double within = growth.rate;
    for (std::size_t i = 1; i < segments.size(); ++i) {
        const double before = m_points[segments[i - 1].last - 1].time;
        const double after = m_points[segments[i].first].time;
        const double jump = segments[i].line.at(after) - segments[i - 1].line.at(before);
        if (std::abs(jump) < 0.2 * within) {
            growth.rate += jump;
            weights += after - before;
        }
    }
    growth.rate /= weights;
    double variance = 0;
    for (const Segment& segment : segments)
        variance += std::pow(length(segment.first, segment.last) / weights, 2) *
                    (std::pow(segment.line.slopeError, 2) + std::pow(segment.line.slope - growth.rate, 2));
    growth.rateError = (2 + 8 / double(last - first)) * std::sqrt(variance); // Close to Student's t at 95%.

    const double rise = growth.rate * length(first, last);
    const bool steady =
        risesSteadily(slice(first, last), m_options.strictness) ||
        (segments.size() > 1 &&
         std::ranges::all_of(segments,
                             [&](const Segment& segment) {
                                 return segment.last - segment.first < fewest ||
                                        risesSteadily(slice(segment.first, segment.last), m_options.strictness);
                             }) &&
         growth.rate > growth.rateError && last - first >= 3 * fewest);
    if (rise < m_options.smallestRise || rise < 3 * m_options.stair || !steady || !outrunsWandering(first, last, rise))
        return {};
    growth.slowing = slows(first, last);
    growth.ongoing = m_points.back().time - m_points[last - 1].time <= kShortPause * length(first, last) ||
                     (!m_options.sparse && m_points.size() - last <= kShortestRest);
    return growth;
}

std::vector<Growth> PhaseFinder::growthsIn(const std::vector<Segment>& segments) const {
    std::vector<Growth> growths;
    for (std::size_t i = 0, end = 1; i < segments.size(); i = end++) {
        if (!segments[i].rising)
            continue;
        for (std::size_t next = end; next < segments.size(); ++next) {
            const double ratio = segments[next].line.slope / segments[end - 1].line.slope;
            if (segments[next].rising && ratio < kSameRate && ratio > 1 / kSameRate)
                end = next + 1;
            else if (length(segments[end].first, segments[next].last) >
                     kShortPause * length(segments[i].first, segments[end - 1].last))
                break;
        }
        if (const auto growth = growthOver(std::span(segments).subspan(i, end - i)))
            growths.push_back(*growth);
    }
    // Growth in bursts has flat segments all along, and shows only over the whole.
    const auto bursts = std::ranges::count_if(segments, &Segment::rising);
    if (segments.size() > 1 && (growths.empty() || (bursts >= 4 && (growths.size() >= 3 || !growths.back().ongoing)))) {
        const Segment whole = fitted(m_steadyStart, m_points.size());
        const double latest = m_points.back().value - m_points[whole.last - (whole.last - whole.first) / 4 - 1].value;
        const auto growth = growthOver({&whole, 1});
        if (growth && latest > growth->rise() / 10.0)
            return {*growth};
    }
    return growths;
}

Phases PhaseFinder::run() {
    Phases phases;
    if (m_points.size() < 3)
        return phases;
    m_steadyStart = warmUpEnd();
    if (m_steadyStart > 0)
        phases.warmUpEnd = m_points[m_steadyStart].time;
    phases.growths = growthsIn(segmentsFrom(m_steadyStart));
    if (phases.growths.empty())
        return phases;
    // The tail of a curve that bends towards a limit looks straight, so the bend is also sought further back.
    Growth& last = phases.growths.back();
    const std::size_t start =
        std::ranges::lower_bound(m_points, toSeconds(last.when.from) - 1e-6, {}, &Observation::time) - m_points.begin();
    const std::size_t earlier = start - std::min(start, (m_points.size() - start) / 2);
    const Line before = earlier + 2 < start ? robustLine(slice(earlier, start)) : Line();
    last.slowing |= last.ongoing && before.slope < 8 * last.rate && slows(earlier, m_points.size());
    last.ongoing &= !last.slowing;
    return phases;
}

} // namespace

Phases findPhases(std::span<const Observation> points, const PhaseOptions& options) {
    return PhaseFinder(points, options).run();
}

} // namespace tidemark

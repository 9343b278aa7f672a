#include "model/analysis/curve/judged_series.h"

#include <algorithm>

namespace tidemark {
namespace {

/// Readings speak for the time since the last one until that is this many times the longest pause so far.
constexpr int kLongestSilence = 3;
/// Slopes are tried in steps of this factor, up to some ten thousand times the guess.
constexpr double kRung = 1.3;
constexpr int kMostRungs = 36;
/// Older lives add little to what the newest show, and each try fits every life again.
constexpr std::size_t kMostLivesTried = 8;

std::span<const Point> pointsWithin(const Series& series, TimeRange range) {
    const auto points = series.points().first(series.countUntil(range.to));
    return points.subspan(std::min(points.size(), series.countUntil(range.from - 1us)));
}

} // namespace

TimeRange partRead(const Series& series, TimeRange range) {
    const auto points = pointsWithin(series, range);
    return points.empty() ? TimeRange{range.to, range.to} : TimeRange{points.front().time, points.back().time};
}

bool hasFallenSilent(const Series& series, TimeRange range) {
    const auto points = pointsWithin(series, range);
    Time longestPause = range.length() / (10 * kLongestSilence);
    for (std::size_t i = 1; i < points.size(); ++i)
        longestPause = std::max(longestPause, points[i].time - points[i - 1].time);
    return points.empty() || range.to - points.back().time > kLongestSilence * longestPause;
}

Trend trendOf(const JudgedSeries& curve, double addedRate) {
    Readings readings = readingsOf(curve.series, curve.range, curve.spacing);
    for (std::size_t i = 0; i < readings.size() && addedRate != 0; ++i)
        readings.value[i] += addedRate * (readings.time[i] - readings.time.front());
    return trendOf(readings, curve.options);
}

std::optional<double> leastDetectableIn(std::span<const JudgedSeries> lives, double guess) {
    const auto shows = [&](double rate) {
        std::vector<Trend> trends;
        for (const JudgedSeries& life : lives.last(std::min(lives.size(), kMostLivesTried)))
            trends.push_back(trendOf(life, rate));
        return trendAcross(trends).ongoingGrowth() != nullptr;
    };
    // Near the threshold the answer can go either way, so the slope is the middle one of three that all show.
    int inARow = 0;
    double rate = guess;
    for (int rung = 0; rung < kMostRungs && !lives.empty() && guess > 0; ++rung) {
        inARow = shows(rate) ? inARow + 1 : 0;
        if (inARow == 3)
            return rate / kRung;
        rate *= kRung;
    }
    return {};
}

} // namespace tidemark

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

/// A floor takes only so many readings anyway. With fewer it is no surer, so a slope that shows in these shows in all.
Readings fewerOf(const Readings& readings) {
    constexpr std::size_t kEnough = 50'000;
    Readings fewer;
    for (std::size_t i = 0; i < readings.size(); i += readings.size() / kEnough | 1)
        fewer.add(readings.time[i], readings.value[i], readings.afterGap[i]);
    return fewer;
}

Readings withSlope(Readings readings, double rate) {
    for (std::size_t i = 0; i < readings.size(); ++i)
        readings.value[i] += rate * (readings.time[i] - readings.time.front());
    return readings;
}

} // namespace

std::span<const Point> pointsWithin(const Series& series, TimeRange range) {
    const auto points = series.points().first(series.countUntil(range.to));
    return points.subspan(std::min(points.size(), series.countUntil(range.from - 1us)));
}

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

Trend trendOf(const JudgedSeries& curve) {
    return trendOf(readingsOf(curve.series, curve.range, curve.spacing), curve.options);
}

std::optional<double> leastDetectableIn(std::span<const JudgedSeries> lives, double guess) {
    lives = lives.last(std::min(lives.size(), kMostLivesTried));
    std::vector<Readings> readings;
    for (const JudgedSeries& life : lives)
        readings.push_back(fewerOf(readingsOf(life.series, life.range, life.spacing)));
    const auto shows = [&](double rate) {
        std::vector<Trend> trends;
        trends.reserve(lives.size());
        for (std::size_t i = 0; i < lives.size(); ++i)
            trends.push_back(trendOf(withSlope(readings[i], rate), lives[i].options));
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

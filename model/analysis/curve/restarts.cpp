#include "model/analysis/curve/restarts.h"

#include "model/analysis/curve/statistics.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

/// A cold program has at most this share of what it has when warm, and of what it had before the restart.
constexpr double kColdShare = 0.79;
/// Its warm-up is this many times steeper than what follows, and this many times the noise.
constexpr double kWarmUpSteepness = 3;
constexpr double kAboveNoise = 6;
/// Warm-up takes at most this share of a life. A curve that is often as low is only idle between jobs.
constexpr double kLongestColdStart = 0.25;
constexpr double kMostTimeCold = 0.06;
/// Among falls to the same level, this share must show a warm-up for all of them to be restarts.
constexpr double kLeastAgreement = 0.34;

struct Fall {
    std::size_t from = 0;
    std::size_t to = 0;
    bool warmsUp = false;
};

std::vector<Fall> deepFalls(const Readings& readings) {
    constexpr std::size_t kSlowestRestart = 3; // A scrape can catch the old process as it exits.
    const std::vector<double>& value = readings.value;
    std::vector<Fall> falls;
    for (std::size_t i = 1; i < value.size(); ++i) {
        if (value[i] >= kColdShare * value[i - 1])
            continue;
        Fall fall{i - 1, i};
        while (fall.to + 1 < value.size() && fall.to - fall.from < kSlowestRestart &&
               value[fall.to + 1] < kColdShare * value[fall.to])
            ++fall.to;
        falls.push_back(fall);
        i = fall.to;
    }
    return falls;
}

/// Whether the first `length` readings from `first` are a warm-up, judged against the line of as many after them.
bool isWarmUp(const Readings& readings, std::size_t first, std::size_t length, std::size_t later) {
    constexpr std::size_t kEnough = 24;
    std::vector<Observation> points;
    for (std::size_t i = first + length; i < first + length + later; i += later / kEnough + 1)
        points.push_back({readings.time[i] - readings.time[first], readings.value[i]});
    const Line line = robustLine(points);
    std::vector<double> strays;
    strays.reserve(points.size());
    for (const Observation& point : points)
        strays.push_back(point.value - line.at(point.time));
    const double cold = readings.value[first];
    const double warm = std::min(line.intercept, line.at(points.front().time));
    const double gain = warm - cold;
    if (cold > kColdShare * warm || gain < kAboveNoise * robustSpread(strays).deviation ||
        gain < (kWarmUpSteepness - 1) * std::abs(line.slope) * points.front().time)
        return false;
    // A dip is refilled in one jump, and a job starts only after a pause.
    std::size_t stillCold = 0;
    std::size_t onTheWay = 0;
    for (const double value : std::span(readings.value).subspan(first + 1, length)) {
        stillCold += value < cold + 0.1 * gain;
        onTheWay += value >= cold + 0.1 * gain && value < cold + 0.93 * gain;
    }
    return onTheWay > 2 * stillCold;
}

bool warmsUp(const Readings& readings, std::size_t first, std::size_t end) {
    constexpr std::size_t kFewestLater = 6;
    for (std::size_t length = 2; double(length) <= kLongestColdStart * double(end - first) + 2;
         length += (length + 1) / 2)
        if (const std::size_t later = std::max(kFewestLater, 2 * length);
            first + length + later <= end && isWarmUp(readings, first, length, later))
            return true;
    return false;
}

} // namespace

std::vector<TimeRange> findRestarts(const Readings& readings) {
    std::vector<Fall> falls = deepFalls(readings);
    double warmest = 0;
    std::size_t interrupted = 0;
    for (std::size_t i = 0; i < falls.size(); ++i) {
        Fall& fall = falls[i];
        fall.warmsUp = warmsUp(readings, fall.to, i + 1 < falls.size() ? falls[i + 1].from + 1 : readings.size());
        interrupted += readings.afterGap[fall.to];
    }
    // A warm-up can be over between two readings. Then the scrapes that failed each time are the evidence.
    for (Fall& fall : falls) {
        fall.warmsUp |= readings.afterGap[fall.to] && interrupted > 1 && 2 * interrupted > falls.size();
        warmest = std::max(warmest, fall.warmsUp ? readings.value[fall.to] : 0);
    }
    // The others that fall as low are restarts too, cut short by the next one or by the end of the curve.
    constexpr double kColdSpread = 1.15;
    std::erase_if(falls, [&](const Fall& fall) { return readings.value[fall.to] > kColdSpread * warmest; });
    std::vector<double> colds;
    colds.reserve(falls.size());
    for (const Fall& fall : falls)
        colds.push_back(readings.value[fall.to]);
    const double cold = median(colds);
    const auto timeCold =
        double(std::ranges::count_if(readings.value, [&](double value) { return value < 1.05 * cold; }));
    if (double(std::ranges::count(falls, true, &Fall::warmsUp)) < kLeastAgreement * double(falls.size()) ||
        (interrupted < 2 && timeCold > kMostTimeCold * double(readings.size()) + double(falls.size())))
        return {};
    std::vector<TimeRange> restarts;
    restarts.reserve(falls.size());
    for (const Fall& fall : falls)
        restarts.push_back({readings.timeAt(fall.from), readings.timeAt(fall.to)});
    return restarts;
}

} // namespace tidemark

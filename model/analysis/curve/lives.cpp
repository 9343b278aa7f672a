// One trend for a program that has been restarted.
#include "model/analysis/curve/statistics.h"
#include "model/analysis/curve/trend.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

/// A life that is shorter than this share of its elders' may not have shown its ways yet.
constexpr double kGrownUp = 0.5;
/// Rates that are each within their noise are growth together if their mean is this many times its error.
constexpr double kPooledErrors = 2.5;
constexpr double kPooledShare = 0.03;

double lengthOf(const Trend& life) {
    return toSeconds(life.stretch.length());
}

struct Pool {
    double rate = 0;
    double error = 0;
};

/// Weighted by time, so that it is what was gained between the restarts. Lives that differ widen the error.
Pool pooled(const std::vector<const Trend*>& lives) {
    double whole = 0;
    Pool pool;
    for (const Trend* life : lives)
        whole += lengthOf(*life);
    for (const Trend* life : lives)
        pool.rate += life->rate * lengthOf(*life) / whole;
    for (const Trend* life : lives)
        pool.error += std::pow(lengthOf(*life) / whole, 2) *
                      std::max(std::pow(life->rateError, 2), 4 * std::pow(life->rate - pool.rate, 2));
    pool.error = std::hypot(std::sqrt(pool.error), kErrorOfTheForm * pool.rate);
    return pool;
}

} // namespace

Trend trendAcross(std::span<const Trend> lives) {
    std::vector<const Trend*> judged;
    for (const Trend& life : lives)
        if (life.course != Course::TooShort)
            judged.push_back(&life);
    if (judged.size() < 2)
        return judged.empty() ? lives.back() : *judged.front();
    std::vector<double> lengths;
    for (const Trend* life : std::span(judged).first(judged.size() - 1))
        lengths.push_back(lengthOf(*life));
    const double usual = median(lengths);
    const Trend& newest = *judged.back();
    std::erase_if(judged, [&](const Trend* life) { return lengthOf(*life) < kGrownUp * usual; });

    // The lives since its ways last changed: one rules out the leak of another if it is sure to grow far less.
    const auto rulesOut = [](const Trend& calm, const Trend& leaking) {
        return leaking.ongoingGrowth() && !calm.ongoingGrowth() && calm.decided() &&
               calm.rate + calm.rateError < leaking.rate / 2;
    };
    auto first = judged.end() - 1;
    while (first != judged.begin() && !rulesOut(*judged.back(), *first[-1]) && !rulesOut(*first[-1], *judged.back()))
        --first;
    judged.erase(judged.begin(), first);

    Trend trend = *judged.back();
    if (judged.size() == 1)
        return trend;
    const Pool pool = pooled(judged);
    double growingTime = 0;
    double wholeTime = 0;
    for (const Trend* life : judged) {
        wholeTime += lengthOf(*life);
        growingTime += life->ongoingGrowth() ? lengthOf(*life) : 0;
    }
    const bool together = pool.rate > kPooledErrors * pool.error &&
                          pool.rate * usual > kPooledShare * double(trend.level) &&
                          std::ranges::none_of(judged, [](const Trend* life) { return life->limit.has_value(); });
    trend.rate = pool.rate;
    trend.rateError = pool.error;
    trend.growths.clear();
    if (growingTime <= wholeTime / 2 && !together) {
        const auto calm = std::ranges::find_if(judged.rbegin(), judged.rend(), [](const Trend* life) {
            return life->decided() && !life->ongoingGrowth();
        });
        trend.course = calm == judged.rend() ? Course::Undecided : Course::Steady;
        trend.recordFor = fromSeconds(2 * usual);
        trend.limit.reset();
        return trend;
    }
    const Growth* latest = judged.back()->ongoingGrowth();
    Growth growth = latest ? *latest : Growth{.ongoing = true};
    growth.when = {judged.front()->stretch.from, newest.stretch.to};
    growth.finalRate = growth.rate = pool.rate;
    growth.rateError = pool.error;
    trend.growths = {growth};
    trend.course = trend.limit ? Course::Filling : Course::Growing;
    trend.stretch = growth.when;
    return trend;
}

} // namespace tidemark

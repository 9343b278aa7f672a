#include "model/analysis/witnesses/testimony.h"

#include <algorithm>

namespace tidemark {

Account accountOf(ProcessId process, Witness witness, JudgedSeries curve) {
    Trend trend = trendOf(curve);
    return {process, std::move(curve), std::move(trend), witness};
}

Testimony testimonyOf(std::vector<Account> lives, std::string group) {
    Testimony testimony{.group = std::move(group), .lives = std::move(lives)};
    std::vector<Trend> trends;
    for (const Account& life : testimony.lives) {
        if (trends.empty() || life.trend.course != Course::TooShort) {
            testimony.witness = life.witness;
            // A young life is blind at first, and its elders speak meanwhile.
            if (trends.empty() || life.trend.decided() || !trends.back().decided())
                testimony.sight = life.sight;
        }
        trends.push_back(life.trend);
    }
    if (!trends.empty())
        testimony.trend = trendAcross(trends);
    return testimony;
}

std::optional<double> leastDetectableBy(const Testimony& testimony) {
    std::vector<JudgedSeries> curves;
    for (const Account& life : testimony.lives)
        if (life.trend.course != Course::TooShort && !life.curve.series.empty())
            curves.push_back(life.curve);
    const Trend& trend = testimony.trend;
    return testimony.isBlind() ? std::nullopt
                               : leastDetectableIn(curves, trend.resolution + std::max(0.0, -trend.rate));
}

} // namespace tidemark

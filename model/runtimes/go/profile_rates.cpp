#include "model/runtimes/go/profile_rates.h"

#include <algorithm>
#include <cmath>

namespace tidemark::go {

void ProfileRates::begin(std::int64_t rate) {
    const std::int64_t before = m_rate == 0 ? rate : m_rate;
    m_changed |= rate != before;
    m_rateSinceLastReading = std::min(rate, before);
    m_rate = rate;
}

double ProfileRates::blocksOf(Address bucket, double blockSize, double taken, double live) {
    History& history = m_buckets[bucket];
    history.byRate[m_rateSinceLastReading] += std::max(0.0, taken - history.taken);
    history.taken = std::max(history.taken, taken);
    double blocks = 0;
    for (const auto& [rate, samples] : history.byRate) { // The densest first, whose samples stand for the least.
        const double counted = std::clamp(live, 0.0, samples);
        blocks += rate <= 1 ? counted : counted / -std::expm1(-blockSize / double(rate));
        live -= counted;
    }
    return blocks;
}

} // namespace tidemark::go

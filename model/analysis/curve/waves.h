// Finds a smooth cycle, such as a day's traffic, so that it can be taken out of a curve.
#pragma once

#include "model/analysis/curve/readings.h"

#include <complex>

namespace tidemark {

struct Wave {
    double period = 0; ///< Seconds.
    std::array<std::complex<double>, 4> harmonics{};

    double at(double time) const;
    double height() const { return 2 * std::abs(harmonics[0]); }
};

/// The largest wave that repeats at least twice and stands far above the noise, if there is one. It is sought in the
/// curve's changes, so a trend, a step or a restart does not disturb it.
std::optional<Wave> findWave(const Readings& readings);

Readings withoutWave(Readings readings, const Wave& wave);

} // namespace tidemark

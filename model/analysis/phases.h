// Cuts a few hundred trend points into straight stretches, and says which of them are sustained growth.
#pragma once

#include "model/analysis/shape.h"
#include "model/analysis/statistics.h"

namespace tidemark {

struct PhaseOptions {
    double smallestRise = 0;
    double stair = 0; ///< Jumps of this size are part of the trend, and must not split it.
    double strictness = 1;
    bool fromStart = false;
    bool sparse = false; ///< The points are troughs, of which there may be very few.
};

struct Phases {
    std::optional<double> warmUpEnd;
    std::vector<Growth> growths;
};

Phases findPhases(std::span<const Observation> points, const PhaseOptions& options);

} // namespace tidemark

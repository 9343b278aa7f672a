// Reads a series' edges as notches, spikes and steps, and takes them out so that the trend shows.
#pragma once

#include "model/analysis/edges.h"
#include "model/analysis/shape.h"

namespace tidemark {

/// What is left for the trend once the events are accounted for.
struct Residue {
    /// The readings' values with one-off edges closed up. NaN inside a dip or a spike.
    std::vector<double> value;
    std::vector<Edge> teeth; ///< Falls that keep giving back what was gained since the one before.
    double stair = 0;        ///< The usual size of edges that recur, and so belong to the trend.
    std::size_t warmUpEnd = 0;
};

/// Fills in the notches, spikes, steps and sawtooth of `shape`.
Residue classifyEdges(const Readings& readings, const std::vector<Edge>& edges, bool fromStart, double strictness,
                      Shape& shape);

/// While a program starts, pauses up to this share of the series do not end its warm-up.
constexpr double kWarmUpPause = 0.03;

} // namespace tidemark

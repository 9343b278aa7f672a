// Finds the rises and falls that are abrupt against a series' own noise and slope.
#pragma once

#include "model/analysis/curve/readings.h"

namespace tidemark {

struct Edge {
    std::size_t from = 0; ///< The last reading at the old level.
    std::size_t to = 0;   ///< The first reading at the new level.
    double before = 0;
    double after = 0;
    double noise = 0; ///< The standard deviation of readings around it.

    double change() const { return after - before; }
    double size() const { return std::abs(change()); }
    bool falls() const { return after < before; }
};

/// In order of time, without overlaps. `strictness` scales every threshold.
std::vector<Edge> findEdges(const Readings& readings, double strictness);

} // namespace tidemark

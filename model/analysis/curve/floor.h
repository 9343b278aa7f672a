// Reduces a curve to its floor. Jobs, garbage and traffic only ever add to what a program keeps, so what it keeps
// shows in the lowest readings of each stretch of time.
#pragma once

#include "model/analysis/curve/readings.h"
#include "model/analysis/curve/statistics.h"

namespace tidemark {

using Points = std::vector<Observation>;

/// Fewer are no floor.
constexpr std::size_t kFewestPoints = 3;

/// The readings between these seconds, as at most a few hundred points. Each is the low end of those in an equal part
/// of the time, without a lone dip. So a burst of readings counts for no more than its length.
Points cellsOf(const Readings& readings, double from, double to);

/// The lowest cell of each of `count` equal blocks, less any block that stands out from both of its neighbours.
Points floorOf(const Points& cells, std::size_t count);

/// The cells that are the lowest within `reach` cells either side. Empty unless they are spread over the whole curve.
Points troughsOf(const Points& cells, std::size_t reach);

/// How far the cells usually lie above a floor.
double heightAbove(const Points& floor, const Points& cells);

} // namespace tidemark

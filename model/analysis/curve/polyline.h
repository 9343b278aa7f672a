// Reduces a series to what a row of pixels can show, without losing a single peak or notch.
#pragma once

#include "model/core/series.h"

namespace tidemark {

/// A polyline over `range` with at most five points for each column: a column's first, lowest, highest and last
/// value, and an unknown point where a gap begins. It starts and ends just outside the range where it can.
std::vector<Point> polylineOf(const Series& series, TimeRange range, int columns);

/// Holds each value until the next point, as a group does, wherever they are more than `shortest` apart.
std::vector<Point> inSteps(const std::vector<Point>& line, Time shortest);

} // namespace tidemark

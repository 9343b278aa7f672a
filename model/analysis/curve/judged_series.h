// A series with all that it takes to judge it, so that it can be judged again with a slope added.
#pragma once

#include "model/analysis/curve/trend.h"

namespace tidemark {

struct JudgedSeries {
    Series series;
    TimeRange range;
    Spacing spacing;
    TrendOptions options;
};

std::span<const Point> pointsWithin(const Series& series, TimeRange range);
/// For a series that is read only now and then: the part of `range` from its first reading in it to its last.
TimeRange partRead(const Series& series, TimeRange range);
/// Whether the last reading within `range` is too long ago, by the pauses before it, to speak for the end.
bool hasFallenSilent(const Series& series, TimeRange range);

Trend trendOf(const JudgedSeries& curve);

/// The slowest slope that gets these lives of a program called growing when it is added to them. It is found by adding
/// slopes, from `guess` up, and holds for somewhat less and more too. None if no slope would do.
std::optional<double> leastDetectableIn(std::span<const JudgedSeries> lives, double guess);

} // namespace tidemark

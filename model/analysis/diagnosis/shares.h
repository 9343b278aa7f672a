// How much of a growth each group of a run gained.
#pragma once

#include "model/analysis/curve/statistics.h"
#include "model/analysis/diagnosis/finding.h"

namespace tidemark {

using Rates = std::vector<std::pair<double, std::string>>; ///< Shares of the growth, largest first.

/// For a dimension of series: each group's gain over the lines that it was measured in, against what those lines
/// gained.
Rates sharesOf(const Run& run, std::span<const TrendLine> lines, Dimension dimension);

/// The slope of a floor, so that garbage and temporaries are not blamed. It must hold in the later half too: what was
/// taken once is no cause, nor is a buffer that only seems to grow after an attach, until its old blocks are replaced.
double keptSlope(const std::vector<Observation>& floor);

/// For how long a process was part of a line.
Time overlapOf(const Run& run, ProcessId id, const TrendLine& line);

} // namespace tidemark

// Finds restarts in a bare curve, which is all that a dashboard's export has.
#pragma once

#include "model/analysis/curve/readings.h"

namespace tidemark {

/// Each from the last reading of one life to the first of the next. A restart falls to a cold level, which the curve
/// leaves at once and far faster than it rises later. A collection falls too, but then climbs at its usual pace.
std::vector<TimeRange> findRestarts(const Readings& readings);

} // namespace tidemark

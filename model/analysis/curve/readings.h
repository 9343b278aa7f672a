// A series as the detectors need it: one value for each reading, including the repeats that the store leaves out.
#pragma once

#include "model/core/series.h"

namespace tidemark {

struct Readings {
    std::vector<double> time; ///< Seconds.
    std::vector<double> value;
    std::vector<bool> afterGap;

    std::size_t size() const { return time.size(); }
    Time timeAt(std::size_t index) const { return fromSeconds(time[index]); }
    void add(double when, double bytes, bool followsGap);
    void truncate(std::size_t count);
};

/// The readings within `range`. `interval` is the run's; a series that was read less often shows its own.
Readings readingsOf(const Series& series, TimeRange range, Time interval);

} // namespace tidemark

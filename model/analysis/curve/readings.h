// A series as the detectors need it: one value for each reading, including the repeats that the store leaves out.
#pragma once

#include "model/core/tiers.h"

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

/// The readings within `range`. `spacing` is the run's; a series that was read less often shows its own.
/// A range that begins in a thinned part gives the floor of all of it at that resolution, since what is judged must be
/// even, and a bucket's lowest and highest in turn would look like a sawtooth.
Readings readingsOf(const Series& series, TimeRange range, const Spacing& spacing, Keep ofThinned = Keep::Floor);

} // namespace tidemark

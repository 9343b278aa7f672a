// Finds the rises that a deep fall has ended, as a collection ends garbage's, and a compaction a log's.
#pragma once

#include "model/core/series.h"

namespace tidemark {

struct Tooth {
    Point start;
    Point top;
    Point trough;

    bool gaveBackMost() const { return top.value - trough.value > trough.value - start.value; }
    /// When the rise that follows will have gone on for far longer than this one did.
    Time outlastedAt() const { return trough.time + 2 * (top.time - start.time); }
};

/// Oldest first.
std::vector<Tooth> teethOf(std::span<const Point> points, double smallestFall);

/// The one that gave back most of its rise, and that will be outlasted last. None if all such are outlasted by `now`.
std::optional<Tooth> toothToOutlast(std::span<const Tooth> teeth, Time now);

} // namespace tidemark

// How a run that has met its size limit keeps its history: in tiers, each of one resolution, the oldest the coarsest.
#pragma once

#include "model/core/series.h"

namespace tidemark {

/// From the end of the tier before it, time is cut into buckets that begin at the multiples of `width`. Each width
/// divides every coarser one, so thinning what is thinned already loses nothing more than thinning it once.
struct Tier {
    Time until{};
    Time width{};

    bool operator==(const Tier&) const = default;
};

/// Oldest first. After the last, all readings are there.
using Tiers = std::vector<Tier>;

/// For a run of this length whose oldest part is to have buckets of `coarsest`, which is `interval` times a power of 2.
Tiers tiersFor(Time duration, Time interval, Time coarsest);

/// The least width of at least `length` that tiers of this interval can have. 0 if that would save nothing.
Time bucketWidthFor(Time length, Time interval);

/// With buckets of at least this width, to the very end. Unchanged if it is 0.
Tiers noFinerThan(Tiers tiers, Time width);

/// 0 where nothing is thinned.
Time widthAt(const Tiers& tiers, Time time);

enum class Keep {
    Extremes, ///< Also the first and the last of all the points.
    Floor,
    Ceiling,
};

/// The lowest point of each bucket, the highest, or both. Gaps stay, and so do the two ends of a stretch without
/// points, over which a value holds.
std::vector<Point> thinned(std::span<const Point> points, const Tiers& tiers, Keep keep);

/// How far apart a run's readings are.
struct Spacing {
    /// Most runs have only an interval.
    template <typename Rep, typename Period>
    Spacing(std::chrono::duration<Rep, Period> between, Tiers thinning = {})
        : interval(between), tiers(std::move(thinning)) {}
    Spacing() = default;

    Time interval{};
    Tiers tiers;
};

} // namespace tidemark

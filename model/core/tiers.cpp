#include "model/core/tiers.h"

#include <algorithm>

namespace tidemark {
namespace {

/// Each tier leaves this part of its time to the next, which is this many times as fine. So the next has half as many
/// buckets, and all of them together twice as many as the first.
constexpr int kPartLeft = 8;
constexpr int kFinerBy = 4;

} // namespace

Tiers tiersFor(Time duration, Time interval, Time coarsest) {
    Tiers tiers;
    Time left = duration / kPartLeft;
    // Two points are kept of each bucket, so a smaller one would save nothing.
    for (Time width = coarsest; width > 2 * interval; width /= kFinerBy, left /= kPartLeft)
        if (const Time until = (duration - left) / width * width; until > (tiers.empty() ? Time{} : tiers.back().until))
            tiers.push_back({until, width});
    return tiers;
}

Time bucketWidthFor(Time length, Time interval) {
    const Time least = std::max<Time>(interval, 1ms);
    Time width = least;
    while (width < length)
        width *= 2;
    return width > 2 * least ? width : Time{};
}

Tiers noFinerThan(Tiers tiers, Time width) {
    if (width == Time::zero())
        return tiers;
    std::erase_if(tiers, [&](const Tier& tier) { return tier.width <= width; });
    tiers.push_back({Time::max() / 2, width});
    return tiers;
}

Time widthAt(const Tiers& tiers, Time time) {
    const auto tier = std::ranges::upper_bound(tiers, time, {}, &Tier::until);
    return tier == tiers.end() ? Time{} : tier->width;
}

std::vector<Point> thinned(std::span<const Point> points, const Tiers& tiers, Keep keep) {
    const auto known = [](Point point) { return point.known() ? point.value : INT64_MAX; };
    std::vector<Point> kept;
    for (std::size_t first = 0, end = 0; first < points.size(); first = end) {
        const Time width = std::max(widthAt(tiers, points[first].time), Time(1));
        const Time start = points[first].time / width * width;
        for (end = first + 1; end < points.size() && points[end].time < start + width;)
            ++end;
        const auto bucket = points.subspan(first, end - first);
        const Point lowest = std::ranges::min(bucket, {}, known);
        const Point highest = std::ranges::max(bucket, {}, &Point::value);
        for (std::size_t i = first; i < end; ++i) {
            const Point point = points[i];
            const bool atEnd = i == 0 || i + 1 == points.size();
            const bool byGap = !point.known() || (i > 0 && !points[i - 1].known()) ||
                               (i + 1 < points.size() && !points[i + 1].known());
            const bool byPause = (i > 0 && points[i - 1].time < start - width) ||
                                 (i + 1 < points.size() && points[i + 1].time >= start + 2 * width);
            const bool extreme =
                (point == lowest && keep != Keep::Ceiling) || (point == highest && keep != Keep::Floor);
            if (extreme || byGap || byPause || (atEnd && keep == Keep::Extremes))
                kept.push_back(point);
        }
    }
    return kept;
}

} // namespace tidemark

#include "model/core/series.h"

#include <algorithm>
#include <queue>

namespace tidemark {
namespace {

/// How many points are at or before `time`, found in widening steps from a guess. In a long series, each step of a
/// plain search would miss the cache.
std::size_t countNear(std::span<const Point> all, Time time, std::size_t guess) {
    std::size_t first = guess;
    std::size_t last = guess;
    for (std::size_t step = 2; first > 0 && all[first - 1].time > time; step *= 4)
        first -= std::min(first, step);
    for (std::size_t step = 2; last < all.size() && all[last].time <= time; step *= 4)
        last = std::min(all.size(), last + step);
    return std::ranges::upper_bound(all.subspan(first, last - first), time, {}, &Point::time) - all.begin();
}

/// Where `time` would fall between two known counts if readings were evenly spaced.
std::size_t guessCount(TimeRange range, std::size_t first, std::size_t last, Time time) {
    const double share = range.from < range.to ? toSeconds(time - range.from) / toSeconds(range.length()) : 0;
    return first + std::size_t(std::clamp(share, 0.0, 1.0) * double(last - first));
}

} // namespace

void Series::append(Point point) {
    if (!empty() && point.time <= points().back().time)
        return;
    m_points.append(point);
    holdUntil(point.time);
    if (m_points.size() % kFanOut != 0)
        return;
    Extremes block;
    for (const Point& member : points().last(kFanOut))
        block.include(member.value);
    for (auto& level : m_levels) {
        level.append(block);
        if (level.size() % kFanOut != 0)
            break;
        for (const Extremes& member : level.items().last(kFanOut))
            block.include(member);
    }
}

std::size_t Series::countUntil(Time time) const {
    const auto all = points();
    if (constexpr std::size_t kLong = 4096; all.size() < kLong)
        return std::ranges::upper_bound(all, time, {}, &Point::time) - all.begin();
    return countNear(all, time, guessCount({all.front().time, all.back().time}, 0, all.size(), time));
}

std::vector<std::size_t> Series::countsUntil(std::span<const Time> times) const {
    constexpr std::size_t kBatch = 32;
    const auto all = points();
    std::vector<std::size_t> counts(times.size(), times.empty() ? 0 : countUntil(times.front()));
    for (std::size_t first = 0; first + 1 < times.size(); first += kBatch) {
        const std::size_t last = std::min(first + kBatch, times.size() - 1);
        counts[last] = countUntil(times[last]);
        // All the guesses of a batch are fetched together, so that their cache misses overlap.
        for (std::size_t i = first + 1; i < last; ++i) {
            counts[i] = guessCount({times[first], times[last]}, counts[first], counts[last], times[i]);
            __builtin_prefetch(all.data() + counts[i]);
        }
        for (std::size_t i = first + 1; i < last; ++i)
            counts[i] = countNear(all, times[i], counts[i]);
    }
    return counts;
}

std::vector<Bytes> Series::valuesAt(std::span<const Time> times) const {
    const std::vector<std::size_t> counts = countsUntil(times);
    std::vector<Bytes> values(times.size());
    for (std::size_t i = 0; i < times.size(); ++i)
        if (counts[i] > 0 && times[i] <= m_end && points()[counts[i] - 1].known())
            values[i] = points()[counts[i] - 1].value;
    return values;
}

std::optional<Bytes> Series::valueAt(Time time) const {
    const std::size_t count = countUntil(time);
    if (count == 0 || time > m_end || !points()[count - 1].known())
        return {};
    return points()[count - 1].value;
}

Extremes Series::extremes(std::size_t first, std::size_t last) const {
    Extremes found;
    const auto takeRaggedEnds = [&](const auto& valueOf, bool takeAll) {
        for (; first < last && (takeAll || first % kFanOut != 0); ++first)
            found.include(valueOf(first));
        while (first < last && last % kFanOut != 0)
            found.include(valueOf(--last));
        first /= kFanOut;
        last /= kFanOut;
    };
    takeRaggedEnds([all = points()](std::size_t i) { return all[i].value; }, false);
    for (const auto& level : m_levels)
        takeRaggedEnds([all = level.items()](std::size_t i) { return all[i]; }, &level == &m_levels.back());
    return found;
}

Extremes Series::extremes(TimeRange range) const {
    if (range.from > m_end)
        return {};
    return extremes(std::max<std::size_t>(countUntil(range.from), 1) - 1, countUntil(range.to));
}

std::optional<Point> Series::peak() const {
    const Extremes all = extremes(0, m_points.size());
    if (!all.known())
        return {};
    std::size_t first = 0;
    for (std::size_t last = m_points.size(); last - first > 1;) {
        const std::size_t middle = (first + last) / 2;
        (extremes(first, middle).highest == all.highest ? last : first) = middle;
    }
    return points()[first];
}

Series sumOf(std::span<const Series> parts) {
    if (parts.size() == 1)
        return parts.front();
    struct Cursor {
        std::size_t next = 0;
        Bytes value = 0;
    };
    using Due = std::pair<Time, std::size_t>;
    std::priority_queue<Due, std::vector<Due>, std::greater<>> due;
    std::vector<Cursor> cursors(parts.size());
    Series sum;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (!parts[i].empty()) {
            due.emplace(parts[i].start(), i);
            sum.holdUntil(parts[i].end());
        }
    }
    Bytes total = 0;
    int gaps = 0;
    const auto count = [&](Bytes value, int sign) {
        if (value == kUnknown)
            gaps += sign;
        else
            total += sign * value;
    };
    while (!due.empty() && due.top().first <= sum.end()) {
        const auto [time, index] = due.top();
        due.pop();
        Cursor& cursor = cursors[index];
        const auto points = parts[index].points();
        count(cursor.value, -1);
        cursor.value = cursor.next < points.size() ? points[cursor.next].value : 0;
        count(cursor.value, 1);
        if (++cursor.next <= points.size())
            due.emplace(cursor.next < points.size() ? points[cursor.next].time : parts[index].end() + 1us, index);
        if (due.empty() || due.top().first > time)
            sum.append({time, gaps > 0 ? kUnknown : total});
    }
    return sum;
}

Series without(const Series& whole, const Series& part) {
    if (part.highest() == 0)
        return whole;
    Series rest;
    const Series moments = sumOf(std::array{whole, part});
    for (const Point& moment : moments.points())
        if (moment.time >= whole.start() && moment.time <= whole.end())
            rest.append({moment.time, moment.known()
                                          ? std::max<Bytes>(0, moment.value - 2 * part.valueAt(moment.time).value_or(0))
                                          : kUnknown});
    rest.holdUntil(whole.end());
    return rest;
}

} // namespace tidemark

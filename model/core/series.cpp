#include "model/core/series.h"

#include <queue>

namespace tidemark {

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
    std::size_t first = 0;
    std::size_t last = all.size();
    // Readings are about evenly spaced, and in a long series each step of a plain search misses the cache.
    if (constexpr std::size_t kLong = 4096; all.size() > kLong && time > all.front().time && time < all.back().time) {
        const double share = toSeconds(time - all.front().time) / toSeconds(all.back().time - all.front().time);
        first = last = std::size_t(share * double(all.size() - 1));
        for (std::size_t step = 2; all[first].time > time; step *= 4)
            first -= std::min(first, step);
        for (std::size_t step = 2; all[last].time <= time; step *= 4)
            last = std::min(all.size() - 1, last + step);
    }
    return std::ranges::upper_bound(all.subspan(first, last - first), time, {}, &Point::time) - all.begin();
}

std::vector<std::size_t> Series::countsUntil(std::span<const Time> times) const {
    if (times.empty())
        return {};
    const auto all = points();
    std::vector<std::size_t> counts(times.size(), countUntil(times.front()));
    // All the searches take each step together and without a branch, so that their cache misses overlap.
    for (std::size_t left = countUntil(times.back()) - counts.front(); left > 0; left /= 2) {
        const std::size_t step = left - left / 2;
        for (std::size_t i = 0; i < times.size(); ++i)
            counts[i] += all[counts[i] + step - 1].time <= times[i] ? step : 0;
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

} // namespace tidemark

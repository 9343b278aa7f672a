// Bytes over time: the one shape in which every measurement is stored, analysed and drawn.
#pragma once

#include "model/core/append_log.h"
#include "model/core/units.h"

#include <array>
#include <limits>
#include <vector>

namespace tidemark {

/// The value of a point that opens a gap: nothing is known until the next point.
constexpr Bytes kUnknown = -1;

struct Point {
    Time time{};
    Bytes value = 0;

    bool known() const { return value != kUnknown; }
    bool operator==(const Point&) const = default;
};

struct Extremes {
    Bytes lowest = std::numeric_limits<Bytes>::max();
    Bytes highest = kUnknown;

    bool known() const { return highest != kUnknown; }
    void include(Bytes value) {
        if (value != kUnknown)
            include(Extremes{value, value});
    }
    void include(Extremes other) {
        lowest = std::min(lowest, other.lowest);
        highest = std::max(highest, other.highest);
    }
};

/// Points in strictly rising time. A value holds until the next point, and the last one until end().
/// Copying is cheap at any size.
class Series {
public:
    /// A point that is not later than the last one is ignored.
    void append(Point point);
    void reserve(std::size_t count) { m_points.reserve(count); }
    void holdUntil(Time time) { m_end = std::max(m_end, time); }

    std::span<const Point> points() const { return m_points.items(); }
    bool empty() const { return m_points.size() == 0; }
    Time start() const { return empty() ? Time{} : points().front().time; }
    Time end() const { return m_end; }

    /// The number of points at or before `time`.
    std::size_t countUntil(Time time) const;
    /// The same for many rising times, and much quicker than one by one.
    std::vector<std::size_t> countsUntil(std::span<const Time> times) const;
    std::optional<Bytes> valueAt(Time time) const;
    /// For many rising times, with 0 where there is no value.
    std::vector<Bytes> valuesAt(std::span<const Time> times) const;
    /// Over points [first, last), in logarithmic time.
    Extremes extremes(std::size_t first, std::size_t last) const;
    /// Over all values that hold at some moment of `range`.
    Extremes extremes(TimeRange range) const;
    /// The first point with the highest value.
    std::optional<Point> peak() const;
    /// Its value, or 0 if there is none.
    Bytes highest() const { return peak().value_or(Point{}).value; }

private:
    static constexpr std::size_t kFanOut = 32;

    AppendLog<Point> m_points;
    /// Level n holds the extremes of each full block of kFanOut^(n+1) points.
    std::array<AppendLog<Extremes>, 3> m_levels;
    Time m_end{};
};

/// Keeps only the first and the last of each run of equal readings, which leaves the curve as it was.
class ChangeFilter {
public:
    template <typename Keep>
    void add(Point reading, Keep&& keep) {
        if (m_last && m_last->value == reading.value) {
            m_withheld = true;
        } else {
            flush(keep);
            keep(reading);
        }
        m_last = reading;
    }

    template <typename Keep>
    void flush(Keep&& keep) {
        if (m_withheld)
            keep(*m_last);
        m_withheld = false;
    }

private:
    std::optional<Point> m_last;
    bool m_withheld = false;
};

/// The sum at every moment. A part counts from its start to its end, and a gap in a part is a gap in the sum.
Series sumOf(std::span<const Series> parts);
/// `whole` less `part`, which may be read less often. Never below 0.
Series without(const Series& whole, const Series& part);

} // namespace tidemark

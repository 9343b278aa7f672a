#include "model/analysis/curve/polyline.h"

namespace tidemark {

std::vector<Point> polylineOf(const Series& series, TimeRange range, int columns) {
    std::vector<Point> line;
    if (series.empty() || series.start() > range.to || series.end() < range.from)
        return line;
    const auto points = series.points();
    const Time width = std::max<Time>(1us, range.length() / columns);
    line.reserve(4 * std::size_t(columns) + 8);
    std::size_t first = series.countUntil(range.from);
    if (first > 0)
        line.push_back(points[first - 1]);
    std::vector<Time> columnEnds;
    for (Time start = range.from; start <= range.to; start += width)
        columnEnds.push_back(std::min(start + width - 1us, range.to));
    for (const std::size_t last : series.countsUntil(columnEnds)) {
        if (last == first)
            continue;
        const Extremes extremes = series.extremes(first, last);
        if (last - first <= 4 || !extremes.known()) {
            line.insert(line.end(), points.begin() + first, points.begin() + std::min(last, first + 4));
        } else {
            const Point& before = points[first];
            const Point& after = points[last - 1];
            const bool rising = after.value >= before.value;
            line.insert(line.end(), {before,
                                     {before.time, rising ? extremes.lowest : extremes.highest},
                                     {after.time, rising ? extremes.highest : extremes.lowest},
                                     after});
        }
        first = last;
    }
    if (first < points.size())
        line.push_back(points[first]);
    else if (series.end() > line.back().time)
        line.push_back({series.end(), line.back().value});
    return line;
}

std::vector<Point> inSteps(const std::vector<Point>& line, Time shortest) {
    std::vector<Point> steps;
    steps.reserve(line.size());
    for (const Point& point : line) {
        if (!steps.empty() && steps.back().known() && point.known() && point.time - steps.back().time > shortest)
            steps.push_back({point.time, steps.back().value});
        steps.push_back(point);
    }
    return steps;
}

} // namespace tidemark

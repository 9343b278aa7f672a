#include "model/analysis/thinning.h"

namespace tidemark {

std::vector<Point> thinned(const Series& series, TimeRange range, int columns) {
    std::vector<Point> line;
    if (series.empty() || series.start() > range.to || series.end() < range.from)
        return line;
    const auto points = series.points();
    const Time width = std::max<Time>(1us, range.length() / columns);
    std::size_t first = series.countUntil(range.from);
    if (first > 0)
        line.push_back(points[first - 1]);
    while (first < points.size() && points[first].time <= range.to) {
        const Time columnEnd = range.from + ((points[first].time - range.from) / width + 1) * width;
        const std::size_t last = std::max(first + 1, series.countUntil(std::min(columnEnd - 1us, range.to)));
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

} // namespace tidemark

#include "model/analysis/curve/floor.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

/// Every number of blocks that is tried divides this.
constexpr std::size_t kMostCells = 576;
/// A cell is the mean of the readings between these shares of its own, from the lowest up.
constexpr double kLowFrom = 0.1;
constexpr double kLowTo = 0.4;
/// A block is left out if it lies this many deviations beyond both of its neighbours.
constexpr double kOutlying = 5;
/// Troughs must come within this many of their usual distances of either end.
constexpr double kUnevenTroughs = 1.6;

void dropOutliers(Points& floor) {
    std::vector<double> changes;
    for (std::size_t i = 1; i < floor.size(); ++i)
        changes.push_back(floor[i].value - floor[i - 1].value);
    const Spread usual = robustSpread(changes);
    Points kept;
    for (std::size_t i = 0; i < floor.size(); ++i) {
        const double into = i > 0 ? changes[i - 1] - usual.centre : 0;
        const double outOf = i < changes.size() ? changes[i] - usual.centre : 0;
        const auto [smaller, larger] = std::minmax({std::abs(into), std::abs(outOf)});
        if (into * outOf >= 0 || smaller <= kOutlying * usual.deviation || smaller < larger / 4)
            kept.push_back(floor[i]);
    }
    // If there are many, they are the curve's usual behaviour.
    if (floor.size() - kept.size() <= floor.size() / 8)
        floor = std::move(kept);
}

double valueAt(const Points& points, double time) {
    const auto after = std::ranges::upper_bound(points, time, {}, &Observation::time);
    if (after == points.begin() || after == points.end())
        return after == points.begin() ? points.front().value : points.back().value;
    return std::lerp(after[-1].value, after->value, (time - after[-1].time) / (after->time - after[-1].time));
}

} // namespace

Points cellsOf(const Readings& readings, double from, double to) {
    constexpr std::size_t kEnoughInACell = 200;
    const auto begin = std::ranges::lower_bound(readings.time, from);
    const auto end = std::ranges::upper_bound(readings.time, to);
    Points cells;
    Points members;
    auto next = begin;
    for (std::size_t cell = 1; next < end; ++cell) {
        const std::size_t first = next - readings.time.begin();
        next = std::upper_bound(next, end, std::lerp(*begin, end[-1], double(cell) / kMostCells));
        const std::size_t count = next - readings.time.begin() - first;
        if (count == 0)
            continue;
        members.clear();
        for (std::size_t i = first; i < first + count; i += count / kEnoughInACell | 1)
            members.push_back({readings.time[i], readings.value[i]});
        std::ranges::stable_sort(members, {}, &Observation::value);
        const auto size = double(members.size());
        const auto low = std::span(members).first(std::size_t(kLowTo * size) + 1).subspan(std::size_t(kLowFrom * size));
        Observation mean;
        for (const Observation& member : low) {
            mean.time += member.time / double(low.size());
            mean.value += member.value / double(low.size());
        }
        cells.push_back(mean);
    }
    return cells;
}

Points floorOf(const Points& cells, std::size_t count) {
    Points floor;
    for (std::size_t block = 0; block < count; ++block) {
        const auto members =
            std::span(cells).first((block + 1) * cells.size() / count).subspan(block * cells.size() / count);
        // Of equal readings, the one in the middle stands for them all.
        const double lowest = std::ranges::min(members, {}, &Observation::value).value;
        std::vector<double> times;
        for (const Observation& member : members)
            if (member.value == lowest)
                times.push_back(member.time);
        floor.push_back({times[times.size() / 2], lowest});
    }
    dropOutliers(floor);
    return floor;
}

Points troughsOf(const Points& cells, std::size_t reach) {
    Points troughs;
    double longestPause = 0;
    for (std::size_t i = 1; i + 1 < cells.size(); ++i) {
        const auto near = std::span(cells).first(std::min(cells.size(), i + reach + 1)).subspan(i - std::min(i, reach));
        if (&*std::ranges::min_element(near, {}, &Observation::value) != &cells[i])
            continue;
        longestPause = std::max(longestPause, troughs.empty() ? 0 : cells[i].time - troughs.back().time);
        troughs.push_back(cells[i]);
    }
    const double usual =
        troughs.size() < 3 ? 0 : (troughs.back().time - troughs.front().time) / double(troughs.size() - 1);
    const double reached = kUnevenTroughs * usual;
    if (usual == 0 || std::max({longestPause / 2, troughs.front().time - cells.front().time,
                                cells.back().time - troughs.back().time}) > reached)
        return {};
    dropOutliers(troughs);
    return troughs;
}

double heightAbove(const Points& floor, const Points& cells) {
    std::vector<double> heights;
    for (const Observation& cell : cells)
        if (cell.time >= floor.front().time && cell.time <= floor.back().time)
            heights.push_back(cell.value - valueAt(floor, cell.time));
    return quantile(std::move(heights), 0.75);
}

} // namespace tidemark

#include "model/analysis/diagnosis/kill_signs.h"

#include "model/analysis/roles/headline.h"

namespace tidemark {
namespace {

/// Shorter climbs are jobs, or the teeth of a collector.
constexpr double kShortestClimb = 0.1;
/// A rise within this share of the end is too late for the trend to see.
constexpr double kFinalMoments = 0.02;
constexpr double kBurstFactor = 1.5;

} // namespace

std::optional<Collapse> lastCollapseOf(const Run& run, const Trends& trends) {
    if (trends.collected ||
        std::ranges::any_of(run.processes, [](const Process& each) { return each.pid.has_value(); }))
        return {};
    const Series total = totalOf(run, trends.metric);
    const Time shortest = fromSeconds(kShortestClimb * toSeconds(run.info.duration));
    std::optional<Collapse> last;
    Time since{};
    Point before;
    for (const Point& point : total.points()) {
        if (!point.known())
            continue;
        const Point top = std::exchange(before, point);
        if (point.value >= top.value / 2)
            continue;
        const TimeRange life{std::exchange(since, point.time), top.time};
        if (life.length() < shortest)
            continue;
        const Shape shape = shapeOf(total, {.spacing = run.info.spacing(), .range = life});
        if (const Growth* climb = shape.ongoingGrowth();
            climb && climb->when.length() >= shortest && climb->rise() > (top.value - point.value) / 2)
            last = {*climb, top, run.info.duration - top.time < climb->when.length()};
    }
    return last;
}

std::optional<Point> finalBurstOf(const Run& run, const Trends& trends) {
    const Series total = totalOf(run, trends.metric);
    const Time end = std::min(trends.workEnd, total.end());
    const Time moments = std::max(3 * run.info.interval, fromSeconds(kFinalMoments * toSeconds(end)));
    const Extremes earlier = total.extremes(TimeRange{{}, end - moments});
    const Bytes last = total.valueAt(end).value_or(0);
    return earlier.known() && double(last) > kBurstFactor * double(earlier.highest) ? std::optional(Point{end, last})
                                                                                    : std::nullopt;
}

} // namespace tidemark

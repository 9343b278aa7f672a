#include "model/analysis/curve/readings.h"

#include "model/analysis/curve/statistics.h"

#include <cmath>

namespace tidemark {
namespace {

/// Repeats that are put back carry no information beyond their share, so a long idle run gets fewer.
constexpr double kMostRepeats = 500'000;

/// Beyond this, every second or third reading is judged, and so on. Means would change the noise that is judged by.
constexpr std::size_t kMostChanges = 1'100'000;

double spacingOf(std::span<const Point> points, Time interval) {
    constexpr std::size_t kEnough = 2000;
    std::vector<double> pauses;
    for (std::size_t i = 1; i < points.size() && pauses.size() < kEnough; ++i)
        if (points[i].value != points[i - 1].value && points[i].known() && points[i - 1].known())
            pauses.push_back(toSeconds(points[i].time - points[i - 1].time));
    return std::max(toSeconds(interval), median(std::move(pauses)));
}

} // namespace

void Readings::add(double when, double bytes, bool followsGap) {
    time.push_back(when);
    value.push_back(bytes);
    afterGap.push_back(followsGap);
}

void Readings::truncate(std::size_t count) {
    time.resize(count);
    value.resize(count);
    afterGap.resize(count);
}

namespace {

/// The first point may lie before the range, into which its value holds.
Readings readingsFrom(std::span<const Point> points, TimeRange range, Time interval) {
    Readings readings;
    const double spacing = std::max({spacingOf(points, interval), toSeconds(range.length()) / kMostRepeats, 1e-6});
    const std::size_t stride = points.size() <= kMostChanges ? 1 : points.size() / (kMostChanges / 2);
    readings.time.reserve(points.size() / stride + 1);
    readings.value.reserve(points.size() / stride + 1);
    for (std::size_t i = 0; i < points.size(); ++i) {
        // The edges of a gap and of a quiet stretch are always kept.
        const bool needed = i % stride == 0 || i + 1 == points.size() || !points[i - 1].known() ||
                            toSeconds(points[i + 1].time - points[i - 1].time) > double(stride + 2) * spacing;
        if (!points[i].known() || !needed)
            continue;
        const double from = toSeconds(std::max(points[i].time, range.from));
        readings.add(from, points[i].value, i > 0 && !points[i - 1].known());
        const bool last = i + 1 == points.size();
        if (!last && points[i + 1].value != points[i].value)
            continue;
        const double length = toSeconds(last ? range.to : points[i + 1].time) - from;
        const auto steps = static_cast<std::size_t>(length / spacing / double(stride) + (last ? 0.1 : 0.5));
        for (std::size_t step = 1; step < steps + last; ++step)
            readings.add(from + length * double(step) / double(steps), points[i].value, false);
    }
    return readings;
}

} // namespace

Readings readingsOf(const Series& series, TimeRange range, const Spacing& spacing, Keep ofThinned) {
    range = {std::max(range.from, series.start()), std::min(range.to, series.end())};
    if (series.empty() || range.to < range.from)
        return {};
    const std::size_t first = series.countUntil(range.from) - 1;
    auto points = series.points().subspan(first, series.countUntil(range.to) - first);
    const Time width = widthAt(spacing.tiers, range.from);
    if (width == Time::zero())
        return readingsFrom(points, range, spacing.interval);
    // A bucket that has only begun may not have come down to the floor yet.
    if (const Time lastStart = range.to / width * width; lastStart > range.from + width)
        points = points.first(series.countUntil(lastStart - 1us) - first);
    return readingsFrom(thinned(points, {{Time::max(), width}}, ofThinned), range, width);
}

} // namespace tidemark

#include "model/analysis/witnesses/garbage.h"

namespace tidemark {
namespace {

/// A fall is deep from this share of the heap.
constexpr double kDeepFall = 0.2;

struct Tooth {
    Point start;
    Point top;
    Point trough;
};

std::vector<Tooth> teethOf(const JudgedSeries& heap) {
    std::vector<Tooth> teeth;
    std::optional<Tooth> rising;
    for (const Point& point : heap.series.points()) {
        if (!point.known() || !heap.range.contains(point.time))
            continue;
        const bool stillFalls = !teeth.empty() && rising->top == teeth.back().trough && point.value < rising->top.value;
        const double depth = rising ? double(rising->top.value - point.value) : 0;
        const bool deep = rising && depth > std::max(heap.options.smallestRise, kDeepFall * double(rising->top.value));
        if (stillFalls)
            teeth.back().trough = point;
        else if (deep)
            teeth.push_back({rising->start, rising->top, point});
        if (!rising || stillFalls || deep)
            rising = {point, point};
        else if (point.value > rising->top.value)
            rising->top = point;
    }
    return teeth;
}

} // namespace

Series troughsOfCollections(const JudgedSeries& heap) {
    Series troughs;
    for (const Tooth& tooth : teethOf(heap))
        troughs.append(tooth.trough);
    return troughs;
}

std::optional<Time> timeToOutlastGarbage(const JudgedSeries& heap) {
    std::optional<Time> left;
    for (const auto& [start, top, trough] : teethOf(heap))
        if (const Time end = trough.time + 2 * (top.time - start.time);
            end > heap.range.to && top.value - trough.value > trough.value - start.value)
            left = std::max(left.value_or(Time{}), end - heap.range.to);
    return left;
}

} // namespace tidemark

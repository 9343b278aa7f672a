#include "model/analysis/curve/teeth.h"

namespace tidemark {
namespace {

/// A fall is deep from this share of the level.
constexpr double kDeepFall = 0.2;

} // namespace

std::vector<Tooth> teethOf(std::span<const Point> points, double smallestFall) {
    std::vector<Tooth> teeth;
    std::optional<Tooth> rising;
    for (const Point& point : points) {
        if (!point.known())
            continue;
        const bool stillFalls = !teeth.empty() && rising->top == teeth.back().trough && point.value < rising->top.value;
        const double depth = rising ? double(rising->top.value - point.value) : 0;
        const bool deep = rising && depth > std::max(smallestFall, kDeepFall * double(rising->top.value));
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

std::optional<Tooth> toothToOutlast(std::span<const Tooth> teeth, Time now) {
    std::optional<Tooth> found;
    for (const Tooth& tooth : teeth)
        if (tooth.gaveBackMost() && tooth.outlastedAt() > (found ? found->outlastedAt() : now))
            found = tooth;
    return found;
}

} // namespace tidemark

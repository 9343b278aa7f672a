#include "model/analysis/diagnosis/cause.h"

#include <algorithm>

namespace tidemark {
namespace {

template <typename Part, typename NameOf>
void mergeParts(std::vector<Part>& parts, const std::vector<Part>& others, double weightOfOthers, NameOf nameOf) {
    const double weight = parts.empty() ? 1 : others.empty() ? 0 : weightOfOthers;
    for (Part& part : parts)
        part.share *= 1 - weight;
    for (Part other : others) {
        other.share *= weight;
        if (const auto same = std::ranges::find(parts, nameOf(other), nameOf); same != parts.end())
            same->share += other.share;
        else
            parts.push_back(std::move(other));
    }
    std::ranges::stable_sort(parts, std::greater(), &Part::share);
}

} // namespace

void Cause::merge(const Cause& other) {
    const double weight = other.rate / (rate + other.rate);
    mergeParts(lines, other.lines, weight, [](const Place& place) { return place.name; });
    for (TypeShare& type : types)
        if (const auto same =
                std::ranges::find(other.types, type.type.name, [](const TypeShare& part) { return part.type.name; });
            same != other.types.end())
            type.shareOfObjects = std::lerp(type.shareOfObjects, same->shareOfObjects, weight);
    mergeParts(types, other.types, weight, [](const TypeShare& part) { return part.type.name; });
    rate += other.rate;
    share += other.share;
}

void fitIntoWhole(std::vector<Cause>& causes) {
    double sum = 0;
    for (const Cause& cause : causes)
        sum += exceedsChange(cause.share) ? 0 : cause.share;
    for (Cause& cause : causes)
        cause.share /= exceedsChange(cause.share) ? 1 : std::max(1.0, sum);
}

} // namespace tidemark

#include "model/analysis/diagnosis/cause.h"

#include <algorithm>

namespace tidemark {
namespace {

const std::string& nameOf(const Place& place) {
    return place.name;
}

const std::string& nameOf(const TypeShare& part) {
    return part.type.name;
}

void scale(Place& place, double weight) {
    place.share *= weight;
}

void scale(TypeShare& part, double weight) {
    part.share *= weight;
    part.shareOfObjects *= weight;
}

void add(Place& place, const Place& other) {
    place.share += other.share;
}

void add(TypeShare& part, const TypeShare& other) {
    part.share += other.share;
    part.shareOfObjects += other.shareOfObjects;
}

template <typename Part>
void mergeParts(std::vector<Part>& parts, const std::vector<Part>& others, double weightOfOthers) {
    const double weight = parts.empty() ? 1 : others.empty() ? 0 : weightOfOthers;
    for (Part& part : parts)
        scale(part, 1 - weight);
    for (Part other : others) {
        scale(other, weight);
        const auto same = std::ranges::find_if(parts, [&](const Part& part) { return nameOf(part) == nameOf(other); });
        if (same != parts.end())
            add(*same, other);
        else
            parts.push_back(std::move(other));
    }
    std::ranges::stable_sort(parts, std::greater(), &Part::share);
}

} // namespace

void Cause::merge(const Cause& other) {
    const double weight = other.rate / (rate + other.rate);
    mergeParts(lines, other.lines, weight);
    mergeParts(types, other.types, weight);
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

#include "model/analysis/witnesses/garbage.h"

#include "model/analysis/curve/teeth.h"

namespace tidemark {
namespace {

std::vector<Tooth> teethOfHeap(const JudgedSeries& heap) {
    return teethOf(pointsWithin(heap.series, heap.range), heap.options.smallestRise);
}

} // namespace

Series troughsOfCollections(const JudgedSeries& heap) {
    Series troughs;
    for (const Tooth& tooth : teethOfHeap(heap))
        troughs.append(tooth.trough);
    return troughs;
}

std::optional<Time> timeToOutlastGarbage(const JudgedSeries& heap) {
    const auto tooth = toothToOutlast(teethOfHeap(heap), heap.range.to);
    return tooth ? std::optional(tooth->outlastedAt() - heap.range.to) : std::nullopt;
}

} // namespace tidemark

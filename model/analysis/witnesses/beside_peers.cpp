#include "model/analysis/witnesses/beside_peers.h"

#include "model/analysis/curve/statistics.h"
#include "model/analysis/roles/replica_lanes.h"

namespace tidemark {
namespace {

constexpr int kStepsBesidePeers = 240;
/// A moment has a usual size if so many replicas are running.
constexpr std::size_t kFewestRunning = 3;
/// Of its own size.
constexpr double kLeastGainBesidePeers = 0.05;

std::vector<Bytes> usualSizesOf(const std::vector<std::vector<Bytes>>& outlines) {
    std::vector<Bytes> usual;
    for (int step = 0; step <= kStepsBesidePeers; ++step) {
        std::vector<double> sizes;
        for (const std::vector<Bytes>& outline : outlines)
            if (outline[step] != kUnknown)
                sizes.push_back(double(outline[step]));
        usual.push_back(sizes.size() < kFewestRunning ? kUnknown : Bytes(median(sizes)));
    }
    return usual;
}

/// From its first third to its last, in its peaks or in its troughs.
Bytes riseBetweenThirds(const Series& series) {
    const std::size_t count = series.points().size();
    const Extremes first = series.extremes(0, count / 3);
    const Extremes last = series.extremes(count - count / 3, count);
    return std::max(last.highest - first.highest, last.lowest - first.lowest);
}

} // namespace

std::map<std::size_t, Testimony> growthBesidePeers(const Run& run, const Lanes& lanes,
                                                   std::span<const std::size_t> family) {
    std::vector<std::vector<Bytes>> outlines;
    outlines.reserve(family.size());
    for (const std::size_t index : family)
        outlines.push_back(outlineOf(run, lanes.lanes[index], kStepsBesidePeers));
    const std::vector<Bytes> usual = usualSizesOf(outlines);
    std::map<std::size_t, Testimony> growing;
    for (std::size_t member = 0; member < family.size(); ++member) {
        const Generation& life = lanes.lanes[family[member]].generations.back();
        Series own;
        Series apart; // As it would be, had its peers stood still at its own baseline.
        for (int step = 0; step <= kStepsBesidePeers; ++step) {
            const Point point{run.info.duration * step / kStepsBesidePeers, outlines[member][step]};
            if (life.work().contains(point.time) && point.known() && usual[step] != kUnknown) {
                own.append(point);
                apart.append({point.time, std::max<Bytes>(0, point.value - usual[step] + life.shape.baseline)});
            }
        }
        const double least = kLeastGainBesidePeers * double(life.shape.finalLevel);
        if (own.points().size() < kFewestReadingsToJudge || double(riseBetweenThirds(apart)) < least ||
            double(riseBetweenThirds(own)) < least / 2)
            continue;
        const Account account = accountOf(life.process, Witness::Held,
                                          {apart,
                                           {apart.start(), apart.end()},
                                           run.info.duration / kStepsBesidePeers,
                                           {.fromStart = life.shape.curve.options.fromStart, .smallestRise = least}});
        if (account.trend.course == Course::Growing)
            growing[family[member]] = testimonyOf({account});
    }
    return growing;
}

} // namespace tidemark

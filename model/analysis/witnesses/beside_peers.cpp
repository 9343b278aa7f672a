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

/// Whether the others rose with it, although most of them do not grow. Its life is then too short to show the tide.
bool isSharedByPeers(const Lane& lane, const Lanes& lanes, std::span<const std::size_t> family, const Series& usual) {
    const Growth& growth = *lane.trend.ongoingGrowth();
    int calmLead = 0;
    for (const std::size_t index : family)
        if (const Lane& peer = lanes.lanes[index]; &peer != &lane && peer.generations.back().life.overlaps(growth.when))
            calmLead += peer.trend.ongoingGrowth() ? -1 : 1;
    if (calmLead <= 0 || usual.empty())
        return false;
    const auto usualAt = [&](Time time) { return usual.valueAt(std::clamp(time, usual.start(), usual.end())); };
    return 2 * (usualAt(growth.when.to).value_or(0) - usualAt(growth.when.from).value_or(0)) >= growth.rise();
}

} // namespace

std::map<std::size_t, Testimony> judgeBesidePeers(const Run& run, const Lanes& lanes,
                                                  std::span<const std::size_t> family) {
    std::vector<std::vector<Bytes>> outlines;
    outlines.reserve(family.size());
    for (const std::size_t index : family)
        outlines.push_back(outlineOf(run, lanes.lanes[index], kStepsBesidePeers));
    const std::vector<Bytes> usual = usualSizesOf(outlines);
    std::map<std::size_t, Testimony> judged;
    for (std::size_t member = 0; member < family.size(); ++member) {
        const Lane& lane = lanes.lanes[family[member]];
        const Generation& life = lane.generations.back();
        Series own;
        Series peers;
        Series apart; // As it would be, had its peers stood still at its own baseline.
        for (int step = 0; step <= kStepsBesidePeers; ++step) {
            const Point point{run.info.duration * step / kStepsBesidePeers, outlines[member][step]};
            if (life.work().contains(point.time) && point.known() && usual[step] != kUnknown) {
                own.append(point);
                peers.append({point.time, usual[step]});
                apart.append({point.time, std::max<Bytes>(0, point.value - usual[step] + life.shape.baseline)});
            }
        }
        const double least = kLeastGainBesidePeers * double(life.shape.finalLevel);
        const bool seemsToGrow = lane.trend.ongoingGrowth() != nullptr;
        if (seemsToGrow ? !isSharedByPeers(lane, lanes, family, peers)
                        : own.points().size() < kFewestReadingsToJudge || double(riseBetweenThirds(apart)) < least ||
                              double(riseBetweenThirds(own)) < least / 2)
            continue;
        const Account account = accountOf(life.process, Witness::Held,
                                          {apart,
                                           {apart.start(), apart.end()},
                                           run.info.duration / kStepsBesidePeers,
                                           {.fromStart = life.shape.curve.options.fromStart, .smallestRise = least}});
        if (seemsToGrow || account.trend.course == Course::Growing)
            judged[family[member]] = testimonyOf({account});
    }
    return judged;
}

} // namespace tidemark

#include "model/record/census/census_pace.h"

#include <algorithm>
#include <utility>

namespace tidemark {
namespace {

/// A peak is new once it is this many times the highest that was counted, and near a limit much sooner.
constexpr double kNewPeak = 1.3;
constexpr double kNewPeakNearLimit = 1.05;
/// A limit is near if it leaves less than this share of what the process holds.
constexpr double kNearLimit = 0.5;
constexpr Bytes kLeastMove = kMiB;
constexpr double kLeastMoveShare = 0.02;
constexpr Time kIdleAfter = 1s;
/// Even then, censuses of one process come no closer than this many times their cost.
constexpr int kLeastRestPerCost = 4;
/// The savings are planned to last for twice the run so far, and at least for this long.
constexpr Time kShortestPlan = 10s;

} // namespace

void CensusCredit::earnUntil(Time now) {
    m_credit = std::min(kSavedUp, m_credit + fromSeconds(toSeconds(now - std::exchange(m_now, now)) * m_share));
}

Time CensusCredit::restAfter(Time cost) const {
    if (m_credit < Time::zero())
        return fromSeconds(-toSeconds(m_credit) / m_share);
    return fromSeconds(toSeconds(cost) /
                       (m_share + toSeconds(m_credit) / toSeconds(std::max(kShortestPlan, 2 * m_now))));
}

CensusMoments::Reason CensusMoments::observe(Time now, Bytes rss, Time cpuTime,
                                             const std::function<std::optional<Bytes>()>& roomLeft) {
    if (rss != m_rss || cpuTime != m_cpuTime)
        m_lastMoved = now;
    m_rss = rss;
    m_cpuTime = cpuTime;
    const double moved = std::abs(double(rss - m_rssCounted));
    if (m_censuses == 0 || now < m_lastCensus + kLeastRestPerCost * m_lastCost || moved < kLeastMove)
        return Reason::None;
    if (m_censuses == 1 && rss > m_rssCounted)
        return Reason::FirstRise;
    if (double(rss) > kNewPeakNearLimit * double(m_peakCounted) &&
        double(roomLeft().value_or(rss)) < kNearLimit * double(rss))
        return Reason::NearLimit;
    if (double(rss) > kNewPeak * double(m_peakCounted))
        return Reason::NewPeak;
    return now - m_lastMoved >= kIdleAfter && moved > kLeastMoveShare * double(rss) ? Reason::WorkEnded : Reason::None;
}

void CensusMoments::counted(Time now, Time cost) {
    ++m_censuses;
    m_lastCensus = now;
    m_lastCost = cost;
    m_rssCounted = m_rss;
    m_peakCounted = std::max(m_peakCounted, m_rss);
}

bool CountedOfARole::wants(Bytes rss) const {
    constexpr Bytes kSmallestCounted = 8 * kMiB;
    constexpr int kEnough = 8;
    return rss >= kSmallestCounted && (m_count < kEnough || double(rss) > kNewPeak * double(m_largest));
}

} // namespace tidemark

// Decides when censuses are taken, so that their budget is spent where it tells most.
#pragma once

#include "model/core/units.h"

#include <functional>

namespace tidemark {

/// CPU time that is earned as the run goes on, with some saved up so that a short run gets a curve.
class CensusCredit {
public:
    static constexpr Time kSavedUp = 3s;

    /// `share` is of one core.
    explicit CensusCredit(double share) : m_share(share) {}

    void earnUntil(Time now);
    void spend(Time cost) { m_credit -= cost; }
    Time left() const { return m_credit; }
    /// How long to wait after a round that cost this much. Nobody knows how long a run will be, so the savings are
    /// spread over the time that it has lasted so far, which leaves some for its end.
    Time restAfter(Time cost) const;

private:
    double m_share;
    Time m_credit = kSavedUp;
    Time m_now{};
};

/// Follows one process's memory, for the moments that should not wait for the next round.
class CensusMoments {
public:
    enum class Reason {
        None,
        NewPeak,
        NearLimit,
        WorkEnded, ///< Its memory has moved since the last census, and now both that and its CPU time stand still.
        FirstRise, ///< It has grown since its only census, and a trend takes two.
    };

    /// `roomLeft` is what the process's limits leave it, which costs more to find.
    Reason observe(Time now, Bytes rss, Time cpuTime, const std::function<std::optional<Bytes>()>& roomLeft);
    void counted(Time now, Time cost);

    Bytes rss() const { return m_rss; }
    std::int64_t censuses() const { return m_censuses; }
    Time lastCensus() const { return m_lastCensus; }
    Time lastCost() const { return m_lastCost; }

private:
    Bytes m_rss = 0;
    Time m_cpuTime{};
    Time m_lastMoved{};
    Bytes m_rssCounted = 0;
    Bytes m_peakCounted = 0;
    std::int64_t m_censuses = 0;
    Time m_lastCensus{};
    Time m_lastCost{};
};

/// In a large tree only some processes are counted, since each takes memory in the recorder for as long as it lives.
class CountedOfARole {
public:
    /// A tree with more processes than this is large.
    static constexpr std::size_t kSmallTree = 16;

    void add(Bytes rss) {
        ++m_count;
        m_largest = std::max(m_largest, rss);
    }
    /// A few of each role are enough, unless another has outgrown them.
    bool wants(Bytes rss) const;

private:
    int m_count = 0;
    Bytes m_largest = 0;
};

} // namespace tidemark

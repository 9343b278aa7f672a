// Time since a recording's first sample.
#pragma once

#include "model/system/clock.h"

#include <algorithm>
#include <atomic>

namespace tidemark {

class RunClock {
public:
    explicit RunClock(Time interval) {
        while (m_grain < 1ms && m_grain * 10 * 10 <= interval)
            m_grain *= 10;
    }

    void start() { m_origin = monotonicNow(); }

    /// Rounded down to a millisecond, or finer for fast sampling. Evenly spaced readings take the least room.
    Time now() const { return fromMonotonic(monotonicNow()) / m_grain * m_grain; }
    /// 0 for a moment before the start.
    Time fromMonotonic(Time moment) const { return std::max(moment, m_origin.load()) - m_origin.load(); }
    /// How long to sleep so that now() is `due` or later.
    Time until(Time due) const { return (due + m_grain - 1us) / m_grain * m_grain - fromMonotonic(monotonicNow()); }

private:
    std::atomic<Time> m_origin = Time::max();
    Time m_grain = 1us;
};

} // namespace tidemark

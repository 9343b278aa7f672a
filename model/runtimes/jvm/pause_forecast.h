// Whether a command that stops the JVM will be over in time. None can be interrupted once it has begun.
#pragma once

#include "model/core/units.h"

#include <algorithm>

namespace tidemark::jvm {

/// No pause of ours may reach 100 ms. The rest is for a slower or a busier machine.
inline constexpr Time kLongestPlannedPause = 60ms;

/// For a pause that grows with some size, such as a heap's bytes or its objects.
class PauseForecast {
public:
    explicit PauseForecast(double worstSecondsEach) : m_worstSecondsEach(worstSecondsEach) {}

    /// What was there at the last pause costs what it did then, and whatever is new costs the worst.
    bool allows(std::int64_t size) const {
        const Time likely = m_lastPause + atWorst(std::max<std::int64_t>(0, size - m_lastSize));
        return std::min(likely, atWorst(size)) <= kLongestPlannedPause;
    }
    void learn(std::int64_t size, Time pause) {
        m_lastSize = size;
        m_lastPause = pause;
    }

private:
    Time atWorst(std::int64_t size) const { return fromSeconds(double(size) * m_worstSecondsEach); }

    double m_worstSecondsEach;
    std::int64_t m_lastSize = 0;
    Time m_lastPause{};
};

} // namespace tidemark::jvm

// Chooses how densely one ring's processes sample: as densely as a few hundred samples a second allow.
#pragma once

#include "model/core/units.h"

#include <algorithm>
#include <utility>

namespace tidemark {

class SamplePacer {
public:
    /// From the usual 128 KiB to 8 KiB, at which a site of 8 MB is known to within 7%.
    static constexpr unsigned kMostHalvings = 4;

    /// How many of the halvings to withhold, now that there have been this many more samples.
    unsigned withheld(Time now, std::size_t samples, Bytes liveBytes) {
        m_credit =
            std::clamp(m_credit + toSeconds(now - std::exchange(m_now, now)) * kSamplesPerSecond - double(samples),
                       -kSamplesPerSecond, kSavedUp);
        unsigned count = 0;
        while (count < kMostHalvings && (m_credit < kSavedUp / (4 << count) || liveBytes > kLargestDenseHeap << count))
            ++count;
        return count;
    }

private:
    static constexpr double kSamplesPerSecond = 200;
    static constexpr double kSavedUp = 2048;
    /// The agent's filter of sampled blocks slows every free once it holds many thousands.
    static constexpr Bytes kLargestDenseHeap = 64 * kMiB;
    double m_credit = kSavedUp / 4; ///< A short, busy program never earns more.
    Time m_now{};
};

} // namespace tidemark

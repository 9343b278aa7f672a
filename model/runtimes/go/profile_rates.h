// What the samples of a heap profile stand for, when its rate has changed while they were taken.
//
// Go counts samples without their rate. It does count each bucket's allocations as they happen, so those between two
// readings belong to the rate of that time.
#pragma once

#include "model/runtimes/mappings.h"

#include <map>

namespace tidemark::go {

class ProfileRates {
public:
    /// Begins a reading of the profile, at a rate above 0.
    void begin(std::int64_t rate);
    /// The blocks that a bucket's `live` samples stand for. `taken` is the number of all its samples so far.
    /// Where it is not known which samples were freed, or at which of two rates one was taken, this is the lower
    /// figure.
    double blocksOf(Address bucket, double blockSize, double taken, double live);
    bool changed() const { return m_changed; }

private:
    struct History {
        double taken = 0;
        std::map<std::int64_t, double> byRate;
    };

    std::int64_t m_rate = 0;
    std::int64_t m_rateSinceLastReading = 0;
    bool m_changed = false;
    std::map<Address, History> m_buckets;
};

} // namespace tidemark::go

// Chooses allocations so that every byte has the same chance, which makes estimates unbiased.
#pragma once

#include "model/protocol/ring.h"

#include <algorithm>
#include <bit>

namespace tidemark::agent {

/// One for each thread. Plain data, so that it can live in initial-exec TLS.
struct ByteSampler {
    /// The hooks take a block's size off this, and call decide() only if that would use it up. It never exceeds
    /// the size of a large block, so those always get there.
    std::uint64_t budget;
    std::uint64_t beyondBudget;
    std::uint64_t drawnWith;
    std::uint64_t random;

    struct Decision {
        bool sampled = false;
        std::uint64_t interval = 0; ///< 0 if the block was certain to be chosen.
    };

    /// Starts counting down an exponentially distributed distance.
    void draw(std::uint64_t interval, std::uint64_t large) {
        drawnWith = interval;
        setDistance(std::uint64_t(exponential() * double(interval)), large);
    }

    /// `nextInterval` may differ from the last; a sample is weighed by the one that was in force for it.
    Decision decide(std::uint64_t size, std::uint64_t nextInterval, std::uint64_t large) {
        const std::uint64_t distance = budget + beyondBudget;
        if (size >= large)
            return {true, 0};
        if (size <= distance) {
            setDistance(distance - size, large);
            return {};
        }
        const Decision decision{true, drawnWith};
        draw(nextInterval, large);
        return decision;
    }

private:
    void setDistance(std::uint64_t distance, std::uint64_t large) {
        budget = std::min(distance, large);
        beyondBudget = distance - budget;
    }

    /// -ln of a uniform number, from SplitMix64 and the series for atanh, so that the agent needs no libm.
    double exponential() {
        std::uint64_t bits = random += 0x9E3779B97F4A7C15;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
        bits = (bits ^ bits >> 31) | 1;
        const int halvings = std::countl_zero(bits) + 1;
        const double mantissa = double(bits << (halvings - 1) >> 11) * 0x1p-52;
        const double z = (mantissa - 1) / (mantissa + 1);
        const double square = z * z;
        const double logarithm =
            2 * z *
            (1 + square * (1.0 / 3 + square * (1.0 / 5 + square * (1.0 / 7 + square * (1.0 / 9 + square / 11)))));
        return halvings * 0.6931471805599453 - logarithm;
    }
};

} // namespace tidemark::agent

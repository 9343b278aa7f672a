// The options that state a restart policy, shared by `run`, `attach` and `policy`.
#pragma once

#include "app/cli/options.h"
#include "model/analysis/policy/policy.h"
#include "model/core/error.h"
#include "model/core/text.h"

namespace tidemark {

inline void declarePolicy(Options& options, Policy& policy) {
    const auto size = [](std::optional<Bytes>& target) {
        return [&target](const std::string& text) {
            target = parseSize(text);
            if (target < 64 * kKiB)
                throw Error(quote(text) + " is too small for a restart rule", "Give a unit, as in 100MiB.");
        };
    };
    const auto takeReadings = [&policy](const std::string& text) {
        const auto count = parseInteger(text);
        if (count < 1 || count > 1'000'000)
            throw Error(quote(text) + " is not a number of readings", "Give one from 1 to 1000000.");
        policy.baselineReadings = int(*count);
    };
    options.value("--restart-on-growth", "SIZE", size(policy.growth),
                  "Rule: RSS has grown by this much over its baseline");
    options.value("--baseline-readings", "N", takeReadings,
                  "Baseline: the mean of the first N readings (default: the level after warm-up)");
    options.value("--restart-on-size", "SIZE", size(policy.size), "Rule: RSS is over this size");
    options.value(
        "--after-age", "T", [&policy](const std::string& text) { policy.age = parseTime(text); },
        "That size counts only from this age on");
}

inline void requireSound(const Policy& policy) {
    if ((policy.baselineReadings > 0 && !policy.growth) || (policy.age > Time::zero() && !policy.size))
        throw Error("--baseline-readings goes with --restart-on-growth, and --after-age with --restart-on-size");
}

} // namespace tidemark

// Says who is behind a change, from whatever groups the run has.
#pragma once

#include "model/analysis/diagnosis/finding.h"
#include "model/analysis/holders/heap_profile.h"

namespace tidemark {

struct Attribution {
    std::vector<Cause> causes; ///< Most telling first. No two are the same bytes.
    std::optional<Sites> sites;
};

/// For growth at `rate` along these lines.
Attribution attribute(const Run& run, std::span<const TrendLine> lines, double rate, const StackSource& stacks);

/// For a notch, a step or a spike.
Sites sitesBehind(const Run& run, const Finding& jump);

/// Then most of it was never touched, and nothing measured says how much of the change is its own.
inline bool exceedsChange(double share) {
    return share > 2;
}

} // namespace tidemark

// Says who is behind a change, from whatever groups the run has.
#pragma once

#include "model/analysis/diagnosis/finding.h"
#include "model/analysis/diagnosis/object_causes.h"

#include <set>

namespace tidemark {

struct Attribution {
    std::vector<Cause> causes; ///< Most telling first. No two are the same bytes.
    /// Where a cause has no lines of its own, the lines that the stacks show to grow, with their shares of the growth.
    /// Nothing says that these are its bytes.
    std::vector<Place> linesApart;
    std::optional<Sites> sites;
};

/// For growth at `rate` along these lines, which `witness` has shown.
Attribution attribute(const Run& run, const ObjectCauses& objects, Witness witness, std::span<const TrendLine> lines,
                      double rate, const StackSource& stacks);

/// For a notch, a step or a spike. The sites `ofMappings` count only if the heap does not explain it.
Sites sitesBehind(const Run& run, const Finding& jump, const std::set<std::string>& ofMappings);

} // namespace tidemark

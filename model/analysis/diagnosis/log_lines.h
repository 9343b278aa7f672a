// The lines of the program's log that say what it was doing at a moment.
#pragma once

#include "model/analysis/diagnosis/finding.h"

namespace tidemark {

/// At most so many, in order of time. Lines of a kind that is rare in the log come before its routine.
std::vector<LogLine> logWithin(const Run& run, TimeRange range, std::size_t most);

/// From a jump, a restart or a death, or from the start of growth. Empty for other findings.
std::vector<LogLine> logAt(const Run& run, const Finding& finding, std::size_t most);

} // namespace tidemark

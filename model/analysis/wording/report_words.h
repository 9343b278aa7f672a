// Puts a report's conclusions into words.
#pragma once

#include "model/analysis/diagnosis/report.h"

namespace tidemark {

/// The verdict: a death, the state, and who is behind it. Its first two sentences are the answer, and are short.
std::string summaryOf(const Run& run, const Report& report);
/// Only who is behind its growth, for where the rate is shown apart.
std::string causeSummaryOf(const Run& run, const Verdict& verdict);

/// What to do next. It ends with a command to paste.
std::string nextStepOf(const Run& run, const Report& report);

/// "peak RSS 202 MiB at 0:03".
std::string describePeak(const Run& run, const Report& report);

/// What the run cannot show.
std::vector<std::string> blindSpots(const Run& run, const Report& report);

} // namespace tidemark

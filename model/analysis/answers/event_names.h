// Short names for what happened at a moment, for pills, tables and titles.
#pragma once

#include "model/analysis/diagnosis/report.h"

namespace tidemark {

/// Whether it has a place on the chart.
bool isMomentary(const Finding& finding);
/// A policy fired, and nothing was restarted.
bool isBareBreach(const Finding& finding);

/// "Notch", "Restart" or "Policy breached".
std::string eventName(const Finding& finding);
/// "worker 2 restarted · gave back 41.0 MiB", and then ever shorter ways to say that.
std::vector<std::string> eventLabels(const Run& run, const Report& report, const Finding& finding);
/// By how much it moved the memory. None for a finding that is no rise or fall.
std::optional<Bytes> changeBy(const Finding& finding);

/// Those of the same name, in order of time.
std::vector<const Finding*> likesOf(const Report& report, const Finding& finding);

} // namespace tidemark

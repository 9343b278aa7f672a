// The findings that set memory against what limits it.
#pragma once

#include "model/analysis/report.h"

namespace tidemark {

/// Empty if the run does not have it.
const Series& machineSeries(const Run& run, const char* group, ProcessId process = ProcessId::Tree);

/// Of the target's cgroup where that is known, and else of the machine: microseconds of stalls so far.
const Series& stallsOf(const Run& run);

/// `limit_approach` and `pressure`. The verdict must be there already.
void addLimitFindings(const Run& run, Sensitivity sensitivity, Report& report);

} // namespace tidemark

// Says which code is behind a finding, in runs that have stacks.
#pragma once

#include "model/analysis/report.h"

namespace tidemark {

/// Adds the responsible sites to growth, notches, steps and spikes, and the chief one to a growing verdict.
void nameSites(const Run& run, Report& report);

void addFailedAllocations(const Run& run, Report& report);

} // namespace tidemark

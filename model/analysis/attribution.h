// Says which code is behind a finding, in runs that have stacks.
#pragma once

#include "model/analysis/report.h"

namespace tidemark {

/// Adds the responsible sites to growth, notches, steps and spikes, and the chief one to a growing verdict.
void nameSites(const Run& run, Report& report);

/// What nameSites() added to this finding's summary. It has "site_bytes" among its evidence.
std::string siteSentence(const Finding& finding);

/// After nameSites(), adds the types and the owner of the Python objects that grow, and any cache that has filled.
void namePythonHolders(const Run& run, Report& report);

void addFailedAllocations(const Run& run, Report& report);

} // namespace tidemark

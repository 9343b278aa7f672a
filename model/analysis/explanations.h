// The findings that say why memory is what it is. Each ends with what usually helps.
#pragma once

#include "model/analysis/report.h"

namespace tidemark {

void addCopyOnWrite(const Run& run, Report& report);
void addAllocatorSlack(const Run& run, Report& report);
/// `doubling` and `retained`.
void addBursts(const Run& run, Report& report);
void addMatchingNotches(const Run& run, Sensitivity sensitivity, Report& report);

/// Says in the verdict when the memory is copy-on-write or slack, and not a leak.
void explainVerdict(const Run& run, Report& report);

} // namespace tidemark

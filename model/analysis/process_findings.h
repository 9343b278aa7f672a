// Findings that come from what happened to processes, not from the shape of a curve.
#pragma once

#include "model/analysis/report.h"

namespace tidemark {

/// Restarts, deaths by a signal, and spikes that only the kernel's high-water mark saw.
void addProcessFindings(const Run& run, Report& report);

/// The memory that a generation held beyond what its successor needed once warm.
Bytes givenBack(const Generation& older, const Generation& newer);

} // namespace tidemark

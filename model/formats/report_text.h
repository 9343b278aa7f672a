// A report for people to read in a terminal.
#pragma once

#include "model/analysis/report.h"

namespace tidemark {

std::string reportText(const Run& run, const Report& report);

/// "2026-09-14 10:30:00 on web1 · 10 min · 3 processes".
std::string describeRun(const Run& run);

} // namespace tidemark

// Sets memory against a counter of the program's work, in the place of the clock.
#pragma once

#include "model/analysis/witnesses/testimony.h"
#include "model/core/run.h"

namespace tidemark {

/// How far a counter has advanced since the run first saw it, in one process or in all. A fall is a fresh start.
Series workDoneIn(const Run& run, const std::string& counter, ProcessId process = ProcessId::Tree);

/// Under uneven traffic, a leak rises in fits and starts, and stands still at night. So where the run has a counter,
/// this judges the curve as if the work had come evenly. Growth that only the clock shows stays growth.
Account alongCounter(const Run& run, Account account);

/// For growth at `rate` throughout `when`. None without a counter that advanced then.
std::optional<double> perUnitOf(const Run& run, double rate, TimeRange when);

} // namespace tidemark

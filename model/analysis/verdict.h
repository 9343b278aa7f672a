// Weighs the growth of every role against that of the total, and says in one sentence whether memory is growing.
#pragma once

#include "model/analysis/report.h"

namespace tidemark {

/// Adds the growth and plateau findings, and sets the verdict. The other findings must be there already.
void judgeGrowth(const Run& run, Report& report);

} // namespace tidemark

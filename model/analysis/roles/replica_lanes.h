// Recognises the copies of one service in a run.
#pragma once

#include "model/analysis/roles/lanes.h"

namespace tidemark {

/// The largest set of lanes that do one job side by side: processes without a parent whose names differ only in their
/// numbers, as pods and hosts do, or else the workers of one role. Empty if there are too few to compare.
std::vector<std::size_t> replicaLanesOf(const Run& run, const Lanes& lanes);

} // namespace tidemark

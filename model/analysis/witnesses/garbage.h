// Tells garbage from growth in a heap whose readings include some. What survives a young collection includes all the
// garbage that has grown old, so only a deep fall shows what is live.
#pragma once

#include "model/analysis/curve/judged_series.h"

namespace tidemark {

/// The lowest reading after each deep fall.
Series troughsOfCollections(const JudgedSeries& heap);

/// For how much longer the heap must rise to have outlasted, by far, the last rise that a collection gave back. None
/// if it has, or if there was no such rise.
std::optional<Time> timeToOutlastGarbage(const JudgedSeries& heap);

} // namespace tidemark

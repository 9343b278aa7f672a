// Finds warm-up, growth and plateaus in what is left of a series once its events are taken out.
#pragma once

#include "model/analysis/events.h"

namespace tidemark {

/// Fills in the growths and plateaus of `shape`, where its steady part begins, and whether it could be judged.
void findTrends(const Readings& readings, const Residue& residue, bool fromStart, double strictness, Shape& shape);

} // namespace tidemark

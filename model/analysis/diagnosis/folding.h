// Decides which findings are worth a reader's time.
#pragma once

#include "model/analysis/diagnosis/finding.h"

namespace tidemark {

constexpr std::size_t kMostShown = 6; ///< Besides restarts.

/// Puts findings in order of time, folds repeats into patterns, and marks as minor what is too small beside the
/// program's `peak`. It may be called again once findings have been added.
void fold(const Run& run, const Lanes& lanes, Bytes peak, Findings& findings);

/// Marks as minor what comes after the first kMostShown. That is for the reader, so the verdict is drawn first.
void capShown(Findings& findings);

/// Those that are shown, the most important first.
std::vector<const Finding*> shownOf(const Findings& findings);

} // namespace tidemark

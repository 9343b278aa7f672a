// Puts a comparison and a check into words.
#pragma once

#include "model/analysis/compare/budget.h"

namespace tidemark {

/// It begins with the outcome.
std::string conclusionOf(const Comparison& comparison);
/// What became of the first cause of A's growth. Empty if there is nothing to say.
std::string causeFateSentence(const Comparison& comparison);

std::vector<std::string> sharedNotchPatterns(const Side& a, const Side& b);
/// What, A, B and the change, as text.
std::vector<std::array<std::string, 4>> figureRows(const Comparison& comparison);

std::string summaryOf(const Side& side, const Check& check);

} // namespace tidemark

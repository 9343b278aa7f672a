// One web page for someone who has no Tidemark. It loads nothing and has no script.
#pragma once

#include "model/analysis/compare/comparison.h"

namespace tidemark {

std::string reportHtml(const Run& run, const Report& report, const StackSource& stacks);
/// Compares by the groups that a chart shows, which unless told otherwise are those that explain the verdicts.
Comparison comparisonToShare(std::vector<Side> sides, std::optional<Dimension> dimension, std::optional<ComparedAt> at,
                             const HeapAnswers& heap);
std::string comparisonHtml(const Comparison& comparison);

} // namespace tidemark

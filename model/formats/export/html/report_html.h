// One web page for someone who has no Tidemark. It loads nothing and has no script.
#pragma once

#include "model/analysis/compare/comparison.h"

namespace tidemark {

std::string reportHtml(const Run& run, const Report& report, const StackSource& stacks);
std::string comparisonHtml(const Comparison& comparison);

} // namespace tidemark

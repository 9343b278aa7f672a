// A comparison, and the outcome of a check, as text and as JSON.
#pragma once

#include "model/analysis/compare/budget.h"

namespace tidemark {

std::string comparisonText(const Comparison& comparison);
std::string comparisonMarkdown(const Comparison& comparison);
std::string comparisonJson(const Comparison& comparison);

std::string checkText(const Side& side, const CheckResult& result);
std::string checkJson(const Side& side, const CheckResult& result);

} // namespace tidemark

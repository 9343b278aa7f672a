// A comparison, and the outcome of a check, as text and as JSON.
#pragma once

#include "model/analysis/compare/budget.h"
#include "model/formats/export/text_table.h"

namespace tidemark {

/// Both have a row of headings, and then a name, the two sides and the change in each row.
std::vector<TextRow> figuresTable(const Comparison& comparison);
std::vector<TextRow> significantGroupsTable(const Comparison& comparison, std::size_t most);

std::string comparisonText(const Comparison& comparison);
std::string comparisonMarkdown(const Comparison& comparison);
std::string comparisonJson(const Comparison& comparison);

std::string checkText(const Side& side, const CheckResult& result);
std::string checkJson(const Side& side, const CheckResult& result);

} // namespace tidemark

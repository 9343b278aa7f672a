// What a restart policy would have done, as a table and as JSON.
#pragma once

#include "model/analysis/policy/policy.h"
#include "model/formats/export/text_table.h"

namespace tidemark {

/// With the headings first.
std::vector<TextRow> policyRows(const Run& run, const Policy& policy, const WhatIf& result);
std::string policyJson(const Run& run, const Policy& policy, const WhatIf& result);

} // namespace tidemark

// Where the user's group rules are kept.
#pragma once

#include "model/analysis/holders/group_rules.h"

namespace tidemark {

/// The file that the window edits.
std::string usualRulesPath();

/// Its text, however it was saved. Throws if it cannot be read.
std::string readRulesText(const std::string& path);

} // namespace tidemark

// What `tidemark explain` prints.
#pragma once

#include "model/analysis/diagnosis/explanation.h"

namespace tidemark {

std::string explanationText(const Run& run, const Explanation& explanation);
std::string explanationJson(const Run& run, const Explanation& explanation);
/// A frame to a line, the user's own marked with "> ".
std::string stackText(const ShownStack& stack);
/// With line numbers, and the line itself marked in the same way.
std::string sourceText(const SourceExcerpt& source);

} // namespace tidemark

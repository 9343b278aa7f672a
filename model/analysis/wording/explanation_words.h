// Puts the parts of an explanation into words.
#pragma once

#include "model/analysis/diagnosis/explanation.h"

namespace tidemark {

/// Its size and its trend, and its length and its bound where those are known.
std::string summaryOf(const Run& run, const Explanation& explanation);
/// "handle app.py:12", or "… 7 frames in flask".
std::string frameWords(const ShownFrame& frame);
/// "about 12 MiB, +3 MiB during the work".
std::string stackHeading(const Run& run, const ShownStack& stack);
/// Why it has no source, and what would give it. Empty if it has.
std::string whyNoSource(const Run& run, const Explanation& explanation);

/// The shares and the names of its largest lines, and then the rest as one.
std::vector<std::pair<std::string, std::string>> lineShares(const Explanation& explanation);

inline constexpr const char* kStacksAreApart =
    "This run does not say where this group's objects were made. These stacks are of the line that grows most.";

} // namespace tidemark

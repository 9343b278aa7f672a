// Says who is behind a change. Each result is empty, or whole sentences that begin with a space.
#pragma once

#include "model/analysis/diagnosis/finding.h"

namespace tidemark {

/// Only a duration, for a cause that is bounded.
std::string timeToFill(const Cause& cause);

std::string causeSentences(const Run& run, std::span<const Cause> causes, std::span<const Place> linesApart);
/// A container's length and when it will be full, or the number of calls that hold a local.
std::string containerSentence(const Run& run, const Cause& cause);
std::string siteSentence(const Finding& jump);

} // namespace tidemark

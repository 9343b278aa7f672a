// Says who is behind a change. Each result is empty, or whole sentences that begin with a space.
#pragma once

#include "model/analysis/diagnosis/finding.h"

namespace tidemark {

std::string causeSentences(const Run& run, std::span<const Cause> causes, std::span<const Place> linesApart);
/// The same for a verdict. The first sentence has at most `words` words, and the rest leave out the detail.
std::string briefCauseSentences(const Run& run, std::span<const Cause> causes, std::span<const Place> linesApart,
                                std::ptrdiff_t words);
/// In the first sentence of `text`.
std::ptrdiff_t wordsInFirstSentence(std::string_view text);
/// A container's length and when it will be full, or the number of calls that hold a local.
std::string containerSentence(const Run& run, const Cause& cause);
/// Its owner, and the site that allocated it.
std::string jumpSentences(const Finding& jump);

} // namespace tidemark

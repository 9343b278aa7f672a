// Says who holds the memory, and which spans kept it. Each sentence begins with a space.
#pragma once

#include "model/analysis/diagnosis/report.h"

namespace tidemark {

std::string holderSentences(std::span<const Holder> holders);
/// " Five lines make 94% of it, most of all …", and the variables that held them. The first has at most `words` words.
std::string peakSentences(const Verdict& verdict, std::ptrdiff_t words);
/// " Still held then: raw in main() (190 MiB)", or nothing.
std::string variableSentence(std::span<const Holder> holders);
/// "190 MiB", or "at least 12.0 MiB" if one of the lines whose objects it holds has much that no variable was seen to.
std::string sizeOfVariable(const Variable& variable, std::span<const Holder> lines);
/// As a table names it. A kind of memory is "files and code".
std::string nameOf(const Holder& holder);
/// "20,000 entries, with Item objects", or a line's variables. Empty if nothing is known of it.
std::string contentsOf(const Holder& holder);

/// " 3 of 60 tests kept 36.2 MiB: …". Empty if the run does not know what any kept.
std::string spanSentences(const Run& run, const Report& report);

} // namespace tidemark

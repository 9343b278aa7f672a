// Puts a finding into words.
#pragma once

#include "model/analysis/diagnosis/finding.h"

namespace tidemark {

struct Words {
    std::string title;
    std::string summary;

    std::string both() const { return title + ". " + summary; }
};

/// With `asPattern`, one that speaks for repeats tells of them all.
Words wordsFor(const Run& run, const Finding& finding, bool asPattern = true);

/// A line of a log on one line, without a terminal's colours, and cut if it is long.
std::string logTextOf(const LogLine& line);
/// The same after its moment: "0:12  loading tenant acme".
std::string logLineWords(const Run& run, const LogLine& line);

/// " in its live heap". Empty for the memory that the program holds.
std::string witnessWords(const found::Grew& grew);
/// "its threads pile up, from 4 to 90 (60 a minute)".
std::string pileUpClause(const Run& run, const Finding& finding);

/// "the cgroup's limit of 64.0 MiB".
std::string limitName(const Forecast& forecast);
/// "in 12 s to 20 s".
std::string timeLeft(const Forecast& forecast);
const char* adviceOnCopies(const found::CopyOnWrite& copy, Bytes copied);
std::string fullCacheSentence(const Run& run, const found::FullCache& cache);

} // namespace tidemark

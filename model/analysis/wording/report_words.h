// Puts a report's conclusions into words.
#pragma once

#include "model/analysis/diagnosis/report.h"

namespace tidemark {

/// Only someone at a terminal is told of commands.
enum class Reader { AtTerminal, InWindow };

/// The verdict: a death, the state, and who is behind it. Its first two sentences are the answer, and are short.
std::string summaryOf(const Run& run, const Report& report, Reader reader = Reader::AtTerminal);
/// Only who is behind its growth, for where the rate is shown apart.
std::string causeSummaryOf(const Run& run, const Verdict& verdict);

/// What to do next. It ends with a command to paste.
std::string nextStepOf(const Run& run, const Report& report);
/// As such a command names a file: with the options that it takes to read it the same way again.
std::string fileInCommand(const std::string& path, std::vector<std::string> options);

/// "peak RSS 202 MiB at 0:03".
std::string describePeak(const Run& run, const Report& report);

/// What the run cannot show.
std::vector<std::string> blindSpots(const Run& run, const Report& report);
/// A note without the clauses that advise a command or a flag. Recorders store notes as text, older ones too.
std::string withoutCommands(std::string_view note);

} // namespace tidemark

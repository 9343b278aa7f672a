// Opens any file that Tidemark can read, recognising it by its content.
#pragma once

#include "model/analysis/holders/heap_profile.h"
#include "model/formats/import/import.h"
#include "model/store/run_reader.h"

namespace tidemark {

/// Whether it is an SQLite database, and so for RunReader. Throws if it cannot be read or is empty.
bool isRunFile(const std::string& path);

/// An imported file has all its series, whatever the choice.
Run openRun(const std::string& path, const ImportOptions& options = {}, const SeriesChoice& choice = {});

/// For a run that openRun() gave. Where that is an overview, the range is read more closely: see RunReader::closeUp().
Run closeUp(Run run, TimeRange range, const ImportOptions& options = {});

/// Answers questions about the stacks of a run that openRun() gave. `run` must outlive it.
StackSource stacksOf(const Run& run);

} // namespace tidemark

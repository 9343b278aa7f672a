// Lays a program's own log along a run, by the times in its lines.
#pragma once

#include "model/formats/import/import.h"

namespace tidemark {

/// The lines from while the run lasted, masked. One without a time has that of the line before it.
/// Throws if the run has no clock, or the file has no times or none within the run.
std::vector<LogLine> readLog(const std::string& path, const RunInfo& run, const ImportOptions& options);

/// Adds lines to those that a run has.
void layAlong(Run& run, std::span<const LogLine> lines);

} // namespace tidemark

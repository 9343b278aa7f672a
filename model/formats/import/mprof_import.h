// Turns a memory_profiler .dat file into a run. docs/mprof.md describes how its quirks are read.
#pragma once

#include "model/formats/import/import.h"
#include "model/formats/import/line_reader.h"

namespace tidemark {

Run importMprof(LineReader& lines, const ImportOptions& options);

} // namespace tidemark

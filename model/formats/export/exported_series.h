// The curves of a run, for formats that hold nothing else.
#pragma once

#include "model/core/run.h"

namespace tidemark {

/// Its series, and the size of each owner and type as its censuses counted them.
std::map<SeriesKey, Series> seriesToExport(const Run& run);

} // namespace tidemark

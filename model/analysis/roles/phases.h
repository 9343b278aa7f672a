// Finds where work ends and shutdown or idleness begins.
#pragma once

#include "model/analysis/roles/lanes.h"

namespace tidemark {

/// What the heap and CPU time say of one life: before it tore its data down, and before its load ended.
Time workEndWithin(const Run& run, ProcessId process, TimeRange life, bool ended);

/// Whether a lane was there for a good part of the run, and at its end. Any job grows while it works.
bool lastsToTheEnd(const Run& run, const Lane& lane);

/// When the last of the run's lasting roles had been started.
Time workStartOf(const Run& run, const Lanes& lanes);

/// Of one process, or of the run: when a good part of its memory had stopped working.
Time workEndOf(const Run& run, const Lanes& lanes, ProcessId process = ProcessId::Tree);

} // namespace tidemark

// Judges a process whose runtime collects garbage.
//
// Its pages say little: a heap that was touched in advance hides a leak, and one that is being touched for the first
// time looks like one. So the heap is judged by what survives collections, and the rest of the process apart from it.
#pragma once

#include "model/analysis/curve/shape.h"
#include "model/core/run.h"

namespace tidemark {

enum class Witness { Held, LiveHeap, OutsideHeap };

bool hasCollectedHeap(const Run& run, ProcessId process);
/// Replaces the trend of `shape`, which shapeOf() gave for this series and these options.
Witness judgeCollectedHeap(const Run& run, ProcessId process, const Series& series, ShapeOptions options, Shape& shape);

} // namespace tidemark

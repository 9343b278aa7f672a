// Java 11 and later on HotSpot: the heap from its counters file, and with leave, histograms and old-object samples.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::jvm {

std::unique_ptr<Runtime> open(const Target& target);

void classFrame(SourceFrame& frame);

} // namespace tidemark::jvm

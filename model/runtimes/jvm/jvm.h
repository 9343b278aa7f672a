// Java on HotSpot: the heap's figures from its counters, its objects from its memory, and with leave, their lines.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::jvm {

std::unique_ptr<Runtime> open(const Target& target);

void classFrame(SourceFrame& frame);

} // namespace tidemark::jvm

// ZGC, which leaves references to an object as they are when it moves it, and keeps tables of what went where.
#pragma once

#include "model/runtimes/jvm/collector.h"

namespace tidemark::jvm {

std::unique_ptr<Collector> zCollectorOf(const VmStructs& vm, TargetMemory& memory);

} // namespace tidemark::jvm

// Go 1.19 and later on x86-64: the live heap, the heap profile and the goroutines, read from outside.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::go {

std::unique_ptr<Runtime> open(const Target& target);

/// Whether Go's linker made this program file.
bool builtIt(const Descriptor& file);

void classFrame(SourceFrame& frame);

} // namespace tidemark::go

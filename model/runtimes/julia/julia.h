// Julia: the live heap, read from outside. Its compiler writes ordinary debug information, so the agent's stacks have
// its functions and lines.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::julia {

/// Makes Julia leave that information where a debugger finds it, for the code that it compiles as it runs.
void prepareForAgent(std::map<std::string, std::string>& environment);

std::unique_ptr<Runtime> open(const Target& target);

/// If the frame is of Julia code, gives it the names that its author knows.
void adoptFrame(SourceFrame& frame);

void classFrame(SourceFrame& frame);

} // namespace tidemark::julia

// Counts a Python program's objects by owner, type and stack, from outside and without stopping it.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::python {

std::unique_ptr<Runtime> open(const Target& target);
/// Says where the script is that the agent gives to a Jupyter kernel.
void prepareForAgent(std::map<std::string, std::string>& environment);

} // namespace tidemark::python

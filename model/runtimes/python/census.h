// Counts a Python program's objects by type and by owner, from outside and without stopping it.
#pragma once

#include "model/runtimes/python/interpreter.h"
#include "model/runtimes/runtime.h"

namespace tidemark::python {

/// Empty if the interpreter was starting or ending. Throws an Error whose cause is a clause about the process.
std::optional<Census> takeCensus(int pid, const Interpreter& interpreter, CensusBudget budget = CensusBudget());

std::unique_ptr<Runtime> open(const Target& target);

} // namespace tidemark::python

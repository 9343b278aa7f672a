// The objects that are known by a name of their own: globals, class attributes, caches and locals.
#pragma once

#include "model/runtimes/python/graph_reader.h"
#include "model/runtimes/python/lasting_locals.h"

namespace tidemark::python {

/// Gives the graph its tiers of roots. Returns the number of calls that have not returned, of each function that has
/// several.
std::vector<Fill> addRoots(Heap& heap, std::span<const CallStack> stacks, LastingLocals& lasting);

/// By its globals. The main module goes by the name of its script.
std::string nameOfModule(Objects& objects, Address globals);

/// Whether these are the globals in which IPython runs cells.
bool isIPythons(std::span<const Attribute> globals);
/// Of such globals: Out, and _, __, _7 and their kin, which have the same results.
bool isOutputHistory(const std::string& name);
/// Of such globals, those that lead to the shell.
bool isIPythonsOwn(const std::string& name);

} // namespace tidemark::python

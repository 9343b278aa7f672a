// For a process with several heaps that are read one by one.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark {

/// Adds the holdings, stacks and figures of `part` to `whole`. Owners and types of the same name become one.
void addReading(HeapReading& whole, HeapReading part);

} // namespace tidemark

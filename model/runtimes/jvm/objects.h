// Turns a JVM's answers about its objects into a census.
#pragma once

#include "model/runtimes/jvm/flight_file.h"
#include "model/runtimes/runtime.h"

namespace tidemark::jvm {

/// What GC.class_histogram prints.
Tally parseHistogram(std::string_view text);

/// Adds the stacks and the owners of a flight recording's old-object samples. They are drawn from the objects that
/// have been allocated and kept since it began, so they share out what the heap has `gained` since then.
void addOldObjects(const FlightFile& file, Bytes gained, Census& census);

/// For each thread that started during the recording, by its id inside the target's namespace, who started it.
std::map<int, std::vector<SourceFrame>> threadStartsIn(const FlightFile& file);

} // namespace tidemark::jvm

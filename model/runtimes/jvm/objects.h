// Turns a JVM's answers about its objects into a census.
#pragma once

#include "model/runtimes/jvm/flight_file.h"
#include "model/runtimes/runtime.h"

namespace tidemark::jvm {

/// What GC.class_histogram prints. Throws if it is not whole.
std::map<std::string, Count> parseHistogram(std::string_view text);

/// Whether a type in a histogram is an array of references.
bool holdsReferences(std::string_view type);

/// Adds the stacks of a flight recording's old-object samples, and their owners if the roots were searched. They are
/// drawn from the objects allocated and kept since it began, so they share out what the heap has `gained` since then.
void addOldObjects(const FlightFile& file, Bytes gained, bool withOwners, HeapReading& reading);

/// For each thread that started during the recording, by its id inside the target's namespace, who started it.
std::map<int, std::vector<SourceFrame>> threadStartsIn(const FlightFile& file);

} // namespace tidemark::jvm

// One census of a Go heap: its objects by owner, type and line.
#pragma once

#include "model/runtimes/go/paths.h"
#include "model/runtimes/go/profile.h"

namespace tidemark::go {

/// Finds the runtime's layouts and its spans. False if it has yet to start. Throws Unsupported if they are not what the
/// reader knows.
bool findHeap(Program& program, TargetMemory& memory, std::span<const Mapping> segments);

/// The same, and finds the globals in the program's file. Adds a sentence for what that lacks.
bool describe(Program& program, const ProcessImage& image, const Mapping& executable, CensusBudget& budget,
              std::vector<std::string>& notSeen);

/// None if the reading was torn.
std::optional<HeapReading> readHeap(Program& program, Profile& profile, LastingPaths& lasting, TargetMemory& memory);

} // namespace tidemark::go

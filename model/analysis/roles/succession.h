// Decides which process took over from which.
#pragma once

#include "model/core/run.h"

namespace tidemark {

/// For each process, in order of id, the one that replaced it; `Tree` if none did.
std::vector<ProcessId> successorsOf(const Run& run);

/// Whether a process is too small to be a service: a shell, `sleep` and their like.
bool isTiny(const Process& process);
/// A child that came and went. A run may have tens of thousands, and none has enough readings to be worth a search.
bool isBriefChild(const Process& process);

} // namespace tidemark

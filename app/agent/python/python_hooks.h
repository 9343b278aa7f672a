// Samples the small objects that pymalloc carves out of its arenas, where no malloc hook can see them.
#pragma once

#include <cstdint>

namespace tidemark::agent {

/// For a supported interpreter, before it starts or while it runs. Once only.
void hookPythonAllocators(bool running);

/// A new ring or a forked child needs a countdown of its own.
/// From now on, suiteHasEnded() watches the interpreter.
void expectEndOfSuite();
/// True once: at the first call after the interpreter has begun to shut down.
bool suiteHasEnded();

void restartPythonSampler(std::uint64_t seed, std::uint64_t interval, std::uint64_t large);

} // namespace tidemark::agent

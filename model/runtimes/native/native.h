// C, C++ and Rust: the blocks of malloc's heap by type and by owner, read from outside while the program runs.
#pragma once

#include "model/runtimes/runtime.h"

namespace tidemark::native {

std::unique_ptr<Runtime> open(const Target& target);

} // namespace tidemark::native

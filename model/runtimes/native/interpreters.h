// Recognises interpreters whose objects no runtime here can read. Their variables are not C's, so whichever global or
// stack reaches their memory is not its owner, and what seems lost may be held in a way of their own.
#pragma once

#include "model/runtimes/mappings.h"

#include <span>

namespace tidemark::native {

/// "Ruby", or empty for any other program.
std::string_view interpreterIn(std::string_view program, std::span<const Mapping> mappings);

} // namespace tidemark::native

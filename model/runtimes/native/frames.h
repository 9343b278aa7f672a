// Classes and names the frames of C, C++ and Rust.
#pragma once

#include "model/core/stacks.h"

namespace tidemark::native {

/// Without return type, template arguments and parameters: "ns::Cache::add".
std::string shortFunctionName(std::string_view demangled);

/// For any frame of machine code. A runtime may then claim it as its own.
void classFrame(SourceFrame& frame);

} // namespace tidemark::native

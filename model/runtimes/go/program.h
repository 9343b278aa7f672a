// What is known of a Go program for as long as it runs.
#pragma once

#include "model/runtimes/go/debug_variables.h"
#include "model/runtimes/go/layout.h"
#include "model/runtimes/go/variables.h"

namespace tidemark::go {

struct Program {
    Program(FunctionTable table, const Variables& found)
        : functions(std::move(table)), variables(found), types(functions.typeDescriptors()) {}

    FunctionTable functions;
    Variables variables;
    TypeTable types;
    // The rest is found by the first census.
    RuntimeLayout layout;
    Address spanList = 0;
    std::vector<Global> globals; ///< In rising order.
    std::optional<DebugVariables> debug;
};

} // namespace tidemark::go

// Finds CPython in a running process, and its threads.
#pragma once

#include "model/runtimes/python/layouts.h"
#include "model/runtimes/runtime.h"
#include "model/system/target_files.h"

#include <string>
#include <vector>

namespace tidemark::python {

struct Interpreter {
    Identity identity;
    Address runtime = 0;  ///< _PyRuntime.
    Address typeType = 0; ///< PyType_Type.
};

/// Its build is None for any other program.
Interpreter findInterpreter(const Target& target);

/// Why this interpreter cannot be read, as a clause and a sentence.
std::string whyUnsupported(Identity identity);

struct RuntimeState {
    std::vector<Address> interpreters;
    std::vector<Address> threads; ///< Oldest first.
};

/// Empty while it starts up or shuts down.
RuntimeState readRuntime(const Interpreter& interpreter, TargetMemory& memory);

/// The top-level package that a source file belongs to; for a lone script, its name.
std::string packageOf(std::string_view file, const TargetFiles& files);

} // namespace tidemark::python

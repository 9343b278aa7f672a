// Counts a Python program's objects by type and by owner, from outside and without stopping it.
#pragma once

#include "model/core/units.h"
#include "model/python/interpreter.h"

#include <map>
#include <optional>
#include <stop_token>

namespace tidemark::python {

struct Tally {
    std::map<std::string, Bytes> bytes;
    std::map<std::string, std::int64_t> counts;
};

struct Census {
    Tally types;
    Tally owners;
    std::map<std::string, Bytes> holdings; ///< For each pair of a type and an owner.
    std::vector<std::string> fullCaches;   ///< Owners that are an lru_cache with all the entries it may have.
    bool partlyInSwap = false;
};

/// Empty if the interpreter was starting or ending. Throws an Error whose cause is a clause about the process.
std::optional<Census> takeCensus(int pid, const Interpreter& interpreter, const std::stop_token& stop = {});

} // namespace tidemark::python

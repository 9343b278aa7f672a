// The calls that each thread is in, read while it goes on calling and returning.
#pragma once

#include "model/runtimes/python/objects.h"

namespace tidemark::python {

struct Call {
    Address frame = 0;
    Address code = 0;
    Address globals = 0;
    bool isCoroutine = false;
    std::vector<Attribute> locals; ///< For one that is a cell, what is in that.
};

/// Outermost first.
using CallStack = std::vector<Call>;

Call callAt(Objects& objects, Address frame);

/// Each has the calls that two looks agreed on. It empties the copy of the memory.
std::vector<CallStack> readCallStacks(Objects& objects, std::span<const Address> threads);

} // namespace tidemark::python

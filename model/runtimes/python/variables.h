// Which sampled blocks the variables of the user's running code lead to.
#pragma once

#include "model/runtimes/python/call_stacks.h"

namespace tidemark::python {

/// A block counts for the first that leads to it: a global before a local, and a caller's before its callee's.
std::vector<HeldByVariable> readVariables(Objects& objects, std::span<const CallStack> stacks,
                                          std::span<const SampledBlock> samples, Glance glance);

} // namespace tidemark::python

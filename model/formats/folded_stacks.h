// Stacks as "outer;inner bytes" lines, which flamegraph.pl, speedscope and others read.
#pragma once

#include "model/core/stacks.h"

namespace tidemark {

std::string foldedStacks(const HeapProfile& profile);

} // namespace tidemark

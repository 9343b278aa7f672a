// Counts a heap's objects by class in one pass over its spaces. It takes no memory to speak of, and a collection spoils
// little of it, but it knows no owners and counts garbage too.
#pragma once

#include "model/runtimes/jvm/copied_heap.h"

namespace tidemark::jvm {

/// By class. Eden is left out, since nearly all of it is garbage.
std::vector<Count> countByWalking(const std::vector<Space>& spaces, PageReader& reader, const ObjectLayout& layout,
                                  Classes& classes, CensusBudget& budget);

} // namespace tidemark::jvm

// Which of the program's variables held the blocks that were live at a moment.
#pragma once

#include "model/analysis/holders/heap_profile.h"

namespace tidemark {

struct Variable {
    std::string name; ///< "raw in main()".
    Bytes bytes = 0;  ///< At least this much.
};

/// By stack and by name. It has only what was seen while the heap stood near its size at `time`.
using VariablesByStack = std::map<StackId, std::map<std::string, Bytes>>;
VariablesByStack variablesAt(const Run& run, const HeapProfile& live, Time time);

/// Largest first.
std::vector<Variable> rankedVariables(const std::map<std::string, Bytes>& sizes);

} // namespace tidemark

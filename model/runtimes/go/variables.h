// Finds the Go runtime's variables in the code that uses them, since a stripped program has no names for them.
#pragma once

#include "model/runtimes/elf_file.h"
#include "model/runtimes/go/function_table.h"

namespace tidemark::go {

/// 0 for one that was not found.
struct Variables {
    Address controller = 0; ///< It begins with GOGC, and then the memory limit.
    Address heapMarked = 0;
    Address buckets = 0;
    Address profileRate = 0;
    Address goroutines = 0; ///< A slice.
};

Variables variablesOf(TargetMemory& memory, const FunctionTable& table, const ElfFile& program);

} // namespace tidemark::go

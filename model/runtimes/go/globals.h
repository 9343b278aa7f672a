// A Go program's global variables, by name.
#pragma once

#include "model/runtimes/elf_file.h"
#include "model/runtimes/go/function_table.h"
#include "model/runtimes/go/types.h"

namespace tidemark::go {

/// One that can hold pointers. In a list of them, which is in rising order, it ends where the next begins.
struct Global {
    Address address = 0;
    std::string name;    ///< As its source has it.
    std::string package; ///< Empty for data that is not known to be any variable's.
    Address user = 0;    ///< Where it has no symbol, the end of an instruction that uses it. Its name is then empty.
    const Type* type = nullptr;
};

std::vector<Global> globalsInSymbols(const FunctionTable& table, const ElfFile& program);
/// For a stripped program. Each is named after a function that uses it, and its parts may count as several.
std::vector<Global> globalsInCode(TargetMemory& memory, const FunctionTable& table, const ElfFile& program);

/// In `var store = &Store{}` the compiler puts the struct among the globals too, without a symbol. This adds those,
/// under the names of what points to them, and nameless ones for all other data.
void addStaticObjects(std::vector<Global>& globals, const FunctionTable& table, TypeTable& types, TargetMemory& memory);

} // namespace tidemark::go

// Turns addresses in one ELF file into functions, files and lines.
#pragma once

#include "model/core/stacks.h"
#include "model/system/descriptor.h"

#include <memory>
#include <unordered_map>

namespace tidemark {

/// C++ or Rust; any other name comes back as it is.
std::string demangled(const char* symbol);

/// The build id of an ELF file, as bytes; empty if it has none.
std::string buildIdOf(const Descriptor& file);

class ModuleSymbols {
public:
    /// Keeps the open file, so that it does not matter if the binary is replaced. Reads nothing until asked.
    /// Without a file, frames are named by module and offset.
    ModuleSymbols(std::string path, Descriptor file);
    ~ModuleSymbols();

    /// Innermost first: the functions inlined at `address`, then the one that holds them. Never empty.
    /// `address` is as the file has it, without the load bias.
    const std::vector<SourceFrame>& framesAt(std::uint64_t address);

private:
    class Tables;

    std::string m_path;
    Descriptor m_file;
    std::unique_ptr<Tables> m_tables;
    std::unordered_map<std::uint64_t, std::vector<SourceFrame>> m_known;
};

} // namespace tidemark

// Turns addresses in one ELF file into functions, files and lines.
#pragma once

#include "model/core/stacks.h"
#include "model/system/target_files.h"

#include <memory>
#include <unordered_map>

namespace tidemark {

/// C++ or Rust; any other name comes back as it is.
std::string demangled(const char* symbol);

class ModuleSymbols {
public:
    /// Keeps the open file, so that it does not matter if the binary is replaced. Reads nothing until asked.
    /// Without a file, frames are named by module and offset. Separate debug files are looked for among `files`.
    /// `base` is for an object file whose sections were given their places by a JIT: the lowest of those.
    ModuleSymbols(std::string path, Descriptor file, TargetFiles files, std::uint64_t base = 0);
    ~ModuleSymbols();

    /// Innermost first: the functions inlined at `address`, then the one that holds them. Never empty.
    /// `address` is as the file has it, without the load bias.
    const std::vector<SourceFrame>& framesAt(std::uint64_t address);

private:
    class Tables;

    std::string m_path;
    Descriptor m_file;
    TargetFiles m_files;
    std::uint64_t m_base;
    std::unique_ptr<Tables> m_tables;
    std::unordered_map<std::uint64_t, std::vector<SourceFrame>> m_known;
};

} // namespace tidemark

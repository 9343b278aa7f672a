// The table of functions and lines that every Go program carries, stripped or not.
#pragma once

#include "model/runtimes/elf_file.h"
#include "model/runtimes/runtime.h"

#include <span>

namespace tidemark::go {

class FunctionTable {
public:
    /// Finds the runtime's description of the program among its data, by its shape.
    static std::optional<FunctionTable> find(TargetMemory& memory, const ElfFile& program);

    /// Where each of these functions begins and ends. Those that the program lacks are left out.
    std::map<std::string, Mapping> rangesOf(TargetMemory& memory, std::span<const std::string_view> names) const;
    /// The call that returns to this address.
    const SourceFrame& frameAt(TargetMemory& memory, Address returnAddress);

private:
    Address entryOf(TargetMemory& memory, std::uint64_t index) const;
    Address recordOf(TargetMemory& memory, std::uint64_t index) const;
    /// What one of a function's tables says for the instruction at this distance from its entry, or -1.
    std::int64_t valueAt(TargetMemory& memory, std::uint32_t table, Address distance) const;
    std::uint32_t nameAt(TargetMemory& memory, Address record, Address distance) const;

    bool m_before120 = false;
    Address m_names = 0;
    std::uint64_t m_namesSize = 0;
    Address m_units = 0;
    Address m_files = 0;
    Address m_values = 0;
    Address m_records = 0;
    Address m_index = 0;
    std::uint64_t m_count = 0;
    Address m_text = 0;
    Address m_functionData = 0;
    std::string m_standardFolder;
    std::map<Address, SourceFrame> m_frames;
};

} // namespace tidemark::go

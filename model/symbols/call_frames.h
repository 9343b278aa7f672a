// How to get from a function's frame to its caller's, from a file's unwind tables.
#pragma once

#include "model/system/descriptor.h"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

struct Elf;
struct Dwarf_CFI_s;

namespace tidemark {

/// Registers are those of x86-64, as DWARF numbers them.
struct FrameRule {
    static constexpr unsigned kFramePointer = 6;
    static constexpr unsigned kStackPointer = 7;
    static constexpr unsigned kReturnAddress = 16;
    static constexpr unsigned kRegisters = 17;

    /// The frame's address is this register plus this offset.
    unsigned base = kStackPointer;
    std::int64_t offset = 0;
    /// Where the caller's registers were saved, from the frame's address. The outermost frame has no return address.
    std::array<std::optional<std::int32_t>, kRegisters> saved{};
};

class CallFrames {
public:
    /// It does not keep the file open: a recording may have hundreds of these.
    explicit CallFrames(const Descriptor& file);

    /// `address` is as the file has it. Null if it is in no function, or the rule is an unusual one.
    const FrameRule* ruleAt(std::uint64_t address);

private:
    std::unique_ptr<Elf, int (*)(Elf*)> m_elf;
    std::unique_ptr<Dwarf_CFI_s, int (*)(Dwarf_CFI_s*)> m_tables;
    std::unordered_map<std::uint64_t, FrameRule> m_rules;
};

} // namespace tidemark

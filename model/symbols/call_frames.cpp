#include "model/symbols/call_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

namespace tidemark {

CallFrames::CallFrames(const Descriptor& file)
    : m_elf(elf_begin(file.number(), ELF_C_READ_MMAP, nullptr), elf_end),
      m_tables(m_elf ? dwarf_getcfi_elf(m_elf.get()) : nullptr, dwarf_cfi_end) {
    elf_cntl(m_elf.get(), ELF_C_FDDONE);
}

const FrameRule* CallFrames::ruleAt(std::uint64_t address) {
    if (const auto known = m_rules.find(address); known != m_rules.end())
        return &known->second;
    Dwarf_Frame* found = nullptr;
    if (!m_tables || dwarf_cfi_addrframe(m_tables.get(), address, &found) != 0)
        return nullptr;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (dwarf_frame_cfa(found, &steps, &count) != 0 || count != 1 || steps[0].atom != DW_OP_bregx ||
        steps[0].number >= FrameRule::kRegisters)
        return nullptr;
    FrameRule rule{unsigned(steps[0].number), std::int64_t(steps[0].number2)};
    for (unsigned number = 0; number < FrameRule::kRegisters; ++number) {
        Dwarf_Op room[3];
        if (dwarf_frame_register(found, int(number), room, &steps, &count) == 0 && count == 2 &&
            steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst)
            rule.saved[number] = std::int32_t(steps[1].number);
    }
    return &(m_rules[address] = rule);
}

} // namespace tidemark

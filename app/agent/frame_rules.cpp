#include "app/agent/frame_rules.h"

#include "model/protocol/cpu.h"

#include <algorithm>
#include <cstring>
#include <dwarf.h>

namespace tidemark::agent {
namespace {

struct Cursor {
    const std::uint8_t* next;

    template <typename T>
    T fixed() {
        T value;
        std::memcpy(&value, next, sizeof value);
        next += sizeof value;
        return value;
    }

    std::int64_t leb(bool isSigned = false) {
        std::uint64_t value = 0;
        unsigned shift = 0;
        do {
            value |= std::uint64_t(*next & 0x7F) << (shift & 63);
            shift += 7;
        } while (*next++ & 0x80);
        return std::int64_t(isSigned && next[-1] & 0x40 && shift < 64 ? value | ~std::uint64_t(0) << shift : value);
    }

    /// The number only; whatever it is relative to is not added.
    std::int64_t encoded(std::uint8_t encoding) {
        switch (encoding & 0x07) {
        case DW_EH_PE_uleb128:
            return leb(encoding & DW_EH_PE_signed);
        case DW_EH_PE_udata2:
            return fixed<std::uint16_t>();
        case DW_EH_PE_udata4:
            return fixed<std::uint32_t>();
        default:
            return fixed<std::int64_t>();
        }
    }
};

/// Runs the call frame instructions, following only the frame's base and the frame pointer.
class Interpreter {
public:
    Interpreter(std::uintptr_t start, std::uintptr_t pc) : m_location(start), m_pc(pc) {}

    /// Reads the common entry and runs its instructions. False if it is of a kind that we do not follow.
    bool begin(Cursor common);
    bool runEntry(Cursor entry, const std::uint8_t* end);
    FrameRule rule() const;

private:
    static constexpr std::int64_t kUnfollowable = INT64_MIN;

    struct Row {
        FrameRule::Base base = FrameRule::Unknown;
        std::int64_t offset = 0;
        std::int64_t savedFramePointer = 0;
        std::int64_t returnAddress = 0;
    };

    bool run(Cursor code, const std::uint8_t* end);
    bool step(std::uint8_t operation, Cursor& code);
    bool stepBase(std::uint8_t operation, Cursor& code);
    void setBase(std::uint64_t reg) {
        m_row.base = reg == cpu::kStackPointer   ? FrameRule::StackPointer
                     : reg == cpu::kFramePointer ? FrameRule::FramePointer
                                                 : FrameRule::Unknown;
    }
    void setSaved(std::uint64_t reg, std::int64_t offset) {
        if (reg == cpu::kFramePointer)
            m_row.savedFramePointer = offset;
        else if (reg == m_returnRegister)
            m_row.returnAddress = offset;
    }
    void restore(std::uint64_t reg) {
        setSaved(reg, reg == m_returnRegister ? m_initial.returnAddress : m_initial.savedFramePointer);
    }

    std::uintptr_t m_location;
    std::uintptr_t m_pc;
    std::int64_t m_codeUnit = 1;
    std::int64_t m_dataUnit = 1;
    std::uint64_t m_returnRegister = 0;
    std::uint8_t m_addressEncoding = DW_EH_PE_absptr;
    bool m_augmented = false;
    Row m_row;
    Row m_initial;
    Row m_remembered[4];
    std::size_t m_depth = 0;
};

bool Interpreter::begin(Cursor common) {
    const auto length = common.fixed<std::uint32_t>();
    const std::uint8_t* end = common.next + length;
    common.next += 5; // The id and the version.
    const char* augmentation = reinterpret_cast<const char*>(common.next);
    common.next += std::strlen(augmentation) + 1;
    m_codeUnit = common.leb();
    m_dataUnit = common.leb(true);
    m_returnRegister = common.leb();
    m_augmented = *augmentation == 'z';
    if (m_augmented) {
        const std::int64_t size = common.leb();
        Cursor data = common;
        common.next += size;
        for (const char* letter = augmentation + 1; *letter; ++letter) {
            if (*letter == 'R')
                m_addressEncoding = data.fixed<std::uint8_t>();
            else if (*letter == 'P')
                data.encoded(data.fixed<std::uint8_t>());
            else if (*letter == 'L')
                ++data.next;
            else
                return false; // 'S' is a signal frame.
        }
    }
    const bool understood = length != UINT32_MAX && (m_augmented || !*augmentation) && run(common, end);
    m_initial = m_row;
    return understood;
}

bool Interpreter::runEntry(Cursor entry, const std::uint8_t* end) {
    entry.encoded(m_addressEncoding);
    const auto size = std::uintptr_t(entry.encoded(m_addressEncoding));
    if (m_augmented) {
        const std::int64_t skipped = entry.leb();
        entry.next += skipped;
    }
    return m_pc - m_location < size && run(entry, end);
}

bool Interpreter::run(Cursor code, const std::uint8_t* end) {
    while (code.next < end && m_location <= m_pc) {
        const auto operation = code.fixed<std::uint8_t>();
        const std::uint8_t operand = operation & 0x3F;
        if (operation - operand == DW_CFA_advance_loc)
            m_location += operand * m_codeUnit;
        else if (operation - operand == DW_CFA_offset)
            setSaved(operand, code.leb() * m_dataUnit);
        else if (operation - operand == DW_CFA_restore)
            restore(operand);
        else if (!step(operation, code))
            return false;
    }
    return true;
}

bool Interpreter::step(std::uint8_t operation, Cursor& code) {
    switch (operation) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc1:
        m_location += code.fixed<std::uint8_t>() * m_codeUnit;
        return true;
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        m_location += code.encoded(operation == DW_CFA_advance_loc2 ? DW_EH_PE_udata2 : DW_EH_PE_udata4) * m_codeUnit;
        return true;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf: {
        const std::int64_t reg = code.leb();
        setSaved(reg, code.leb(operation == DW_CFA_offset_extended_sf) * m_dataUnit);
        return true;
    }
    case DW_CFA_restore_extended:
        restore(code.leb());
        return true;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        setSaved(code.leb(), 0);
        return true;
    case DW_CFA_register:
    case DW_CFA_expression:
    case DW_CFA_val_expression: {
        setSaved(code.leb(), kUnfollowable);
        const std::int64_t operand = code.leb();
        code.next += operation == DW_CFA_register ? 0 : operand;
        return true;
    }
    case DW_CFA_remember_state:
        if (m_depth == std::size(m_remembered))
            return false;
        m_remembered[m_depth++] = m_row;
        return true;
    case DW_CFA_restore_state:
        if (m_depth == 0)
            return false;
        m_row = m_remembered[--m_depth];
        return true;
    case DW_CFA_GNU_args_size:
        code.leb();
        return true;
    default:
        return stepBase(operation, code);
    }
}

bool Interpreter::stepBase(std::uint8_t operation, Cursor& code) {
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_register)
        setBase(code.leb());
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset) {
        m_row.offset = code.leb();
    } else if (operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_offset_sf) {
        m_row.offset = code.leb(true) * m_dataUnit;
    } else if (operation == DW_CFA_def_cfa_expression) {
        const std::int64_t size = code.leb();
        Cursor expression = code;
        code.next += size;
        const bool fromFramePointer = expression.fixed<std::uint8_t>() == DW_OP_breg0 + cpu::kFramePointer;
        m_row.offset = fromFramePointer ? -expression.leb(true) : 0;
        m_row.base = fromFramePointer && *expression.next == DW_OP_deref && expression.next + 1 == code.next
                         ? FrameRule::Realigned
                         : FrameRule::Unknown;
    } else {
        return operation == DW_CFA_def_cfa_register;
    }
    return true;
}

FrameRule Interpreter::rule() const {
    const std::int64_t saved =
        m_row.base == FrameRule::Realigned || m_row.savedFramePointer == kUnfollowable ? 0 : -m_row.savedFramePointer;
    if (m_row.returnAddress != -8 || m_row.offset < 0 || m_row.offset >= 8 << 22 || m_row.offset % 8 != 0 ||
        saved < 0 || saved >= 8 << 8)
        return {};
    return {m_row.base, std::uint32_t(m_row.offset / 8), std::uint32_t(saved / 8)};
}

/// Bun's builds have .eh_frame removed, and keep the index that points to where it was.
bool wasStripped(const LoadedModule& module, std::uintptr_t address) {
    const std::span segments = module.segments();
    return !segments.empty() && std::ranges::none_of(segments, [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD && address - module.map->l_addr - segment.p_vaddr < segment.p_filesz;
    });
}

} // namespace

FrameRule frameRuleAt(std::uintptr_t pc, const LoadedModule& module) {
    struct Entry {
        std::int32_t start;
        std::int32_t description;
    };
    // Linkers write the search table in this one encoding.
    const auto* index = static_cast<const std::uint8_t*>(module.frameIndex);
    if (!index || index[0] != 1 || index[2] != DW_EH_PE_udata4 || index[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return {};
    Cursor cursor{index + 4};
    cursor.encoded(index[1]);
    const auto count = cursor.fixed<std::uint32_t>();
    const std::span entries(reinterpret_cast<const Entry*>(cursor.next), count);
    const auto origin = reinterpret_cast<std::intptr_t>(index);
    const auto after = std::ranges::upper_bound(entries, std::intptr_t(pc) - origin, {},
                                                [](const Entry& e) { return std::intptr_t(e.start); });
    if (after == entries.begin() || wasStripped(module, origin + after[-1].description))
        return {};

    Cursor description{index + after[-1].description};
    const auto length = description.fixed<std::uint32_t>();
    const std::uint8_t* body = description.next;
    const Cursor common{body - description.fixed<std::uint32_t>()};
    Interpreter interpreter(origin + after[-1].start, pc);
    return length != UINT32_MAX && interpreter.begin(common) && interpreter.runEntry(description, body + length)
               ? interpreter.rule()
               : FrameRule{};
}

} // namespace tidemark::agent

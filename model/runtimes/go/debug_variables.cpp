#include "model/runtimes/go/debug_variables.h"

#include "model/runtimes/go/names.h"
#include "model/symbols/dwarf_entries.h"

#include <algorithm>
#include <gelf.h>

namespace tidemark::go {
namespace {

using namespace entries;

// Go's own attributes.
constexpr unsigned kAttributeKind = 0x2900;
constexpr unsigned kAttributeElement = 0x2902;
constexpr unsigned kAttributeDescriptor = 0x2904;
constexpr unsigned kAttributeCaptured = 0x2907;

constexpr Bytes kLargestKeptOpen = 16 * kMiB;
/// Unpacking then takes a quarter of what censuses may.
constexpr int kRestPerUnpacking = 400;
constexpr std::uint64_t kLargestLocal = 4096;

__attribute__((noreturn)) void giveUpOnGoDwarf() {
    throw std::bad_alloc();
}

/// libdw unpacks every section that it knows, and these are a third of the work.
void hideUnusedSections(Elf* elf) {
    std::size_t names = 0;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header{};
        const char* name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : nullptr;
        header.sh_type = SHT_NOBITS;
        if (name && (std::string_view(name) == ".debug_line" || std::string_view(name) == ".debug_frame"))
            gelf_update_shdr(section, &header);
    }
}

std::uint64_t numberOf(Dwarf_Die die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    if (dwarf_attr(&die, name, &attribute) && dwarf_formudata(&attribute, &value) != 0)
        dwarf_formaddr(&attribute, &value);
    return value;
}

/// One that has moved to the heap is a pointer, with a name that says so.
std::string_view variableName(Dwarf_Die variable) {
    return nameOf(variable).substr(nameOf(variable).starts_with('&') ? 1 : 0);
}

std::span<const Dwarf_Op> locationOf(Dwarf_Die variable, Address code) {
    Dwarf_Attribute attribute;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (!dwarf_attr(&variable, DW_AT_location, &attribute))
        return {};
    // Go gives a fixed place in a form of DWARF 2, which libdw refuses in a later unit. A short one has the same bytes.
    if (Dwarf_Block block;
        attribute.form == DW_FORM_block1 && dwarf_formblock(&attribute, &block) == 0 && block.length < 128)
        attribute.form = DW_FORM_exprloc;
    const bool found = dwarf_getlocation_addr(&attribute, code, &steps, &count, 1) == 1;
    return {steps, found ? count : 0};
}

/// A call keeps nothing in registers, so only the pieces in the frame count.
std::vector<Local::Piece> piecesOf(std::span<const Dwarf_Op> location, std::uint64_t size) {
    std::vector<Local::Piece> pieces;
    std::uint64_t reached = 0;
    std::optional<std::int64_t> place;
    const auto add = [&](std::uint64_t bytes) {
        bytes = std::min(bytes, size - reached);
        if (place && *place % 8 == 0 && reached % 8 == 0 && bytes >= 8)
            pieces.push_back({reached / 8, bytes / 8, *place / 8});
        reached += bytes;
        place.reset();
    };
    for (const Dwarf_Op& step : location) {
        if (step.atom == DW_OP_piece)
            add(step.number);
        else if (step.atom == DW_OP_fbreg || step.atom == DW_OP_call_frame_cfa)
            place = step.atom == DW_OP_fbreg ? std::int32_t(step.number) : 0;
        else
            place.reset();
    }
    add(size);
    return pieces;
}

} // namespace

DebugVariables::DebugVariables(Descriptor file, Bytes cost, Address bias, TypeTable& types)
    : m_file(std::move(file)), m_cost(cost), m_bias(bias), m_types(types), m_elf(nullptr, elf_end),
      m_dwarf(nullptr, dwarf_end) {}

bool DebugVariables::open(CensusBudget& budget) {
    if (m_dwarf || monotonicNow() < m_closedUntil || m_cost > budget.room() / 2)
        return m_dwarf != nullptr;
    budget.take(m_cost);
    const Time used = readClock(CLOCK_THREAD_CPUTIME_ID);
    m_elf.reset(elf_begin(m_file.number(), ELF_C_READ_MMAP_PRIVATE, nullptr));
    hideUnusedSections(m_elf.get());
    m_dwarf.reset(m_elf ? dwarf_begin_elf(m_elf.get(), DWARF_C_READ, nullptr) : nullptr);
    m_unpacking = readClock(CLOCK_THREAD_CPUTIME_ID) - used;
    if (m_dwarf)
        dwarf_new_oom_handler(m_dwarf.get(), giveUpOnGoDwarf); // Its own would exit.
    else
        m_closedUntil = Time::max();
    return m_dwarf != nullptr;
}

void DebugVariables::rest() {
    if (!m_dwarf || m_cost <= kLargestKeptOpen)
        return;
    m_dwarf.reset();
    m_elf.reset();
    m_closedUntil = monotonicNow() + kRestPerUnpacking * m_unpacking;
}

void DebugVariables::describe(TargetMemory& memory, std::span<Global> globals) {
    const auto describeGlobal = [&](Dwarf_Die variable) {
        const auto location = locationOf(variable, 0);
        if (location.size() != 1 || location[0].atom != DW_OP_addr)
            return;
        for (Global& global : std::ranges::equal_range(globals, location[0].number + m_bias, {}, &Global::address))
            global.type = typeOf(memory, variable, 0);
    };
    Dwarf_CU* unit = nullptr;
    for (Dwarf_Die top;
         open(memory.budget()) && dwarf_get_units(m_dwarf.get(), unit, &unit, nullptr, nullptr, &top, nullptr) == 0;) {
        if (dwarf_srclang(&top) != DW_LANG_Go)
            continue;
        forEachChild(top, [&](Dwarf_Die die) {
            memory.budget().step();
            if (Dwarf_Addr entry = 0; dwarf_tag(&die) == DW_TAG_subprogram && dwarf_lowpc(&die, &entry) == 0)
                m_functions.emplace_back(entry + m_bias, dwarf_dieoffset(&die));
            else if (dwarf_tag(&die) == DW_TAG_variable)
                describeGlobal(die);
        });
    }
    std::ranges::sort(m_functions);
    m_types.finish(memory);
}

const Type* DebugVariables::typeOf(TargetMemory& memory, Dwarf_Die holder, int depth) {
    const auto die = referenceOf(holder, DW_AT_type);
    return die ? describedType(memory, *die, depth) : nullptr;
}

const Type* DebugVariables::describedType(TargetMemory& memory, Dwarf_Die die, int depth) {
    if (depth > kDeepest)
        return nullptr;
    // A named type is first another name for its own definition.
    if (dwarf_tag(&die) == DW_TAG_typedef && !dwarf_hasattr(&die, kAttributeKind))
        return typeOf(memory, die, depth + 1);
    if (const auto known = m_described.find(dwarf_dieoffset(&die)); known != m_described.end())
        return known->second;
    // Go's linker gives the descriptor's offset, and the system's may make an address of that.
    const Address stated = numberOf(die, kAttributeDescriptor);
    const std::uint64_t size = numberOf(die, DW_AT_byte_size);
    for (const Address base : {m_types.descriptors().start, m_bias})
        if (const Type* type = stated ? m_types.begin(memory, base + stated) : nullptr;
            type && (size == 0 || size == type->size))
            return m_described[dwarf_dieoffset(&die)] = type;
    // The linker drops the descriptors that no code needs.
    Type& type = m_types.add();
    m_described[dwarf_dieoffset(&die)] = &type;
    fillIn(memory, die, type, depth + 1);
    return &type;
}

void DebugVariables::fillIn(TargetMemory& memory, Dwarf_Die die, Type& type, int depth) {
    using enum Type::Kind;
    type.kind = dwarf_tag(&die) == DW_TAG_pointer_type ? Pointer : kindOfReflect(numberOf(die, kAttributeKind));
    type.name = withoutPaths(nameOf(die));
    type.size = sizeOfKind(type.kind) > 0 ? sizeOfKind(type.kind) : numberOf(die, DW_AT_byte_size);
    if (type.kind == Pointer || type.kind == Array) {
        type.element = typeOf(memory, die, depth);
    } else if (const auto element =
                   type.kind == Slice || type.kind == Channel ? referenceOf(die, kAttributeElement) : std::nullopt) {
        type.element = describedType(memory, *element, depth);
    } else if (type.kind == Struct) {
        if (!nameOf(die).starts_with("struct "))
            type.package = packageOf(nameOf(die));
        forEachChild(die, [&](Dwarf_Die member) {
            if (const Type* part = typeOf(memory, member, depth))
                type.fields.push_back(
                    {std::string(nameOf(member)), numberOf(member, DW_AT_data_member_location), part});
        });
    }
}

void DebugVariables::addLocals(TargetMemory& memory, Dwarf_Die scope, std::string_view function, Address code,
                               int depth, std::vector<Local>& locals) {
    forEachChild(scope, [&](Dwarf_Die die) {
        memory.budget().step();
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
            if (depth < kDeepest && dwarf_haspc(&die, code) == 1)
                addLocals(memory, die, tag == DW_TAG_lexical_block ? function : nameOf(die), code, depth + 1, locals);
            return;
        }
        const auto location = locationOf(die, code);
        const bool isVariable = tag == DW_TAG_variable || tag == DW_TAG_formal_parameter;
        const Type* type =
            isVariable && (tag == DW_TAG_variable || !location.empty()) ? typeOf(memory, die, 0) : nullptr;
        const std::string_view name = variableName(die); // Results and temporaries have only made-up ones.
        if (type && type->size <= kLargestLocal && !name.starts_with('~') && !name.starts_with('.'))
            locals.push_back({std::string(name), std::string(function), type, piecesOf(location, type->size)});
    });
}

std::optional<Dwarf_Die> DebugVariables::functionAt(Address entry, CensusBudget& budget) {
    const auto function = std::ranges::lower_bound(m_functions, std::pair(entry, Dwarf_Off()));
    Dwarf_Die die;
    const bool found = function != m_functions.end() && function->first == entry && open(budget) &&
                       dwarf_offdie(m_dwarf.get(), function->second, &die);
    return found ? std::optional(die) : std::nullopt;
}

const Type* DebugVariables::capturesOf(TargetMemory& memory, Address entry) {
    if (const auto known = m_captures.find(entry); known != m_captures.end())
        return known->second;
    const auto die = functionAt(entry, memory.budget());
    if (!die)
        return nullptr;
    std::vector<Type::Field> fields;
    std::uint64_t size = 0;
    forEachChild(*die, [&](Dwarf_Die variable) {
        const std::uint64_t offset = numberOf(variable, kAttributeCaptured);
        if (const Type* type = offset > 0 && offset < kLargestLocal ? typeOf(memory, variable, 0) : nullptr) {
            fields.push_back({std::string(variableName(variable)), offset, type});
            size = std::max(size, offset + type->size);
        }
    });
    Type* captures = fields.empty() ? nullptr : &m_types.add();
    if (captures)
        *captures = {.kind = Type::Kind::Struct, .number = captures->number, .size = size, .fields = std::move(fields)};
    m_types.finish(memory);
    return m_captures[entry] = captures;
}

std::span<const Local> DebugVariables::localsAt(TargetMemory& memory, Address entry, Address returnAddress) {
    if (const auto known = m_locals.find(returnAddress); known != m_locals.end())
        return known->second;
    const auto die = functionAt(entry, memory.budget());
    if (!die)
        return {};
    std::vector<Local> locals;
    addLocals(memory, *die, nameOf(*die), std::max(entry, returnAddress - 1) - m_bias, 0, locals);
    m_types.finish(memory);
    std::erase_if(locals, [](const Local& local) {
        return (local.pieces.empty() && local.type->kind != Type::Kind::Map) || local.type->slots.empty();
    });
    return m_locals[returnAddress] = std::move(locals);
}

} // namespace tidemark::go

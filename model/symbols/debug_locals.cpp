// The part of DebugInfo that finds a function's variables.
#include "model/core/text.h"
#include "model/symbols/debug_info.h"
#include "model/symbols/dwarf_entries.h"

#include <fmt/format.h>
#include <span>

namespace tidemark {
namespace {

using Piece = LocalVariable::Piece;

std::span<const Dwarf_Op> expressionAt(Dwarf_Die die, unsigned attribute, std::uint64_t address) {
    Dwarf_Attribute value;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (!dwarf_attr(&die, attribute, &value) || dwarf_getlocation_addr(&value, address, &steps, &count, 1) != 1)
        return {};
    return {steps, count};
}

/// Anything that has to be computed is unknown.
Piece placeOf(std::span<const Dwarf_Op> steps, std::span<const Dwarf_Op> frameBase) {
    if (steps.size() != 1)
        return {};
    const unsigned atom = steps[0].atom;
    const auto offset = std::int64_t(steps[0].number);
    if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
        return {Piece::InRegister, atom - DW_OP_reg0};
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return {Piece::AtRegister, atom - DW_OP_breg0, offset};
    if (atom != DW_OP_fbreg || frameBase.size() != 1)
        return {};
    if (frameBase[0].atom == DW_OP_call_frame_cfa)
        return {Piece::AtFrame, 0, offset};
    const Piece base = placeOf(frameBase, {});
    return base.place == Piece::InRegister ? Piece{Piece::AtRegister, base.number, offset} : Piece{};
}

std::vector<Piece> piecesOf(std::span<const Dwarf_Op> steps, std::span<const Dwarf_Op> frameBase, std::uint64_t size) {
    std::vector<Piece> pieces;
    std::size_t first = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i].atom != DW_OP_piece)
            continue;
        pieces.push_back(placeOf(steps.subspan(first, i - first), frameBase));
        pieces.back().size = steps[i].number;
        first = i + 1;
    }
    if (pieces.empty()) {
        pieces.push_back(placeOf(steps, frameBase));
        pieces.back().size = size;
    }
    return pieces;
}

std::string scopeOf(Dwarf_Die variable, Dwarf_Die function) {
    const std::string_view name = entries::withoutArguments(entries::nameOf(function));
    const bool isLambda = name.empty() || name.starts_with("operator") || name.starts_with('{');
    int line = 0;
    if (const char* file = isLambda && dwarf_decl_line(&variable, &line) == 0 ? dwarf_decl_file(&variable) : nullptr)
        return fmt::format("at {}:{}", baseName(file), line);
    return fmt::format("in {}{}", name, name.ends_with(')') ? "" : "()");
}

template <typename Index>
const Dwarf_Die* codeAt(const Index& index, std::uint64_t address) {
    const auto after = index.upper_bound(address);
    return after != index.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second.die : nullptr;
}

} // namespace

void DebugInfo::indexFunctions(Dwarf_Die parent, CodeIndex& functions, int depth) {
    entries::forEachChild(parent, [&](Dwarf_Die child) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            entries::forEachRange(child, [&](Dwarf_Addr start, Dwarf_Addr end) { functions[start] = {end, child}; });
        if (depth < entries::kDeepest && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                                          tag == DW_TAG_lexical_block || entries::isRecord(tag)))
            indexFunctions(child, functions, depth + 1);
    });
}

void DebugInfo::addLocals(Dwarf_Die scope, Dwarf_Die function, Dwarf_Die outermost, std::uint64_t address,
                          std::vector<LocalVariable>& locals, int depth) {
    entries::forEachChild(scope, [&](Dwarf_Die child) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
            if (depth < entries::kDeepest && dwarf_haspc(&child, address) == 1)
                addLocals(child, tag == DW_TAG_lexical_block ? function : child, outermost, address, locals, depth + 1);
            return;
        }
        if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
            return;
        const auto steps = expressionAt(child, DW_AT_location, address);
        const Layout* layout = steps.empty() ? nullptr : typeOf(child);
        if (!layout || layout->size < 8)
            return;
        const std::string_view name = entries::nameOf(child);
        locals.push_back({.name = std::string(name),
                          .scope = scopeOf(child, function),
                          .layout = layout,
                          .borrowed = name.empty() || name.starts_with("__") || isLibrarys(function) ||
                                      (tag == DW_TAG_formal_parameter && layout->kind == Layout::Pointer),
                          .pieces = piecesOf(steps, expressionAt(outermost, DW_AT_frame_base, address), layout->size)});
    });
}

const DebugInfo::Function& DebugInfo::functionAt(std::uint64_t address) {
    const auto [entry, isNew] = m_functions.try_emplace(address);
    Function& function = entry->second;
    const Dwarf_Die* unit = isNew ? codeAt(m_units, address) : nullptr;
    if (!unit)
        return function;
    const auto [functions, isNewUnit] = m_functionsOfUnits.try_emplace(unit->addr);
    if (isNewUnit)
        indexFunctions(*unit, functions->second, 0);
    if (const Dwarf_Die* die = codeAt(functions->second, address)) {
        entries::forEachRange(
            *die, [&](Dwarf_Addr start, Dwarf_Addr) { function.entry = function.entry == 0 ? start : function.entry; });
        addLocals(*die, *die, *die, address, function.locals, 0);
    }
    return function;
}

} // namespace tidemark

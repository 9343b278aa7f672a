// Short ways to read libdw's entries.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <optional>
#include <string_view>

namespace tidemark::entries {

/// A damaged file must not recurse without end.
constexpr int kDeepest = 64;

inline std::string_view nameOf(Dwarf_Die die) {
    const char* name = dwarf_diename(&die);
    return name ? name : "";
}

inline std::string_view withoutArguments(std::string_view name) {
    return name.substr(0, name.find('<'));
}

inline std::optional<Dwarf_Die> referenceOf(Dwarf_Die die, unsigned attribute) {
    Dwarf_Attribute value;
    Dwarf_Die target;
    return dwarf_formref_die(dwarf_attr_integrate(&die, attribute, &value), &target) ? std::optional(target)
                                                                                     : std::nullopt;
}

template <typename Visit>
void forEachChild(Dwarf_Die parent, Visit visit) {
    Dwarf_Die child;
    for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child))
        visit(child);
}

template <typename Visit>
void forEachRange(Dwarf_Die die, Visit visit) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;)
        if (start != 0) // Code that the linker discarded is left at 0.
            visit(start, end);
}

inline bool isRecord(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

} // namespace tidemark::entries

#include "model/symbols/debug_info.h"

#include "model/core/text.h"
#include "model/symbols/dwarf_entries.h"

#include <algorithm>
#include <gelf.h>

namespace tidemark {
namespace {

__attribute__((noreturn)) void giveUpOnDwarf() {
    throw std::bad_alloc();
}

bool isLibraryNamespace(std::string_view name) {
    static constexpr std::string_view kNames[] = {"std",      "__gnu_cxx",   "boost",     "absl",
                                                  "core",     "alloc",       "hashbrown", "tokio",
                                                  "lock_api", "parking_lot", "once_cell"};
    return std::ranges::find(kNames, name) != std::end(kNames);
}

/// Of a library's types, those whose pointers lead to many elements, or to what is someone else's.
bool isContainer(std::string_view name) {
    static constexpr std::string_view kWords[] = {"vec",   "deque", "map",    "set",      "list",   "hash",
                                                  "table", "tree",  "string", "weak",     "span",   "iter",
                                                  "queue", "array", "heap",   "function", "variant"};
    const std::string lower = lowerCase(name);
    return std::ranges::any_of(kWords, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

/// Qt's templates are in no namespace.
bool isQtTemplate(std::string_view name) {
    return name.size() > 2 && name[0] == 'Q' && std::isupper(static_cast<unsigned char>(name[1])) &&
           (name.ends_with('>') || name == "QString" || name == "QByteArray");
}

Layout::Language languageOf(Dwarf_Die die) {
    Dwarf_Die unit;
    switch (dwarf_diecu(&die, &unit, nullptr, nullptr) ? dwarf_srclang(&unit) : -1) {
    case DW_LANG_Rust:
        return Layout::Rust;
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
        return Layout::C;
    default:
        return Layout::Cpp;
    }
}

} // namespace

Bytes DebugInfo::costOf(const Descriptor& file) {
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.number(), ELF_C_READ, nullptr), elf_end);
    std::size_t names = 0;
    if (gelf_getclass(elf.get()) != ELFCLASS64 || elf_getshdrstrndx(elf.get(), &names) != 0)
        return 0;
    Bytes cost = 0;
    bool hasEntries = false;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section));) {
        GElf_Shdr header{};
        const char* text = gelf_getshdr(section, &header) ? elf_strptr(elf.get(), names, header.sh_name) : nullptr;
        const std::string_view name = text ? text : "";
        // libdw would look for a shared part itself, at any path that the file names.
        if (name == ".gnu_debugaltlink" || name == ".debug_sup" || name.starts_with(".zdebug"))
            return 0;
        if (!name.starts_with(".debug_") || header.sh_type == SHT_NOBITS)
            continue;
        hasEntries |= name == ".debug_info";
        // Compressed sections are all unpacked at once. Of the others, only the pages that are read count.
        Elf64_Chdr packed{};
        if (header.sh_flags & SHF_COMPRESSED)
            file.read(sizeof packed, header.sh_offset).copy(reinterpret_cast<char*>(&packed), sizeof packed);
        const bool isRead = name == ".debug_info" || name == ".debug_str" || name == ".debug_abbrev";
        cost += Bytes(std::min<std::uint64_t>(std::max(packed.ch_size, isRead ? header.sh_size : 0), 1024 * kGiB));
    }
    return hasEntries ? cost : 0;
}

DebugInfo::DebugInfo(Descriptor file, const std::function<void()>& step)
    : m_file(std::move(file)), m_elf(elf_begin(m_file.number(), ELF_C_READ_MMAP, nullptr), elf_end),
      m_dwarf(m_elf ? dwarf_begin_elf(m_elf.get(), DWARF_C_READ, nullptr) : nullptr, dwarf_end) {
    if (!m_dwarf)
        return;
    dwarf_new_oom_handler(m_dwarf.get(), giveUpOnDwarf); // Its own would exit.
    std::size_t header = 0;
    for (Dwarf_Off at = 0, next = 0; dwarf_nextcu(m_dwarf.get(), at, &next, &header, nullptr, nullptr, nullptr) == 0;
         at = next) {
        Dwarf_Die unit;
        if (!dwarf_offdie(m_dwarf.get(), at + header, &unit))
            continue;
        entries::forEachRange(unit, [&](Dwarf_Addr start, Dwarf_Addr end) { m_units[start] = {end, unit}; });
        index(unit, "", 0, step);
        if (!m_libraries.empty())
            m_libraries.back().second = std::min(m_libraries.back().second, next);
    }
}

void DebugInfo::index(Dwarf_Die parent, const std::string& scope, int depth, const std::function<void()>& step) {
    entries::forEachChild(parent, [&](Dwarf_Die child) {
        step();
        const int tag = dwarf_tag(&child);
        const Dwarf_Off offset = dwarf_dieoffset(&child);
        if (depth == 0 && !m_libraries.empty())
            m_libraries.back().second = std::min(m_libraries.back().second, offset);
        if (tag == DW_TAG_variable)
            return indexGlobal(child);
        if (depth >= entries::kDeepest)
            return;
        if (tag == DW_TAG_lexical_block || (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration)))
            return index(child, scope, depth + 1, step); // For its static variables.
        if (tag != DW_TAG_namespace && !entries::isRecord(tag))
            return;
        const std::string_view name = entries::nameOf(child);
        if (depth == 0 && tag == DW_TAG_namespace && isLibraryNamespace(name))
            return m_libraries.push_back({offset, UINT64_MAX});
        const std::string qualified = scope + std::string(name);
        if (tag != DW_TAG_namespace && !name.empty()) {
            const std::size_t hash = std::hash<std::string_view>()(qualified);
            if (dwarf_hasattr(&child, DW_AT_declaration))
                m_declarations.emplace_back(offset, hash);
            else
                m_definitions.emplace(hash, offset);
        }
        index(child, name.empty() ? scope : qualified + "::", depth + 1, step);
    });
}

void DebugInfo::indexGlobal(Dwarf_Die variable) {
    Dwarf_Attribute location;
    Dwarf_Block block{};
    // libdw keeps every expression that it has parsed, so the locals are told apart before.
    if (dwarf_formblock(dwarf_attr(&variable, DW_AT_location, &location), &block) != 0 || block.length == 0 ||
        (block.data[0] != DW_OP_addr && block.data[0] != DW_OP_addrx))
        return;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
        return;
    Dwarf_Addr address = steps[0].number;
    Dwarf_Attribute listed;
    if (steps[0].atom == DW_OP_addr ||
        (dwarf_getlocation_attr(&location, steps, &listed) == 0 && dwarf_formaddr(&listed, &address) == 0))
        m_globals.emplace(address, dwarf_dieoffset(&variable));
}

bool DebugInfo::isLibrarys(Dwarf_Die die) const {
    for (const unsigned link : {DW_AT_abstract_origin, DW_AT_specification})
        die = entries::referenceOf(die, link).value_or(die);
    const Dwarf_Off offset = dwarf_dieoffset(&die);
    const auto after = std::ranges::upper_bound(m_libraries, std::pair<Dwarf_Off, Dwarf_Off>(offset, UINT64_MAX));
    return after != m_libraries.begin() && offset < after[-1].second;
}

const Layout* DebugInfo::globalAt(std::uint64_t address) {
    const auto global = m_globals.find(address);
    Dwarf_Die die;
    return global != m_globals.end() && dwarf_offdie(m_dwarf.get(), global->second, &die) ? typeOf(die) : nullptr;
}

const Layout* DebugInfo::classNamed(std::string_view qualifiedName) {
    const auto definition = m_definitions.find(std::hash<std::string_view>()(qualifiedName));
    Dwarf_Die die;
    return definition != m_definitions.end() && dwarf_offdie(m_dwarf.get(), definition->second, &die) ? layoutOf(die, 0)
                                                                                                      : nullptr;
}

const Layout* DebugInfo::typeOf(Dwarf_Die die, int depth) {
    const auto type = entries::referenceOf(die, DW_AT_type);
    return type && depth < entries::kDeepest ? layoutOf(*type, depth + 1) : nullptr;
}

const Layout* DebugInfo::layoutOf(Dwarf_Die type, int depth) {
    std::string_view name = entries::nameOf(type); // C's records often have only a typedef's.
    if (dwarf_peel_type(&type, &type) != 0)
        return nullptr;
    if (dwarf_hasattr(&type, DW_AT_declaration)) {
        const Dwarf_Off offset = dwarf_dieoffset(&type);
        const auto declared = std::ranges::lower_bound(m_declarations, std::pair(offset, std::size_t(0)));
        const auto defined = declared != m_declarations.end() && declared->first == offset
                                 ? m_definitions.find(declared->second)
                                 : m_definitions.end();
        if (defined == m_definitions.end() || !dwarf_offdie(m_dwarf.get(), defined->second, &type))
            return nullptr;
    }
    const auto [entry, isNew] = m_layouts.try_emplace(type.addr);
    Layout& layout = entry->second;
    if (!isNew)
        return &layout;
    name = entries::nameOf(type).empty() ? name : entries::nameOf(type);
    layout.name = entries::withoutArguments(name);
    layout.language = languageOf(type);
    const int tag = dwarf_tag(&type);
    layout.isNumber = tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type;
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
        layout.kind = Layout::Pointer;
        layout.size = 8;
        layout.target = [this, type] { return typeOf(type); };
        return &layout;
    }
    Dwarf_Word size = 0;
    if (dwarf_aggregate_size(&type, &size) != 0)
        return &layout;
    const bool library = isLibrarys(type) || isQtTemplate(name) || name.starts_with('{') || name.starts_with('(');
    // Of a union, only the program knows which member is there. A library's is a place for one value.
    if (entries::isRecord(tag) && !(library ? isContainer(layout.name) : tag == DW_TAG_union_type))
        addFields(type, size, layout, depth);
    layout.size = size; // Only now, so that a record in a damaged file cannot be its own field.
    if (tag == DW_TAG_union_type && !layout.fields.empty())
        layout.fields = {std::ranges::max(layout.fields, {}, [](const auto& field) { return field.layout->size; })};
    if (!layout.fields.empty())
        layout.kind = library ? Layout::Wrapper : Layout::Record;
    return &layout;
}

void DebugInfo::addFields(Dwarf_Die record, std::uint64_t size, Layout& layout, int depth) {
    entries::forEachChild(record, [&](Dwarf_Die child) {
        const int tag = dwarf_tag(&child);
        // Rust's Option has one variant with data.
        if ((tag == DW_TAG_variant_part || tag == DW_TAG_variant) && layout.name == "Option" &&
            depth < entries::kDeepest)
            return addFields(child, size, layout, depth + 1);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_hasattr(&child, DW_AT_declaration) ||
            dwarf_hasattr(&child, DW_AT_artificial) || entries::nameOf(child) == "None")
            return;
        Dwarf_Attribute place;
        Dwarf_Word offset = 0;
        // A virtual base has no fixed place.
        if (dwarf_attr(&child, DW_AT_data_member_location, &place) && dwarf_formudata(&place, &offset) != 0)
            return;
        const Layout* type = typeOf(child, depth);
        if (type && type->size >= 8 && offset % 8 == 0 && type->size <= size && offset <= size - type->size)
            layout.fields.push_back({std::string(entries::nameOf(child)), offset, type});
    });
}

} // namespace tidemark

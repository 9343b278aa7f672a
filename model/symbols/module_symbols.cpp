#include "model/symbols/module_symbols.h"

#include "model/core/text.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <map>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace tidemark {
namespace {

/// Address ranges, each with something attached, searched by address.
template <typename T>
class RangeIndex {
public:
    void add(std::uint64_t start, std::uint64_t end, T item) { m_ranges.push_back({start, end, item}); }
    void addRangesOf(Dwarf_Die& die) {
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;)
            if (start != 0) // Code that the linker discarded is left at 0.
                add(start, end, die);
    }
    void sort() { std::ranges::stable_sort(m_ranges, {}, &Range::start); }
    T* find(std::uint64_t address) {
        const auto after = std::ranges::upper_bound(m_ranges, address, {}, &Range::start);
        return after != m_ranges.begin() && address < after[-1].end ? &after[-1].item : nullptr;
    }

private:
    struct Range {
        std::uint64_t start;
        std::uint64_t end;
        T item;
    };
    std::vector<Range> m_ranges;
};

const char* textOf(Dwarf_Die& die, unsigned attribute) {
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr_integrate(&die, attribute, &value));
}

Dwarf_Word numberOf(Dwarf_Die& die, unsigned attribute) {
    Dwarf_Attribute value;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&die, attribute, &value), &number);
    return number;
}

std::string functionName(Dwarf_Die& die) {
    const char* linkage = textOf(die, DW_AT_linkage_name);
    const char* name = linkage ? linkage : textOf(die, DW_AT_name);
    return name ? demangled(name) : "?";
}

template <typename Visit>
void forEachChild(Dwarf_Die& parent, Visit visit) {
    Dwarf_Die child;
    for (int more = dwarf_child(&parent, &child); more == 0; more = dwarf_siblingof(&child, &child))
        visit(child);
}

/// A damaged file must not recurse without end.
constexpr int kDeepestNesting = 200;

void indexFunctions(Dwarf_Die& parent, RangeIndex<Dwarf_Die>& index, int depth) {
    forEachChild(parent, [&](Dwarf_Die& child) {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            index.addRangesOf(child);
        if (depth < kDeepestNesting)
            indexFunctions(child, index, depth + 1);
    });
}

void findInlined(Dwarf_Die& parent, std::uint64_t address, std::vector<Dwarf_Die>& chain, int depth) {
    forEachChild(parent, [&](Dwarf_Die& child) {
        const int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) || depth > kDeepestNesting ||
            dwarf_haspc(&child, address) != 1)
            return;
        if (tag == DW_TAG_inlined_subroutine)
            chain.push_back(child);
        findInlined(child, address, chain, depth + 1);
    });
}

} // namespace

/// libdw's own lookups scan a whole table or unit for each address, and miss units that clang and rustc wrote.
class ModuleSymbols::Tables {
public:
    Tables(const std::string& path, const Descriptor& file) {
        static const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                              dwfl_offline_section_address, nullptr};
        m_session.reset(dwfl_begin(&callbacks));
        Dwfl_Module* module = file ? dwfl_report_elf(m_session.get(), path.c_str(), path.c_str(),
                                                     fcntl(file.number(), F_DUPFD_CLOEXEC, 3), 0, true)
                                   : nullptr;
        dwfl_report_end(m_session.get(), nullptr, nullptr);
        if (!module)
            return;
        for (int i = 1, count = dwfl_module_getsymtab(module); i < count; ++i) {
            GElf_Sym symbol;
            GElf_Addr address = 0;
            const char* name = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
                m_symbols.add(address, address + symbol.st_size, name);
        }
        m_symbols.sort();
        for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &m_bias));)
            m_units.addRangesOf(*unit);
        m_units.sort();
    }

    std::vector<SourceFrame> framesAt(std::uint64_t address) {
        const char** symbol = m_symbols.find(address);
        std::vector<SourceFrame> frames{{.function = symbol ? demangled(*symbol) : ""}};
        address -= m_bias;
        Dwarf_Die* unit = m_units.find(address);
        Dwarf_Line* line = unit ? dwarf_getsrc_die(unit, address) : nullptr;
        if (!line)
            return frames;
        const char* file = dwarf_linesrc(line, nullptr, nullptr);
        frames.back().file = file ? file : "";
        dwarf_lineno(line, &frames.back().line);

        const auto [functions, isNew] = m_functions.try_emplace(unit->addr);
        if (isNew) {
            indexFunctions(*unit, functions->second, 0);
            functions->second.sort();
        }
        Dwarf_Die* function = functions->second.find(address);
        if (!function)
            return frames;
        const std::string outermost = symbol ? frames.back().function : functionName(*function);
        std::vector<Dwarf_Die> chain;
        findInlined(*function, address, chain, 0);
        Dwarf_Files* files = nullptr;
        dwarf_getsrcfiles(unit, &files, nullptr);
        // Each inlined function records where it was called, which is the position in the frame outside it.
        for (auto inlined = chain.rbegin(); inlined != chain.rend(); ++inlined) {
            frames.back().function = functionName(*inlined);
            frames.back().inlined = true;
            file = files ? dwarf_filesrc(files, numberOf(*inlined, DW_AT_call_file), nullptr, nullptr) : nullptr;
            frames.push_back({.file = file ? file : "", .line = int(numberOf(*inlined, DW_AT_call_line))});
        }
        frames.back().function = outermost;
        return frames;
    }

private:
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> m_session{nullptr, dwfl_end};
    RangeIndex<const char*> m_symbols;
    RangeIndex<Dwarf_Die> m_units;
    std::map<const void*, RangeIndex<Dwarf_Die>> m_functions;
    Dwarf_Addr m_bias = 0;
};

std::string demangled(const char* symbol) {
    // The compiler's copies of a function (".cold", ".isra.0") and symbol versions are the same function to a reader.
    const std::string_view whole = symbol;
    const bool rust = whole.find('$') != std::string_view::npos || whole.starts_with("_R");
    const std::string name(whole.substr(0, rust ? whole.find(".llvm.") : whole.find_first_of(".@", 1)));
    const std::unique_ptr<char, void (*)(void*)> readable(
        cplus_demangle(name.c_str(), DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO), std::free);
    return readable ? readable.get() : name;
}

std::string buildIdOf(const Descriptor& file) {
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.number(), ELF_C_READ, nullptr), elf_end);
    const void* bytes = nullptr;
    const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf.get(), &bytes) : 0;
    return size > 0 ? std::string(static_cast<const char*>(bytes), size) : std::string();
}

ModuleSymbols::ModuleSymbols(std::string path, Descriptor file) : m_path(std::move(path)), m_file(std::move(file)) {}

ModuleSymbols::~ModuleSymbols() = default;

const std::vector<SourceFrame>& ModuleSymbols::framesAt(std::uint64_t address) {
    const auto [entry, isNew] = m_known.try_emplace(address);
    if (!isNew)
        return entry->second;
    if (!m_tables)
        m_tables = std::make_unique<Tables>(m_path, std::exchange(m_file, {}));
    entry->second = m_tables->framesAt(address);
    for (SourceFrame& frame : entry->second) {
        frame.module = m_path;
        if (frame.function.empty())
            frame.function = fmt::format("{}+{:#x}", baseName(m_path), address);
    }
    return entry->second;
}

} // namespace tidemark

#include "model/symbols/module_symbols.h"

#include "model/core/text.h"
#include "model/symbols/debug_files.h"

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

__attribute__((noreturn)) void throwOutOfMemory() {
    throw std::bad_alloc();
}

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

bool isGlibc(std::string_view module) {
    return module.starts_with("libc.so") || module.starts_with("ld-linux");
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
    Tables(const std::string& path, const Descriptor& file, const TargetFiles& files, std::uint64_t base)
        : m_files(files) {
        static const Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, findDebugInfo, dwfl_offline_section_address,
                                              nullptr};
        m_session.reset(dwfl_begin(&callbacks));
        Dwfl_Module* module = file ? dwfl_report_elf(m_session.get(), path.c_str(), path.c_str(),
                                                     fcntl(file.number(), F_DUPFD_CLOEXEC, 3), base, true)
                                   : nullptr;
        dwfl_report_end(m_session.get(), nullptr, nullptr);
        if (!module)
            return;
        void** userData = nullptr;
        dwfl_module_info(module, &userData, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
        *userData = this;
        for (int i = 1, count = dwfl_module_getsymtab(module); i < count; ++i) {
            GElf_Sym symbol;
            GElf_Addr address = 0;
            const char* name = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
            if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
                m_symbols.add(address, address + symbol.st_size, name);
        }
        m_symbols.sort();
        // Its frames are never a site, and unpacking its lines would take a third of the recorder's memory.
        if (isGlibc(baseName(path)))
            return;
        // If the shared part of the debug information is missing, libdw would look for it itself, anywhere.
        Dwarf* dwarf = dwfl_module_getdwarf(module, &m_bias);
        if (dwarf) // Its own handler would exit, and lose the target's status.
            dwarf_new_oom_handler(dwarf, throwOutOfMemory);
        if (!dwarf || m_lacksSharedPart)
            return;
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
    /// libdw asks for the separate file if the module has no DWARF, and then for the part that dwz has split off.
    static int findDebugInfo(Dwfl_Module* module, void** userData, const char* name, Dwarf_Addr base, const char* file,
                             const char* link, GElf_Word checksum, char** found) {
        Tables& tables = *static_cast<Tables*>(*userData);
        Dwarf_Addr bias = 0;
        dwfl_module_info(module, nullptr, nullptr, nullptr, &bias, nullptr, nullptr, nullptr);
        const bool sharedPart = bias != Dwarf_Addr(-1);
        const void* id = nullptr;
        const char* sharedName = nullptr;
        const ssize_t size = sharedPart
                                 ? dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(module, &bias), &sharedName, &id)
                                 : dwelf_elf_gnu_build_id(dwfl_module_getelf(module, &bias), &id);
        const Descriptor debug = findDebugFile(
            {name, link ? link : "", size > 0 ? std::string(static_cast<const char*>(id), size) : ""}, tables.m_files);
        int number = debug ? fcntl(debug.number(), F_DUPFD_CLOEXEC, 3) : -1;
        if (!debug && std::getenv("DEBUGINFOD_URLS")) // Only with --debuginfod. Without a name, it goes by build id.
            number = sharedPart
                         ? dwfl_build_id_find_debuginfo(module, userData, name, base, file, link, checksum, found)
                         : dwfl_standard_find_debuginfo(module, userData, name, base, nullptr, nullptr, 0, found);
        tables.m_lacksSharedPart = sharedPart && number < 0;
        return number;
    }

    const TargetFiles& m_files;
    bool m_lacksSharedPart = false;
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

ModuleSymbols::ModuleSymbols(std::string path, Descriptor file, TargetFiles files, std::uint64_t base)
    : m_path(std::move(path)), m_file(std::move(file)), m_files(std::move(files)), m_base(base) {}

ModuleSymbols::~ModuleSymbols() = default;

const std::vector<SourceFrame>& ModuleSymbols::framesAt(std::uint64_t address) {
    const auto [entry, isNew] = m_known.try_emplace(address);
    if (!isNew)
        return entry->second;
    if (!m_tables)
        m_tables = std::make_unique<Tables>(m_path, std::exchange(m_file, {}), m_files, m_base);
    entry->second = m_tables->framesAt(address);
    for (SourceFrame& frame : entry->second) {
        frame.module = m_path;
        if (frame.function.empty())
            frame.function = fmt::format("{}+{:#x}", baseName(m_path), address);
    }
    return entry->second;
}

} // namespace tidemark

#include "model/python/interpreter.h"

#include "model/core/text.h"
#include "model/python/target_memory.h"
#include "model/system/proc.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>
#include <gelf.h>
#include <set>

namespace tidemark::python {
namespace {

/// The symbols of Python's that a file exports, at their addresses in the process.
std::map<std::string, Address, std::less<>> pythonSymbols(const Descriptor& file, Address loadedAt,
                                                          std::uint32_t& version) {
    std::map<std::string, Address, std::less<>> symbols;
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.number(), ELF_C_READ, nullptr), elf_end);
    GElf_Ehdr header{};
    if (!elf || gelf_getclass(elf.get()) != ELFCLASS64 || !gelf_getehdr(elf.get(), &header))
        return symbols;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section));) {
        GElf_Shdr table{};
        if (!gelf_getshdr(section, &table) || table.sh_type != SHT_DYNSYM)
            continue;
        GElf_Sym symbol{};
        for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol); ++i) {
            const char* text = elf_strptr(elf.get(), table.sh_link, symbol.st_name);
            const std::string_view name = text ? text : "";
            if (symbol.st_shndx == SHN_UNDEF ||
                !(name.starts_with("Py") || name.starts_with("_Py") || name.starts_with("pypy")))
                continue;
            symbols.emplace(name, symbol.st_value + (header.e_type == ET_DYN ? loadedAt : 0));
            GElf_Shdr home{};
            if (name == "Py_Version" && gelf_getshdr(elf_getscn(elf.get(), symbol.st_shndx), &home) &&
                home.sh_type == SHT_PROGBITS)
                file.read(sizeof version, home.sh_offset + symbol.st_value - home.sh_addr)
                    .copy(reinterpret_cast<char*>(&version), sizeof version);
        }
    }
    return symbols;
}

} // namespace

Interpreter findInterpreter(int pid) {
    const Proc proc;
    const std::string program = proc.link(pid, "exe");
    std::map<std::string, Address, std::less<>> symbols;
    std::uint32_t version = 0;
    std::set<std::string> seen;
    for (const Mapping& mapping : mappingsOf(pid)) {
        const std::string_view name = baseName(mapping.path);
        const bool isProgram = mapping.path == program;
        if (mapping.offset != 0 || !(isProgram || name.starts_with("libpython") || name.starts_with("libpypy")) ||
            !seen.insert(mapping.path).second)
            continue;
        Descriptor file =
            Descriptor::openOrdinaryFile(isProgram ? proc.path(pid, "exe") : proc.path(pid, "root") + mapping.path);
        if (!file) // Replaced on disk.
            file = Descriptor::openOrdinaryFile(
                proc.path(pid, fmt::format("map_files/{:x}-{:x}", mapping.start, mapping.end)));
        // The executable's definition of a symbol is the one in use, even if it is a copy of the library's.
        auto own = pythonSymbols(file, mapping.start, version);
        if (isProgram)
            std::swap(own, symbols);
        symbols.merge(own);
    }
    return {identify([&](std::string_view name) { return symbols.contains(name); }, version), symbols["_PyRuntime"],
            symbols["PyType_Type"]};
}

std::string whyUnsupported(Identity identity) {
    const std::string release = fmt::format("{}.{}{}", identity.version >> 24, identity.minor(),
                                            (identity.version & 0xF0) == 0xF0 ? "" : ", a pre-release");
    const std::string what = identity.build == Build::PyPy           ? "PyPy"
                             : identity.version == 0                 ? "a Python older than 3.10"
                             : identity.build == Build::FreeThreaded ? "a free-threaded build of Python " + release
                             : identity.build == Build::Debug        ? "a debug build of Python " + release
                                                                     : "Python " + release;
    return fmt::format(
        "it runs {}. Tidemark reads ordinary builds of CPython 3.{} to 3.{}, and records native data for "
        "the rest.",
        what, kOldestMinor, kNewestMinor);
}

RuntimeState readRuntime(const Interpreter& interpreter, TargetMemory& memory) {
    // Lists that change under us may loop.
    constexpr std::size_t kMostInterpreters = 256;
    constexpr std::size_t kMostThreads = 10'000;
    constexpr std::size_t kMostSteps = 200'000;
    const Layout layout = layoutOf(interpreter.identity.minor());
    const auto field = [&](Address base, std::uint32_t row) {
        return memory.word(base + (layout.hasOffsetTable ? memory.word(interpreter.runtime + row) : row));
    };
    RuntimeState state;
    memory.forget(interpreter.runtime, 4096);
    if (field(interpreter.runtime, layout.runtimeFinalizing) != 0)
        return state;

    std::size_t steps = 0;
    std::size_t threads = 0;
    for (Address each = field(interpreter.runtime, layout.runtimeInterpreters);
         each && state.interpreters.size() < kMostInterpreters; each = field(each, layout.interpreterNext)) {
        state.interpreters.push_back(each);
        for (Address thread = field(each, layout.interpreterThreads);
             memory.word(thread + layout.threadInterpreter) == each && ++threads < kMostThreads;
             thread = memory.word(thread + layout.threadNext))
            for (Address frame = currentFrame(layout, thread, std::ref(memory)); frame && ++steps < kMostSteps;
                 frame = memory.word(frame + layout.framePrevious))
                if (layout.minor < 12 || !isEntryFrame(layout, frame, std::ref(memory)))
                    state.frames.push_back(frame);
    }
    std::ranges::reverse(state.frames);
    return state;
}

std::string packageOf(std::string_view file, const std::string& root) {
    const auto firstName = [](std::string_view path) { return std::string(path.substr(0, path.find_first_of("/.>"))); };
    if (file.starts_with("<frozen "))
        return firstName(file.substr(8));
    if (const std::size_t at = file.rfind("-packages/"); at != std::string_view::npos)
        return firstName(file.substr(at + 10));
    if (const std::size_t at = file.rfind("/python3.");
        at != std::string_view::npos && file.substr(0, at).ends_with("/lib"))
        return firstName(file.substr(file.find('/', at + 1) + 1));

    std::filesystem::path top(file);
    std::error_code unreadable;
    while (top.is_absolute() && top.parent_path().has_relative_path() &&
           std::filesystem::exists(root + (top.parent_path() / "__init__.py").string(), unreadable))
        top = top.parent_path();
    return top.stem();
}

} // namespace tidemark::python

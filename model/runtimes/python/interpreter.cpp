#include "model/runtimes/python/interpreter.h"

#include "model/core/text.h"
#include "model/runtimes/elf_file.h"
#include "model/runtimes/target_memory.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>
#include <set>

namespace tidemark::python {
namespace {

/// The symbols of Python's that a file exports, at their addresses in the process.
std::map<std::string, Address, std::less<>> pythonSymbols(const ElfFile& file, std::uint32_t& version) {
    std::map<std::string, Address, std::less<>> symbols;
    for (const ElfFile::Symbol& symbol : file.symbols(false)) {
        if (symbol.name.starts_with("Py") || symbol.name.starts_with("_Py") || symbol.name.starts_with("pypy"))
            symbols.emplace(symbol.name, symbol.address);
        if (symbol.name == "Py_Version")
            file.bytesAt(symbol.address, sizeof version).copy(reinterpret_cast<char*>(&version), sizeof version);
    }
    return symbols;
}

} // namespace

Interpreter findInterpreter(const Target& target) {
    std::map<std::string, Address, std::less<>> symbols;
    std::uint32_t version = 0;
    std::set<std::string> seen;
    for (const Mapping& mapping : target.mappings) {
        const std::string_view name = baseName(mapping.path);
        const bool isProgram = mapping.path == target.program;
        if (mapping.offset != 0 || !(isProgram || name.starts_with("libpython") || name.starts_with("libpypy")) ||
            !seen.insert(mapping.path).second)
            continue;
        // The executable's definition of a symbol is the one in use, even if it is a copy of the library's.
        auto own = pythonSymbols(ElfFile(*target.image, mapping), version);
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
    const Layout layout = layoutOf(interpreter.identity.minor());
    const auto field = [&](Address base, std::uint32_t row) {
        return memory.word(base + (layout.hasOffsetTable ? memory.word(interpreter.runtime + row) : row));
    };
    RuntimeState state;
    memory.forget(interpreter.runtime, 4096);
    if (field(interpreter.runtime, layout.runtimeFinalizing) != 0)
        return state;

    for (Address each = field(interpreter.runtime, layout.runtimeInterpreters);
         each && state.interpreters.size() < kMostInterpreters; each = field(each, layout.interpreterNext)) {
        state.interpreters.push_back(each);
        for (Address thread = field(each, layout.interpreterThreads);
             memory.word(thread + layout.threadInterpreter) == each && state.threads.size() < kMostThreads;
             thread = memory.word(thread + layout.threadNext))
            state.threads.push_back(thread);
    }
    std::ranges::reverse(state.threads);
    return state;
}

std::string packageOf(std::string_view file, const TargetFiles& files) {
    const auto firstName = [](std::string_view path) { return std::string(path.substr(0, path.find_first_of("/.>"))); };
    if (file.starts_with("<frozen "))
        return firstName(file.substr(8));
    if (const std::size_t at = file.rfind("-packages/"); at != std::string_view::npos)
        return firstName(file.substr(at + 10));
    if (const std::size_t at = file.rfind("/python3.");
        at != std::string_view::npos && file.substr(0, at).ends_with("/lib"))
        return firstName(file.substr(file.find('/', at + 1) + 1));

    std::filesystem::path top(file);
    while (top.is_absolute() && top.parent_path().has_relative_path() &&
           files.exists(top.parent_path() / "__init__.py"))
        top = top.parent_path();
    return top.stem();
}

} // namespace tidemark::python

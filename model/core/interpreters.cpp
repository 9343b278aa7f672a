#include "model/core/interpreters.h"

#include "model/core/text.h"

namespace tidemark {
namespace {

constexpr Interpreter kInterpreters[] = {
    {"Ruby", "ruby", "libruby", "ObjectSpace.dump_all with heapy", 64 * kMiB},
    {"PHP", "php", "libphp", "the memprof extension", 32 * kMiB},
    {"Perl", "perl", "", "Devel::MAT"},
    {"Lua", "lua", "", "collectgarbage('count')", 16 * kMiB},
    {"Lua", "luajit", "", "collectgarbage('count')", 16 * kMiB},
    {"Tcl", "tclsh", "", "its memory command"},
    {"R", "R", "libR.so", "the lobstr package", 128 * kMiB},
    {"Erlang", "beam", "", "erlang:memory() or recon", 64 * kMiB},
    {".NET", "dotnet", "libcoreclr", "dotnet-gcdump", 512 * kMiB},
    {"Mono", "mono", "libmonosgen", "its log profiler", 64 * kMiB},
    {"PyPy", "pypy", "libpypy", "gc.get_stats()", 128 * kMiB},
    {"Guile", "guile", "", "(gc-stats)", 64 * kMiB},
    {"Racket", "racket", "", "(dump-memory-stats)", 128 * kMiB},
    {"Lisp", "sbcl", "", "(room)", 512 * kMiB},
    {"Deno", "deno", "", "a heap snapshot through deno --inspect", 128 * kMiB},
    {"Bun", "bun", "", "heapStats() of bun:jsc", 128 * kMiB},
};

bool isVersionOf(std::string_view file, std::string_view program) {
    if (!file.starts_with(program))
        return false;
    std::string_view rest = file.substr(program.size());
    for (const std::string_view variant : {"-fpm", "-cgi", ".smp", "-sgen"})
        if (rest.starts_with(variant))
            rest.remove_prefix(variant.size());
    return rest.empty() || rest.find_first_of("0123456789") <= (rest.front() == '-' ? 1U : 0U);
}

} // namespace

const Interpreter* interpreterRunAs(std::string_view program) {
    for (const Interpreter& interpreter : kInterpreters)
        if (isVersionOf(baseName(program), interpreter.program))
            return &interpreter;
    return nullptr;
}

const Interpreter* interpreterInLibrary(std::string_view path) {
    for (const Interpreter& interpreter : kInterpreters)
        if (!interpreter.library.empty() && baseName(path).starts_with(interpreter.library))
            return &interpreter;
    return nullptr;
}

} // namespace tidemark

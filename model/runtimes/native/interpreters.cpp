#include "model/runtimes/native/interpreters.h"

#include "model/core/text.h"

#include <algorithm>

namespace tidemark::native {
namespace {

struct InterpreterFiles {
    std::string_view language;
    std::string_view program; ///< Which a version or a variant may follow: "php8.2", "php-fpm".
    /// Only one that takes the process over. Many programs embed Lua, Perl or Tcl for a small part of their work.
    std::string_view library;
};

constexpr InterpreterFiles kInterpreterFiles[] = {
    {"Ruby", "ruby", "libruby"},
    {"PHP", "php", "libphp"},
    {"Perl", "perl", ""},
    {"Lua", "lua", ""},
    {"Lua", "luajit", ""},
    {"Tcl", "tclsh", ""},
    {"R", "R", "libR.so"},
    {"Erlang", "beam", ""},
    {".NET", "dotnet", "libcoreclr"},
    {"Mono", "mono", "libmonosgen"},
    {"PyPy", "pypy", "libpypy"},
    {"Guile", "guile", ""},
    {"Racket", "racket", ""},
    {"Lisp", "sbcl", ""},
    {"Deno", "deno", ""},
    {"Bun", "bun", ""},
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

std::string_view interpreterIn(std::string_view program, std::span<const Mapping> mappings) {
    for (const InterpreterFiles& files : kInterpreterFiles) {
        const auto isItsLibrary = [&](const Mapping& mapping) {
            return mapping.offset == 0 && baseName(mapping.path).starts_with(files.library);
        };
        if (isVersionOf(baseName(program), files.program) ||
            (!files.library.empty() && std::ranges::any_of(mappings, isItsLibrary)))
            return files.language;
    }
    return {};
}

} // namespace tidemark::native

#include "model/runtimes/native/frames.h"

#include "model/core/text.h"

#include <algorithm>

namespace tidemark::native {
namespace {

/// Allocators, the standard libraries and well-known wrappers.
bool allocatesForOthers(const SourceFrame& frame) {
    static constexpr std::string_view kWrappers[] = {"xmalloc", "xcalloc", "xrealloc", "xstrdup", "g_strdup", "_start"};
    return startsWithAny(frame.library, {"libc.so", "ld-linux", "libstdc++", "libc++", "libgcc_s", "libjemalloc",
                                         "libtcmalloc", "libmimalloc", "libstd-"}) ||
           startsWithAny(frame.shortName,
                         {"std::",        "__gnu_cxx::",   "operator new",     "alloc::",        "core::",
                          "hashbrown::",  "<alloc::",      "<core::",          "<std::",         "<T as alloc::",
                          "<hashbrown::", "__rust",        "__rdl_",           "g_malloc",       "g_realloc",
                          "zmalloc",      "zcalloc",       "zrealloc",         "ztrymalloc",     "ztrycalloc",
                          "ztryrealloc",  "sqlite3Malloc", "sqlite3MemMalloc", "sqlite3_malloc", "sqlite3DbMalloc",
                          "QArrayData::", "CRYPTO_malloc", "CRYPTO_zalloc"}) ||
           std::ranges::find(kWrappers, frame.shortName) != std::end(kWrappers) ||
           frame.file.find("/include/c++/") != std::string::npos ||
           startsWithAny(frame.file, {"/rustc/", "/rust/deps/", "library/core/", "library/alloc/", "library/std/"});
}

bool isInstalled(const SourceFrame& frame) {
    return frame.line == 0 || startsWithAny(frame.module, {"/usr/lib", "/lib"}) ||
           containsAny(frame.file, {"/usr/include/", "/.cargo/registry/", "/third_party/", "/_deps/", "/conda-bld/",
                                    "/usr/local/src/conda/"});
}

} // namespace

std::string shortFunctionName(std::string_view demangled) {
    constexpr std::string_view kAnonymous = "(anonymous namespace)::";
    constexpr std::string_view kOperator = "operator";
    if (demangled.starts_with('<') || demangled.starts_with('[') ||
        demangled.find_first_of("(<") == std::string_view::npos)
        return std::string(demangled); // C, Rust's qualified paths, and JIT code.
    std::string name;
    int depth = 0;
    bool pastParameters = false;
    for (std::size_t i = 0; i < demangled.size(); ++i) {
        const std::string_view rest = demangled.substr(i);
        const char c = rest.front();
        if (rest.starts_with(kAnonymous)) {
            i += kAnonymous.size() - 1;
        } else if (depth == 0 && rest.starts_with(kOperator) &&
                   (name.empty() || name.back() == ':' || name.back() == ' ')) {
            // Its symbols are part of the name, and may be brackets.
            const std::size_t length = std::min(rest.find('(', kOperator.size() + 1), rest.find(" <"));
            name += rest.substr(0, length);
            i += std::min(length, rest.size()) - 1;
        } else if (c == '<' || c == '(' || c == '[') {
            pastParameters |= depth++ == 0 && c == '(';
        } else if (c == '>' || c == ')' || c == ']') {
            depth = std::max(0, depth - 1);
        } else if (depth == 0 && c == ' ') {
            if (!pastParameters)
                name.clear(); // That was the return type.
            else
                i += std::min(rest.find("::"), rest.size()) - 1; // Qualifiers.
        } else if (depth == 0) {
            name += c;
        }
    }
    return name.empty() ? std::string(demangled) : name;
}

void classFrame(SourceFrame& frame) {
    const bool hasSymbol = frame.library.empty() || !frame.function.starts_with(frame.library + "+0x");
    frame.shortName = hasSymbol ? shortFunctionName(frame.function) : "";
    frame.helper = containsAny(frame.shortName, {"alloc", "Alloc", "strdup", "strndup", "memdup"});
    frame.whose = allocatesForOthers(frame) ? FrameClass::Plumbing
                  : isInstalled(frame)      ? FrameClass::Package
                                            : FrameClass::User;
}

} // namespace tidemark::native

#include "model/analysis/holders/sites.h"

#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

bool isInterpreter(const SourceFrame& frame) {
    return !frame.managed &&
           std::ranges::any_of(std::array{"python", "libpython", "julia", "libjulia", "sys.so", "[generated code]"},
                               [&](const char* start) { return baseName(frame.module).starts_with(start); });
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

std::string functionName(const SourceFrame& frame) {
    return frame.managed ? frame.function : shortFunctionName(frame.function);
}

bool isPlumbing(const SourceFrame& frame) {
    if (frame.managed) // In Python, the import system and the methods that dataclasses and namedtuple generate.
        return frame.file.starts_with(kStandardLibrary) || frame.file.starts_with("<frozen importlib") ||
               frame.file.starts_with("<frozen runpy") ||
               (frame.file == "<string>" && (frame.function.ends_with("__init__") || frame.function == "<lambda>"));
    static constexpr std::string_view kModules[] = {"libc.so",     "ld-linux",    "libstdc++",   "libc++", "libgcc_s",
                                                    "libjemalloc", "libtcmalloc", "libmimalloc", "libstd-"};
    static constexpr std::string_view kPrefixes[] = {
        "std::",          "__gnu_cxx::",     "operator new", "alloc::",       "core::",
        "hashbrown::",    "<alloc::",        "<core::",      "<std::",        "<T as alloc::",
        "<hashbrown::",   "__rust",          "__rdl_",       "PyMem_",        "_PyMem_",
        "g_malloc",       "g_realloc",       "zmalloc",      "zcalloc",       "zrealloc",
        "ztrymalloc",     "ztrycalloc",      "ztryrealloc",  "sqlite3Malloc", "sqlite3MemMalloc",
        "sqlite3_malloc", "sqlite3DbMalloc", "QArrayData::", "CRYPTO_malloc", "CRYPTO_zalloc"};
    static constexpr std::string_view kWrappers[] = {
        "xmalloc",         "xcalloc",          "xrealloc",         "xstrdup",           "g_strdup", "PyObject_Malloc",
        "PyObject_Calloc", "PyObject_Realloc", "_PyObject_Malloc", "_PyObject_Realloc", "_start"};
    const std::string name = shortFunctionName(frame.function);
    const auto startsWithAny = [](std::string_view text, const auto& prefixes) {
        return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
    };
    return startsWithAny(baseName(frame.module), kModules) || startsWithAny(name, kPrefixes) ||
           std::ranges::find(kWrappers, name) != std::end(kWrappers) ||
           frame.file.find("/include/c++/") != std::string::npos || frame.file.starts_with("/rustc/");
}

std::string frameLabel(const SourceFrame& frame) {
    const std::string name = functionName(frame);
    if (frame.line > 0)
        return fmt::format("{} {}:{}", name, baseName(frame.file), frame.line);
    return frame.module.empty() || name.starts_with(baseName(frame.module))
               ? name
               : fmt::format("{} ({})", name, baseName(frame.module));
}

const SiteFinder::Facts& SiteFinder::factsOf(StackId stack) {
    const FrameId id = m_stacks.node(stack).frame;
    m_frames.resize(m_stacks.frames.size());
    std::optional<Facts>& facts = m_frames[std::size_t(id) - 1];
    const SourceFrame& frame = m_stacks.frame(id);
    if (!facts)
        facts = {tidemark::isPlumbing(frame), isInterpreter(frame), frameLabel(frame)};
    return *facts;
}

bool SiteFinder::underManaged(StackId node) {
    while (m_underManaged.size() <= std::size_t(node)) {
        const StackNode& next = m_stacks.node(StackId(m_underManaged.size()));
        m_underManaged.push_back(m_stacks.frame(next.frame).managed || m_underManaged[std::size_t(next.caller)]);
    }
    return m_underManaged[std::size_t(node)];
}

StackId SiteFinder::leafOf(StackId stack) {
    for (StackId node = stack; node != StackId::None; node = m_stacks.node(node).caller)
        if (!isPlumbing(node))
            return node;
    return stack;
}

StackId SiteFinder::siteOf(StackId stack) {
    for (StackId node = stack; underManaged(node); node = m_stacks.node(node).caller)
        if (m_stacks.frame(m_stacks.node(node).frame).managed && !factsOf(node).plumbing)
            return node;
    return leafOf(stack);
}

bool SiteFinder::isRuntimeItself(StackId stack, const std::vector<std::string>& runtimes) {
    for (const std::string& runtime : runtimes) {
        const SourceFrame& site = m_stacks.frame(m_stacks.node(siteOf(stack)).frame);
        for (std::string_view modules = split(runtime, '\n').back(), own; !(own = takeWord(modules)).empty();)
            if (!site.managed &&
                (site.module.empty() || baseName(site.module).starts_with(own) || site.function.starts_with(own)))
                return true;
    }
    return false;
}

const std::string& SiteFinder::siteName(StackId stack) {
    return factsOf(siteOf(stack)).label;
}

std::string SiteFinder::libraryName(StackId stack) {
    const std::string& module = m_stacks.frame(m_stacks.node(siteOf(stack)).frame).module;
    return module.empty() ? "[generated code]" : std::string(baseName(module));
}

std::vector<std::string> SiteFinder::labels(StackId stack, std::size_t most) {
    std::vector<std::string> result;
    for (StackId node = siteOf(stack); node != StackId::None && result.size() < most; node = m_stacks.node(node).caller)
        result.push_back(factsOf(node).label);
    return result;
}

} // namespace tidemark

#include "model/runtimes/go/names.h"

#include <algorithm>

namespace tidemark::go {
namespace {

/// The last folder of a module from its second major version on, which is not the name of its package.
bool isVersionFolder(std::string_view folder) {
    return folder.size() > 1 && folder[0] == 'v' && folder != "v1" &&
           folder.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

/// "yaml.Node" for "gopkg.in/yaml%2ev3.Node". The linker escapes the dots of a path's last folder.
std::string withoutPath(std::string_view word) {
    const std::size_t slash = word.rfind('/');
    const std::size_t dot = word.find('.', slash + 1);
    if (slash == std::string_view::npos || slash == 0 || dot == std::string_view::npos)
        return std::string(word);
    std::string_view folder = word.substr(slash + 1, dot - slash - 1);
    if (isVersionFolder(folder)) {
        const std::size_t before = word.rfind('/', slash - 1) + 1;
        folder = word.substr(before, slash - before);
    }
    return std::string(folder.substr(0, folder.find('%'))).append(word.substr(dot));
}

/// Of the first type in a list of type arguments.
std::size_t lengthOfArgument(std::string_view list) {
    int depth = 0;
    for (std::size_t at = 0; at < list.size(); ++at) {
        depth += int(list[at] == '[' || list[at] == '(' || list[at] == '{');
        depth -= int(list[at] == ']' || list[at] == ')' || list[at] == '}');
        if (depth < 0 || (depth == 0 && list[at] == ','))
            return at;
    }
    return list.size();
}

} // namespace

std::string_view packageOf(std::string_view symbol) {
    const std::size_t slash = symbol.substr(0, symbol.find_first_of("([")).rfind('/');
    return symbol.substr(0, symbol.find('.', slash + 1));
}

bool isStandard(std::string_view package) {
    // A module's path need not have a host name, so only a list tells them apart.
    static constexpr std::string_view kFolders[] = {
        "archive", "bufio",    "bytes",   "cmp",    "compress", "container", "context", "crypto",  "database", "debug",
        "embed",   "encoding", "errors",  "expvar", "flag",     "fmt",       "go",      "hash",    "html",     "image",
        "index",   "internal", "io",      "iter",   "log",      "maps",      "math",    "mime",    "net",      "os",
        "path",    "plugin",   "reflect", "regexp", "runtime",  "slices",    "sort",    "strconv", "strings",  "sync",
        "syscall", "testing",  "text",    "time",   "unicode",  "unique",    "unsafe",  "vendor",  "weak"};
    return std::ranges::binary_search(kFolders, package.substr(0, package.find('/')));
}

std::string withoutPaths(std::string_view name) {
    std::string result;
    while (!name.empty()) {
        // Generic code is compiled once for all the types of one shape, whose name may be that of none of them.
        if (name.starts_with("go.shape.")) {
            result += "...";
            name.remove_prefix(lengthOfArgument(name));
            continue;
        }
        const std::size_t end = std::min(name.find_first_of("[]()*, {};"), name.size());
        result += withoutPath(name.substr(0, end));
        result += name.substr(end, 1);
        name.remove_prefix(std::min(end + 1, name.size()));
    }
    return result;
}

} // namespace tidemark::go

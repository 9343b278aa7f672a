#include "model/symbols/loaded_files.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include <unistd.h>

namespace tidemark {
namespace {

struct FileMapping {
    LoadedFile range;
    bool executable = false;
    bool atOffsetZero = false;
};

std::vector<FileMapping> fileMappingsIn(std::string_view maps) {
    std::vector<FileMapping> mappings;
    for (std::string_view line : split(maps, '\n')) {
        const auto ends = split(takeWord(line), '-');
        const bool executable = takeWord(line).find('x') != std::string_view::npos;
        const bool atOffsetZero = parseInteger(takeWord(line), 16) == 0;
        takeWord(line);
        takeWord(line);
        if (const std::string_view path = trimmed(line); path.starts_with('/') || path == "[vdso]")
            mappings.push_back({{std::string(path), std::uint64_t(parseInteger(ends.front(), 16).value_or(0)),
                                 std::uint64_t(parseInteger(ends.back(), 16).value_or(0))},
                                executable,
                                atOffsetZero});
    }
    return mappings;
}

} // namespace

std::vector<LoadedFile> loadedFilesIn(std::string_view maps) {
    const std::vector<FileMapping> all = fileMappingsIn(maps);
    std::vector<LoadedFile> files;
    for (std::size_t code = 0; code < all.size(); ++code) {
        if (!all[code].executable)
            continue;
        const auto isOfIt = [&](std::size_t i) { return i < all.size() && all[i].range.path == all[code].range.path; };
        std::size_t first = code;
        while (!all[first].atOffsetZero && isOfIt(first - 1))
            --first;
        // Some linkers put a small first segment and the next into one page of the file, which is then mapped twice.
        if (first == code && isOfIt(first - 1) && all[first - 1].range.start + getpagesize() == all[first].range.start)
            --first;
        std::size_t last = code;
        while (isOfIt(last + 1))
            ++last;
        files.push_back({all[code].range.path, all[first].range.start, all[last].range.end});
        code = last;
    }
    return files;
}

} // namespace tidemark

// Which files a process has loaded as code, by its memory map.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tidemark {

struct LoadedFile {
    std::string path; ///< Or "[vdso]".
    std::uint64_t start = 0;
    std::uint64_t end = 0;

    bool operator==(const LoadedFile&) const = default;
};

/// From the text of /proc/PID/maps. A program that prints backtraces maps its libraries a second time, to read their
/// symbols. Those copies are left out: they cannot be executed, and their addresses are not the library's.
std::vector<LoadedFile> loadedFilesIn(std::string_view maps);

} // namespace tidemark

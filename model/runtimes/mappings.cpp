#include "model/runtimes/mappings.h"

#include "model/core/text.h"
#include "model/system/proc.h"

namespace tidemark {

std::vector<Mapping> mappingsOf(int pid) {
    std::vector<Mapping> mappings;
    const std::string maps = Proc().read(pid, "maps");
    for (std::string_view line : split(maps, '\n')) {
        const auto range = split(takeWord(line), '-');
        const std::string_view rights = takeWord(line);
        const auto offset = parseInteger(takeWord(line), 16);
        takeWord(line);
        takeWord(line);
        const std::string_view path = trimmed(line);
        const auto end = parseInteger(range.back(), 16);
        // Reading a device's memory can have effects.
        if (end && rights.starts_with('r') && rights.ends_with('p') && !path.starts_with("/dev/") &&
            !path.starts_with("[v"))
            mappings.push_back({Address(parseInteger(range.front(), 16).value_or(0)), Address(*end),
                                std::uint64_t(offset.value_or(0)), std::string(path), rights[1] == 'w'});
    }
    return mappings;
}

std::vector<Region> regionsOf(int pid) {
    std::vector<Region> regions;
    const std::string smaps = Proc().read(pid, "smaps");
    for (std::string_view line : split(smaps, '\n')) {
        const std::string_view first = takeWord(line);
        if (const auto range = split(first, '-'); range.size() == 2) {
            for (int field = 0; field < 4; ++field)
                takeWord(line);
            regions.push_back({Address(parseInteger(range[0], 16).value_or(0)),
                               Address(parseInteger(range[1], 16).value_or(0)),
                               trimmed(line).empty() || trimmed(line).starts_with("[anon:")});
        } else if (!regions.empty() && (first == "Anonymous:" || first == "Swap:")) {
            regions.back().held += parseInteger(takeWord(line)).value_or(0) * kKiB;
        } else if (!regions.empty() && first == "VmFlags:") {
            regions.back().unreserved = line.find(" nr") != std::string_view::npos;
        }
    }
    return regions;
}

} // namespace tidemark

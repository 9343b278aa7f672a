#include "model/system/memory_map.h"

#include "model/core/kinds.h"
#include "model/core/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark {
namespace {

/// An anonymous mapping of this size is a group of its own.
constexpr Bytes kLargeBlock = 8 * kMiB;
/// glibc aligns each thread's arena so.
constexpr Bytes kArenaAlignment = 64 * kMiB;
constexpr Bytes kLargestStackGuard = 64 * kKiB;
constexpr Bytes kLargestAgentData = 2 * kMiB;

struct Area {
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::string_view permissions;
    std::string_view name;
    Bytes rss = 0;
    Bytes pss = 0;
    Bytes owned = 0;
    Bytes anonymous = 0;
    Bytes lazilyFreed = 0;
    Bytes swap = 0;
    Bytes hugePages = 0;
    Bytes transparentHugePages = 0;
    std::string_view inode;
    std::string_view flags;
    bool holdsStacks = false;
};

std::vector<Area> areasOf(std::string_view smaps) {
    std::vector<Area> areas;
    for (std::string_view line : split(smaps, '\n')) {
        const std::string_view key = takeWord(line);
        const auto size = [&] { return parseInteger(takeWord(line)).value_or(0) * kKiB; };
        if (const std::size_t dash = key.find('-'); dash != std::string_view::npos && !key.ends_with(':')) {
            const auto start = parseInteger(key.substr(0, dash), 16).value_or(0);
            // The file is read in pieces. An area that grew or merged in between is listed again, whole.
            while (!areas.empty() && start > 0 && areas.back().end > start)
                areas.pop_back();
            areas.push_back({start, parseInteger(key.substr(dash + 1), 16).value_or(0), takeWord(line)});
            takeWord(line); // The offset.
            takeWord(line); // The device.
            areas.back().inode = takeWord(line);
            areas.back().name = trimmed(line);
        } else if (areas.empty()) {
            continue;
        } else if (key == "Rss:") {
            areas.back().rss = size();
        } else if (key == "Pss:") {
            areas.back().pss = size();
        } else if (key == "Private_Clean:" || key == "Private_Dirty:") {
            areas.back().owned += size();
        } else if (key == "Anonymous:") {
            areas.back().anonymous = size();
        } else if (key == "LazyFree:") {
            areas.back().lazilyFreed = size();
        } else if (key == "AnonHugePages:") {
            areas.back().transparentHugePages = size();
        } else if (key == "SwapPss:") {
            areas.back().swap = size();
        } else if (key == "Shared_Hugetlb:" || key == "Private_Hugetlb:") {
            areas.back().hugePages += size();
        } else if (key == "VmFlags:") {
            areas.back().flags = line;
        }
    }
    return areas;
}

/// A thread's stack follows a small guard. From glibc 2.42 the guard is inside the mapping, and neighbouring stacks
/// merge. Those are mapped without huge pages ("nh"), and are known by the guards ("gu") or by a thread's address.
void markStacks(std::vector<Area>& areas, const StackAddresses& stackAddresses) {
    std::optional<std::vector<std::uint64_t>> addresses;
    Area before;
    for (Area& area : areas) {
        const Bytes size = area.end - area.start;
        const bool guarded = before.end == area.start && before.name.empty() && before.permissions == "---p" &&
                             before.end - before.start <= kLargestStackGuard && size <= kArenaAlignment &&
                             area.start % kArenaAlignment != 0;
        const bool mayMerge = area.name.empty() && area.rss > 0 && area.flags.find(" nh") != std::string_view::npos;
        area.holdsStacks = area.name == "[stack]" || area.name.starts_with("[anon: glibc: pthread stack") ||
                           (area.name.empty() && guarded) ||
                           (mayMerge && area.flags.find(" gu") != std::string_view::npos);
        if (mayMerge && !area.holdsStacks && stackAddresses) {
            if (!addresses)
                addresses = stackAddresses();
            area.holdsStacks = std::ranges::any_of(
                *addresses, [&](std::uint64_t address) { return address - area.start < std::uint64_t(size); });
        }
        before = area;
    }
}

/// An anonymous area is known by its neighbours: a file comes before its bss, and a reservation after an arena.
void addAnonymous(MemoryMap& map, const Area& area, const Area& before, const Area& after) {
    const Bytes size = area.end - area.start;
    const bool adjoins = before.end == area.start;
    const bool agent = before.name.find("tidemark-agent") != std::string_view::npos;
    map.byKind[kind::kReserved] += std::max<Bytes>(0, size - area.rss - area.swap);
    if (area.holdsStacks) {
        map.byMapping["[stacks]"] += area.pss;
        map.byKind[kind::kStacks] += area.pss;
        return;
    }
    if (area.name.empty() && adjoins && before.name.starts_with('/') && before.permissions == "rw-p" &&
        size < (agent ? kLargestAgentData : kMiB)) {
        map.byMapping[agent ? kind::kAgent : std::string(before.name)] += area.pss;
        map.byKind[agent ? kind::kAgent : kind::kStaticData] += area.pss;
        return;
    }
    const bool arena =
        area.start % kArenaAlignment == 0 &&
        (size == kArenaAlignment || (after.start == area.end && after.end - area.start == kArenaAlignment));
    // Mappings are placed downwards and merge with their neighbours, so the end is the part that stays put.
    map.byMapping[!area.name.empty()    ? std::string(area.name)
                  : arena               ? kind::kHeapMapping
                  : size >= kLargeBlock ? fmt::format("[anonymous block ending at {:#x}]", area.end)
                                        : "[anonymous, small]"] += area.pss;
    const Bytes lazilyFreed = std::min({area.lazilyFreed, area.owned, area.pss});
    if (lazilyFreed > 0)
        map.byKind[kind::kLazilyFreed] += lazilyFreed;
    map.byKind[kind::kPrivate] += std::min(area.owned, area.pss) - lazilyFreed;
    map.byKind[kind::kSharedAfterFork] += area.pss - std::min(area.owned, area.pss);
}

void addBacked(MemoryMap& map, const Area& area) {
    const bool agent = area.name.find("tidemark-agent") != std::string_view::npos;
    const bool shared = std::ranges::any_of(std::array{"/dev/shm/", "/SYSV", "/memfd:", "/dev/zero", "[anon_shmem:"},
                                            [&](const char* start) { return area.name.starts_with(start); });
    map.byMapping[agent ? kind::kAgent : std::string(area.name)] += area.pss;
    const Bytes written = agent || shared ? 0 : std::min(area.anonymous, area.pss);
    map.byKind[kind::kStaticData] += written;
    map.byKind[agent ? kind::kAgent : shared ? kind::kSharedMemory : kind::kFile] += area.pss - written;
}

} // namespace

std::optional<MemoryMap> parseMemoryMap(std::string_view smaps, const StackAddresses& stackAddresses) {
    std::vector<Area> areas = areasOf(smaps);
    markStacks(areas, stackAddresses);
    MemoryMap map;
    for (std::size_t i = 0; i < areas.size(); ++i) {
        const Area& area = areas[i];
        map.totals.rss += area.rss;
        map.totals.pss += area.pss;
        map.totals.uss += area.owned;
        map.transparentHugePages += area.transparentHugePages;
        map.byKind[kind::kSwap] += area.swap;
        if (area.hugePages > 0 && area.permissions.ends_with('s'))
            map.sharedHugePages[fmt::format("{} {}", area.inode, area.name)] += area.hugePages;
        else if (area.hugePages > 0)
            map.byKind[kind::kHugePages] += area.hugePages;
        else if (area.name.empty() || area.name == "[heap]" || area.name == "[stack]" ||
                 area.name.starts_with("[anon:"))
            addAnonymous(map, area, i > 0 ? areas[i - 1] : Area(), i + 1 < areas.size() ? areas[i + 1] : Area());
        else
            addBacked(map, area);
    }
    return map.totals.rss > 0 ? std::optional(std::move(map)) : std::nullopt;
}

} // namespace tidemark

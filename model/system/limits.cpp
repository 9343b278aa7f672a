#include "model/system/limits.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/descriptor.h"

#include <algorithm>
#include <filesystem>
#include <unistd.h>

namespace tidemark {
namespace {

namespace fs = std::filesystem;
using Number = std::optional<std::int64_t>;

std::string contentOf(const fs::path& file) {
    return Descriptor::openToRead(file).read();
}

/// The number after the word with which a line starts.
Number numberAfter(std::string_view text, std::string_view key, std::int64_t unit = 1) {
    for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
        std::string_view line = text.substr(at, text.find('\n', at) - at);
        if ((at == 0 || text[at - 1] == '\n') && takeWord(line) == key)
            if (const Number number = parseInteger(takeWord(line)))
                return *number * unit;
    }
    return {};
}

/// "max", and version 1's huge number, mean no limit.
Number sizeIn(const fs::path& file) {
    const Number size = parseInteger(trimmed(contentOf(file)));
    return size < Bytes(1) << 60 ? size : std::nullopt;
}

Number stalledIn(std::string_view pressure) {
    const std::string_view some = pressure.substr(0, pressure.find('\n'));
    return parseInteger(some.substr(some.rfind('=') + 1));
}

Number difference(Number from, Number less) {
    return from && less ? Number(std::max<Bytes>(0, *from - *less)) : std::nullopt;
}

Number least(Number a, Number b) {
    return a && b ? std::min(a, b) : a ? a : b;
}

struct Hierarchy {
    std::string mount;
    std::string root; ///< The cgroup that appears at `mount`.
    bool unified = false;
};

/// Version 1 if the memory controller is mounted that way, as it then is missing from version 2.
std::optional<Hierarchy> memoryHierarchy(const Proc& proc) {
    std::optional<Hierarchy> found;
    const std::string mounts = proc.value("self/mountinfo");
    for (const std::string_view line : split(mounts, '\n')) {
        const auto words = split(line, ' ');
        const std::string_view type = words.size() >= 10 ? words[words.size() - 3] : "";
        const auto options = split(words.back(), ',');
        if (type == "cgroup" && std::ranges::find(options, "memory") != options.end())
            return Hierarchy{std::string(words[4]), std::string(words[3]), false};
        if (type == "cgroup2" && !found)
            found = {std::string(words[4]), std::string(words[3]), true};
    }
    return found;
}

std::string folderOf(const Hierarchy& hierarchy, std::string_view path) {
    if (hierarchy.root != "/" && path.starts_with(hierarchy.root))
        path.remove_prefix(hierarchy.root.size());
    std::error_code missing;
    const fs::path folder = fs::canonical(hierarchy.mount + "/" + std::string(path), missing);
    return fs::exists(folder / "cgroup.procs", missing) && folder.string().starts_with(hierarchy.mount) ? folder : "";
}

constexpr std::string_view kAddressSpace = "Max address space";

Number softLimitIn(std::string_view limits, std::string_view name) {
    const std::size_t at = limits.find(name);
    std::string_view rest = at == std::string::npos ? "" : limits.substr(at + name.size());
    const Number limit = parseInteger(takeWord(rest));
    return limit < Bytes(1) << 56 ? limit : std::nullopt;
}

} // namespace

HostMemory readHostMemory(const Proc& proc) {
    const std::string sizes = proc.value("meminfo");
    const std::string counters = proc.value("vmstat");
    HostMemory host{.total = numberAfter(sizes, "MemTotal:", kKiB),
                    .available = numberAfter(sizes, "MemAvailable:", kKiB),
                    .stalled = stalledIn(proc.value("pressure/memory")),
                    .oomKills = numberAfter(counters, "oom_kill")};
    const Number swap = numberAfter(sizes, "SwapTotal:", kKiB);
    if (swap <= 0)
        return host;
    host.swapFree = numberAfter(sizes, "SwapFree:", kKiB);
    host.swapUsed = difference(swap, host.swapFree);
    host.swappedIn = numberAfter(counters, "pswpin", getpagesize());
    host.swappedOut = numberAfter(counters, "pswpout", getpagesize());
    host.zswapStored = numberAfter(sizes, "Zswapped:", kKiB);
    host.zswapUsed = numberAfter(sizes, "Zswap:", kKiB);
    std::error_code missing;
    for (const auto& device : fs::directory_iterator(fs::path(proc.root()).parent_path() / "sys/block", missing)) {
        const std::string figures =
            device.path().filename().string().starts_with("zram") ? contentOf(device.path() / "mm_stat") : "";
        std::string_view words = figures;
        const Number stored = parseInteger(takeWord(words));
        takeWord(words);
        if (const Number used = parseInteger(takeWord(words)); stored && used) {
            host.zramStored = host.zramStored.value_or(0) + *stored;
            host.zramUsed = host.zramUsed.value_or(0) + *used;
        }
    }
    return host;
}

std::optional<Cgroup> Cgroup::of(const Proc& proc, int pid) {
    const auto hierarchy = memoryHierarchy(proc);
    const std::string memberships = hierarchy ? proc.read(pid, "cgroup") : "";
    for (const std::string_view line : split(memberships, '\n')) {
        const auto fields = split(line, ':');
        if (fields.size() < 3)
            continue;
        const auto controllers = split(fields[1], ',');
        if (hierarchy->unified ? fields[0] != "0" : std::ranges::find(controllers, "memory") == controllers.end())
            continue;
        if (std::string folder = folderOf(*hierarchy, {fields[2].begin(), line.end()}); !folder.empty())
            return Cgroup(hierarchy->mount, std::move(folder), hierarchy->unified);
    }
    return {};
}

Cgroup Cgroup::named(const Proc& proc, const std::string& path) {
    const auto hierarchy = memoryHierarchy(proc);
    if (!hierarchy)
        throw Error("no cgroup file system is mounted here", "Attach by PID instead.");
    std::string folder =
        folderOf(*hierarchy, path.starts_with(hierarchy->mount) ? path.substr(hierarchy->mount.size()) : path);
    if (folder.empty() || path.empty())
        throw Error("there is no cgroup " + quote(path) + " under " + quote(hierarchy->mount),
                    "For a systemd unit, systemctl show -p ControlGroup UNIT gives the path.");
    return {hierarchy->mount, std::move(folder), hierarchy->unified};
}

std::optional<Cgroup> Cgroup::ofUnit(const Proc& proc, const std::string& unit) {
    const Cgroup root = named(proc, "/");
    // Units lie in slices, which lie in each other. Those of users' own managers lie in a unit, and are passed over.
    std::vector<fs::path> slices{root.m_folder};
    for (std::size_t next = 0; next < slices.size(); ++next) {
        std::error_code gone;
        for (fs::directory_iterator entry(slices[next], gone); entry != fs::directory_iterator();
             entry.increment(gone)) {
            if (entry->path().filename() == unit)
                return Cgroup(root.m_mount, entry->path(), root.m_unified);
            if (entry->path().extension() == ".slice")
                slices.push_back(entry->path());
        }
    }
    return {};
}

CgroupMemory Cgroup::read() const {
    const fs::path own = m_folder;
    const char* usageFile = m_unified ? "memory.current" : "memory.usage_in_bytes";
    CgroupMemory memory{.usage = sizeIn(own / usageFile), .stalled = stalledIn(contentOf(own / "memory.pressure"))};
    memory.swapUsed = m_unified ? sizeIn(own / "memory.swap.current")
                                : difference(sizeIn(own / "memory.memsw.usage_in_bytes"), memory.usage);
    const std::string parts = contentOf(own / "memory.stat");
    memory.sharedMemory = numberAfter(parts, m_unified ? "shmem" : "total_shmem");
    memory.sockets = numberAfter(parts, "sock");
    for (const char* part : {"kernel_stack", "pagetables", "slab_unreclaimable"})
        if (const Number size = numberAfter(parts, part))
            memory.kernel = memory.kernel.value_or(0) + *size;
    for (fs::path level = own; level.string().size() >= m_mount.size() && level.has_relative_path();
         level = level.parent_path()) {
        // A cgroup without the memory controller is accounted for by the nearest one above that has it.
        if (!memory.oomKills)
            memory.oomKills =
                numberAfter(contentOf(level / (m_unified ? "memory.events" : "memory.oom_control")), "oom_kill");
        const Number limit = sizeIn(level / (m_unified ? "memory.max" : "memory.limit_in_bytes"));
        const Number high = m_unified ? sizeIn(level / "memory.high") : std::nullopt;
        memory.high = least(memory.high, high);
        if (m_unified) {
            if (const Number most = sizeIn(level / "memory.swap.max"))
                memory.swapLeft = least(memory.swapLeft, difference(most, sizeIn(level / "memory.swap.current")));
        } else if (limit) {
            memory.swapLeft =
                least(memory.swapLeft, difference(difference(sizeIn(level / "memory.memsw.limit_in_bytes"), limit),
                                                  memory.swapUsed.value_or(0)));
        }
        if (!limit && !high)
            continue;
        const std::string stat = level == own ? parts : contentOf(level / "memory.stat");
        const std::string prefix = m_unified ? "" : "total_";
        const Number held =
            difference(sizeIn(level / usageFile), numberAfter(stat, prefix + "inactive_file").value_or(0) +
                                                      numberAfter(stat, prefix + "active_file").value_or(0));
        memory.left = least(memory.left, difference(least(limit, high), held));
        if (limit && held && (!memory.limit || *limit - *held < *memory.limit - *memory.held)) {
            memory.limit = limit;
            memory.held = held;
        }
    }
    return memory;
}

std::vector<int> Cgroup::pids() const {
    std::vector<int> pids;
    // Not a recursive iterator, which gives up when a folder vanishes under it.
    for (std::vector<fs::path> folders{m_folder}; !folders.empty();) {
        const fs::path folder = folders.back();
        folders.pop_back();
        const std::string members = contentOf(folder / "cgroup.procs");
        for (const std::string_view line : split(members, '\n'))
            if (const Number pid = parseInteger(line); pid > 0)
                pids.push_back(int(*pid));
        std::error_code gone;
        for (fs::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone))
            if (entry->is_directory(gone))
                folders.push_back(entry->path());
    }
    return pids;
}

std::optional<Bytes> addressSpaceLimit(const Proc& proc, int pid) {
    return softLimitIn(proc.read(pid, "limits"), kAddressSpace);
}

std::optional<Bytes> memoryLeftFor(const Proc& proc, int pid) {
    const std::string machine = proc.value("meminfo");
    const std::string limits = proc.read(pid, "limits");
    const std::string status = proc.read(pid, "status");
    Number left = numberAfter(machine, "MemAvailable:", kKiB);
    if (proc.value("sys/vm/overcommit_memory").starts_with('2'))
        left = least(
            left, difference(numberAfter(machine, "CommitLimit:", kKiB), numberAfter(machine, "Committed_AS:", kKiB)));
    if (const auto cgroup = Cgroup::of(proc, pid))
        left = least(left, cgroup->read().left);
    left = least(left, difference(softLimitIn(limits, kAddressSpace), numberAfter(status, "VmSize:", kKiB)));
    return least(left, difference(softLimitIn(limits, "Max data size"), numberAfter(status, "VmData:", kKiB)));
}

} // namespace tidemark

// The memory of the machine and of cgroups: what is used, what limits it, and how hard it is pressed.
#pragma once

#include "model/system/proc.h"

namespace tidemark {

struct HostMemory {
    std::optional<Bytes> total;
    std::optional<Bytes> available;
    std::optional<Bytes> swapUsed; ///< Absent where there is no swap.
    std::optional<Bytes> swapFree;
    std::optional<Bytes> swappedIn; ///< Since boot.
    std::optional<Bytes> swappedOut;
    std::optional<Bytes> zramStored; ///< Before compression.
    std::optional<Bytes> zramUsed;
    std::optional<Bytes> zswapStored;
    std::optional<Bytes> zswapUsed;
    std::optional<std::int64_t> stalled; ///< Microseconds since boot in which some task waited for memory.
    std::optional<std::int64_t> oomKills;
};

/// /sys is taken to lie beside `proc`.
HostMemory readHostMemory(const Proc& proc);

struct CgroupMemory {
    std::optional<Bytes> usage;
    std::optional<Bytes> limit; ///< Of whichever of it and its ancestors has the least room left.
    std::optional<Bytes> held;  ///< What counts against that limit and cannot be dropped, as file cache can.
    std::optional<Bytes> high;  ///< The lowest among it and its ancestors.
    std::optional<Bytes> left;  ///< Before it or an ancestor is killed or throttled.
    // Parts of its own usage. Only cgroup v2 tells the last two.
    std::optional<Bytes> sharedMemory;
    std::optional<Bytes> kernel; ///< Without the caches that it can drop.
    std::optional<Bytes> sockets;
    std::optional<Bytes> swapUsed;
    std::optional<Bytes> swapLeft; ///< Absent if only the machine's swap limits it.
    std::optional<std::int64_t> stalled;
    std::optional<std::int64_t> oomKills;
};

class Cgroup {
public:
    /// The one that accounts for a process's memory, if it can be seen from here.
    static std::optional<Cgroup> of(const Proc& proc, int pid);
    /// A folder, or a path within the hierarchy such as /system.slice/app.service. Throws if there is none.
    static Cgroup named(const Proc& proc, const std::string& path);
    /// That of a systemd unit such as api.service, while it runs. Throws if there are no cgroups.
    static std::optional<Cgroup> ofUnit(const Proc& proc, const std::string& unit);

    const std::string& folder() const { return m_folder; }
    CgroupMemory read() const;
    /// In it and below it.
    std::vector<int> pids() const;

private:
    Cgroup(std::string mount, std::string folder, bool unified)
        : m_mount(std::move(mount)), m_folder(std::move(folder)), m_unified(unified) {}

    std::string m_mount;
    std::string m_folder;
    bool m_unified;
};

/// RLIMIT_AS, if there is one.
std::optional<Bytes> addressSpaceLimit(const Proc& proc, int pid);

/// The least that any limit leaves a process: the machine's memory, strict overcommit, its cgroups, and its own limits
/// on address space and data.
std::optional<Bytes> memoryLeftFor(const Proc& proc, int pid);

} // namespace tidemark

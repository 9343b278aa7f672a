#include "model/record/sampling/tree_finder.h"

#include "model/system/helper_process.h"

#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark {

bool TreeFinder::worthScanning() {
    // The kernel sums /proc/stat over every CPU and interrupt, which costs more than a reading. The last PID that it
    // gave out is cheap, and misses only a PID that was asked for by number.
    constexpr int kMostGlances = 10;
    std::array<char, 16> lastPid{}; // The kernel allocates as much as is asked for.
    const bool known = pread(m_lastPidFile.number(), lastPid.data(), lastPid.size(), 0) > 0;
    const bool moved = std::exchange(m_lastPid, lastPid) != lastPid || !known;
    if (!moved && m_putOff.empty() && --m_glancesLeft > 0)
        return false;
    m_glancesLeft = moved ? 1 : kMostGlances; // A PID is given out just before its process appears.
    const auto count = parseForkCount(m_machineStat.readRecord());
    return std::exchange(m_forkCount, count) != count || !count || !m_putOff.empty();
}

std::vector<ProcStat> TreeFinder::newProcesses() {
    std::vector<ProcEntry> present = m_proc.processes();
    std::vector<ProcEntry> fresh;
    std::ranges::set_difference(present, m_seen, std::back_inserter(fresh));
    m_seen = std::move(present);
    std::erase_if(m_strangers, [&](const auto& stranger) {
        return !std::ranges::binary_search(m_seen, stranger.first, {}, &ProcEntry::pid);
    });
    std::vector<int> pids = std::exchange(m_putOff, {});
    for (const ProcEntry& entry : fresh)
        if (std::ranges::find(pids, entry.pid) == pids.end())
            pids.push_back(entry.pid);
    std::vector<ProcStat> stats;
    for (const int pid : pids)
        if (auto stat = m_proc.stat(pid); stat && !stat->kernelThread && pid != getpid() && !isHelperProcess(*stat))
            stats.push_back(std::move(*stat));
    return stats;
}

std::optional<int> TreeFinder::relativeOf(const ProcStat& stat, const Members& members) const {
    if (members.contains(stat.parentPid))
        return stat.parentPid;
    const bool adopted = m_adopter != 0 && stat.parentPid == m_adopter;
    if (m_adopter != 0 && !adopted)
        return {};
    // An orphan whose parents came and went between two scans. Until it executes something else it has the
    // random stack address of its ancestor, and until it calls setsid it stays in its ancestor's session.
    if (!m_firstScan && stat.forkedWithoutExec && stat.stackAddress != 0) {
        const auto twin = std::ranges::find_if(members, [&](const auto& member) {
            return member.second->stackAddress == stat.stackAddress && member.second->startTicks <= stat.startTicks;
        });
        const auto parent = twin == members.end() ? std::nullopt : m_proc.stat(stat.parentPid);
        if (parent && parent->stackAddress != stat.stackAddress) // Otherwise it is only a sibling.
            return twin->first;
    }
    if (members.contains(stat.session))
        return stat.session;
    return adopted ? std::optional(0) : std::nullopt;
}

/// A vfork child shows its parent's memory until it executes, which would count that memory twice.
bool TreeFinder::borrowsParentsMemory(const ProcStat& stat) const {
    if (!stat.forkedWithoutExec)
        return false;
    if (const long order = syscall(SYS_kcmp, stat.pid, stat.parentPid, KCMP_VM, 0, 0); order >= 0)
        return order == 0;
    // Without kcmp: a real fork does not inherit file pages, so its counters differ from its parent's.
    const std::string counters = m_proc.read(stat.pid, "statm");
    return !counters.empty() && counters == m_proc.read(stat.parentPid, "statm");
}

std::vector<TreeFinder::Found> TreeFinder::scan(Members members) {
    std::vector<ProcStat> stats = newProcesses();
    std::ranges::sort(stats, {}, [](const ProcStat& stat) { return std::pair(stat.startTicks, stat.pid); });
    std::vector<Found> found;
    std::vector<bool> settled(stats.size());
    // PIDs wrap around, so a child can be listed before its parent: repeat until nothing more joins.
    for (bool joined = true; std::exchange(joined, false);) {
        for (std::size_t i = 0; i < stats.size(); ++i) {
            const ProcStat& stat = stats[i];
            const auto known = members.find(stat.pid);
            if (settled[i] || (known != members.end() && known->second->startTicks == stat.startTicks)) {
                settled[i] = true;
                continue;
            }
            const auto relative = relativeOf(stat, members);
            if (!relative)
                continue;
            joined = settled[i] = true;
            members[stat.pid] = &stat;
            if (borrowsParentsMemory(stat))
                m_putOff.push_back(stat.pid);
            else if (!stat.hasExited())
                found.push_back({stat, *relative});
        }
    }
    for (std::size_t i = 0; i < stats.size() && !m_firstScan && m_adopter == 0; ++i)
        if (!settled[i])
            m_strangers[stats[i].pid] = stats[i];
    m_firstScan = false;
    return found;
}

} // namespace tidemark

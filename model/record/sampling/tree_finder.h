// Decides which of the machine's new processes belong to the tree being recorded.
#pragma once

#include "model/system/descriptor.h"
#include "model/system/proc.h"

#include <array>
#include <map>

namespace tidemark {

class TreeFinder {
public:
    /// The processes being recorded, by PID.
    using Members = std::map<int, const ProcStat*>;

    struct Found {
        ProcStat stat;
        int parentPid = 0; ///< The member that it descends from most directly, as far as can be told.
    };

    /// `adopter` is the PID that inherits the tree's orphans and no others, or 0.
    TreeFinder(const Proc& proc, int adopter) : m_proc(proc), m_adopter(adopter) {}

    /// Whether a scan could find anything: the machine forked, or a process was put off.
    bool worthScanning();
    /// A member has ended. The next process may get its PID, so that the last PID seems to stand still.
    void forgetLastPid() { m_lastPid = {}; }
    /// Whether one that it found has yet to be handed over.
    bool hasPutOff() const { return !m_putOff.empty(); }
    /// New members, parents first.
    std::vector<Found> scan(Members members);
    /// Processes that started during the recording and are not part of the tree.
    const std::map<int, ProcStat>& strangers() const { return m_strangers; }

private:
    std::vector<ProcStat> newProcesses();
    std::optional<int> relativeOf(const ProcStat& stat, const Members& members) const;
    bool borrowsParentsMemory(const ProcStat& stat) const;

    const Proc& m_proc;
    int m_adopter;
    Descriptor m_machineStat = Descriptor::openToRead(m_proc.root() + "/stat");
    std::optional<std::int64_t> m_forkCount;
    Descriptor m_lastPidFile = Descriptor::openToRead(m_proc.root() + "/sys/kernel/ns_last_pid");
    std::array<char, 16> m_lastPid{};
    int m_glancesLeft = 0;

    bool m_firstScan = true;
    std::vector<ProcEntry> m_seen;
    std::vector<int> m_putOff;
    std::map<int, ProcStat> m_strangers;
};

} // namespace tidemark

// One running process, pinned so that a reused PID is never mistaken for it.
#pragma once

#include "model/system/descriptor.h"
#include "model/system/proc.h"

namespace tidemark {

class ProcessHandle {
public:
    enum class Pulse { Unchanged, Changed, NoMemory, Gone };

    /// Empty if the process that `stat` describes has gone.
    static std::optional<ProcessHandle> open(const Proc& proc, const ProcStat& stat);

    int pid() const { return m_pid; }
    /// The id under which /proc shows the memory: a worker thread's once the main thread has exited.
    int memoryPid() const { return m_memoryPid; }

    /// Whether any memory counter moved since the last call. This is the cheapest read that /proc offers.
    Pulse pulse();
    /// Whether it has had no processor since the last call, which takes no file to tell. Its memory can then have
    /// changed only by the kernel's reclaim.
    bool hasSlept();
    std::optional<ProcStat> stat() const;
    /// Call stat() after it, which proves that the PID was still this process.
    std::optional<ProcStatus> status();
    /// It lives, but /proc no longer shows it to us, as under `hidepid` once it has changed its rights.
    bool isHidden() const;
    /// The little that a file opened earlier still tells of a hidden process.
    std::optional<ProcStatus> hiddenStatus() const;
    /// Switches to a thread that still runs. False if there is none.
    bool followSurvivingThread();
    /// The wait status after the process was reaped by anyone, on kernels that keep it (6.15 and later).
    std::optional<int> reapedStatus() const;
    /// Sends a signal to this very process. False if it has gone or is not ours.
    bool signal(int number) const;

private:
    ProcessHandle(const Proc& proc, const ProcStat& stat)
        : m_proc(&proc), m_pid(stat.pid), m_memoryPid(stat.pid), m_startTicks(stat.startTicks) {}

    const Proc* m_proc;
    int m_pid;
    int m_memoryPid;
    std::int64_t m_startTicks;
    Descriptor m_statm; ///< Not kept when descriptors run short; then every read goes by path.
    Descriptor m_pidfd;
    /// Kept for a few processes that are read often, since opening costs as much as reading.
    Descriptor m_status;
    Descriptor m_stat;
    int m_statusReads = 0;
    std::size_t m_fingerprint = 0;
    std::int64_t m_cpuTime = -1; ///< In nanoseconds.
};

} // namespace tidemark

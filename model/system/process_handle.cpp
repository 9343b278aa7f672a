#include "model/system/process_handle.h"

#include <csignal>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// The first version of the kernel's struct pidfd_info, which Debian 12's headers lack.
struct PidfdInfo {
    std::uint64_t mask;
    std::uint64_t cgroup;
    std::uint32_t ids[11];
    std::int32_t waitStatus;
};
static_assert(sizeof(PidfdInfo) == 64);
constexpr std::uint64_t kPidfdInfoExit = 1U << 3;
constexpr unsigned long kPidfdGetInfo = _IOWR(0xFF, 11, PidfdInfo);

/// Keeps a descriptor only while enough are left for the run file and for reads by path.
Descriptor keepIfPlenty(Descriptor descriptor) {
    constexpr rlim_t kSpare = 64;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return descriptor && rlim_t(descriptor.number()) + kSpare < limit.rlim_cur ? std::move(descriptor) : Descriptor();
}

} // namespace

std::optional<ProcessHandle> ProcessHandle::open(const Proc& proc, const ProcStat& stat) {
    ProcessHandle handle(proc, stat);
    handle.m_statm = keepIfPlenty(Descriptor::openToRead(proc.path(stat.pid, "statm")));
    handle.m_pidfd = keepIfPlenty(Descriptor(syscall(SYS_pidfd_open, stat.pid, 0)));
    if (!handle.stat())
        return {};
    return handle;
}

ProcessHandle::Pulse ProcessHandle::pulse() {
    Descriptor byPath;
    if (!m_statm && stat())
        byPath = Descriptor::openToRead(m_proc->path(m_memoryPid, "statm"));
    char buffer[160];
    const ssize_t size = pread((m_statm ? m_statm : byPath).number(), buffer, sizeof buffer, 0);
    if (size <= 0)
        return m_memoryPid != m_pid && stat() ? Pulse::NoMemory : Pulse::Gone;
    const std::string_view text(buffer, size);
    if (text.starts_with("0 "))
        return Pulse::NoMemory;
    const std::size_t fingerprint = std::hash<std::string_view>()(text);
    return std::exchange(m_fingerprint, fingerprint) == fingerprint ? Pulse::Unchanged : Pulse::Changed;
}

std::optional<ProcStat> ProcessHandle::stat() const {
    auto stat = m_stat ? parseStat(m_stat.readRecord()) : m_proc->stat(m_pid);
    return stat && stat->startTicks == m_startTicks ? stat : std::nullopt;
}

std::optional<ProcStatus> ProcessHandle::status() {
    constexpr int kOften = 10;
    constexpr int kFew = 256;
    m_statusReads += m_statusReads <= kOften;
    if (m_statusReads == kOften && m_statm && m_statm.number() < kFew) {
        m_status = keepIfPlenty(Descriptor::openToRead(m_proc->path(m_pid, "status")));
        m_stat = keepIfPlenty(Descriptor::openToRead(m_proc->path(m_pid, "stat")));
    }
    return m_status && m_memoryPid == m_pid ? parseStatus(m_status.readRecord()) : m_proc->status(m_memoryPid);
}

bool ProcessHandle::followSurvivingThread() {
    for (const ProcEntry& thread : m_proc->threads(m_pid)) {
        if (const auto status = m_proc->status(thread.pid); status && status->rss) {
            m_memoryPid = thread.pid;
            m_statm = keepIfPlenty(Descriptor::openToRead(m_proc->path(thread.pid, "statm")));
            return true;
        }
    }
    return false;
}

std::optional<int> ProcessHandle::reapedStatus() const {
    PidfdInfo info{.mask = kPidfdInfoExit};
    if (!m_pidfd || ioctl(m_pidfd.number(), kPidfdGetInfo, &info) != 0 || !(info.mask & kPidfdInfoExit))
        return {};
    return info.waitStatus;
}

bool ProcessHandle::signal(int number) const {
    if (m_pidfd)
        return syscall(SYS_pidfd_send_signal, m_pidfd.number(), number, nullptr, 0) == 0;
    return stat() && kill(m_pid, number) == 0;
}

} // namespace tidemark

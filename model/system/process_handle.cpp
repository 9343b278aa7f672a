#include "model/system/process_handle.h"

#include "model/core/text.h"

#include <csignal>
#include <ctime>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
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
// The same on every CPU. glibc 2.28's headers lack them.
constexpr long kPidfdSendSignal = 424;
constexpr long kPidfdOpen = 434;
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
    handle.m_pidfd = keepIfPlenty(Descriptor(syscall(kPidfdOpen, stat.pid, 0)));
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

bool ProcessHandle::hasSlept() {
    // As clock_getcpuclockid() gives it, without the system call by which that checks it.
    constexpr unsigned kSchedulerClock = 2;
    timespec used{};
    if (clock_gettime(clockid_t(~unsigned(m_pid) << 3 | kSchedulerClock), &used) != 0)
        return false;
    const std::int64_t nanoseconds = used.tv_sec * 1'000'000'000 + used.tv_nsec;
    // A clock that counts whole ticks, as gVisor's does, can miss a short run.
    return std::exchange(m_cpuTime, nanoseconds) == nanoseconds && nanoseconds % 1'000'000 != 0;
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

bool ProcessHandle::isHidden() const {
    pollfd ended{m_pidfd.number(), POLLIN};
    const bool lives = m_pidfd ? poll(&ended, 1, 0) == 0 : kill(m_pid, 0) == 0 || errno == EPERM;
    return lives && !m_proc->stat(m_pid);
}

std::optional<ProcStatus> ProcessHandle::hiddenStatus() const {
    const std::string text = m_statm.readRecord();
    std::string_view pages = text;
    const auto takeSize = [&] { return parseInteger(takeWord(pages)).value_or(0) * getpagesize(); };
    ProcStatus status;
    status.virtualSize = takeSize();
    status.rss = takeSize();
    status.anonymous = *status.rss - takeSize();
    return status.rss > 0 ? std::optional(status) : std::nullopt;
}

bool ProcessHandle::followSurvivingThread() {
    const int thread = m_proc->livingThread(m_pid);
    if (!m_proc->status(thread).value_or(ProcStatus{}).rss)
        return false;
    m_memoryPid = thread;
    m_statm = keepIfPlenty(Descriptor::openToRead(m_proc->path(thread, "statm")));
    return true;
}

std::optional<int> ProcessHandle::reapedStatus() const {
    PidfdInfo info{.mask = kPidfdInfoExit};
    if (!m_pidfd || ioctl(m_pidfd.number(), kPidfdGetInfo, &info) != 0 || !(info.mask & kPidfdInfoExit))
        return {};
    return info.waitStatus;
}

bool ProcessHandle::signal(int number) const {
    if (m_pidfd)
        return syscall(kPidfdSendSignal, m_pidfd.number(), number, nullptr, 0) == 0;
    return stat() && kill(m_pid, number) == 0;
}

} // namespace tidemark

// Reads and parses /proc. A process can vanish at any moment, so every answer is optional.
#pragma once

#include "model/core/units.h"

#include <array>
#include <vector>

namespace tidemark {

struct ProcStat {
    int pid = 0;
    std::string name;
    char state = '?';
    int parentPid = 0;
    int session = 0;
    int threads = 0;
    bool kernelThread = false;
    bool forkedWithoutExec = false;
    bool exiting = false;
    bool reapedChildren = false;
    std::int64_t startTicks = 0; ///< With the PID, this identifies a process.
    Bytes rss = 0;
    Time cpuTime{};
    int exitSignal = 0; ///< What its parent is sent when it ends.
    /// Where exec put the stack: random for each exec, kept by fork, and 0 for another user's process.
    std::int64_t stackAddress = 0;
    int waitStatus = 0; ///< Of a zombie that we may inspect.

    /// A process whose main thread alone has exited also shows as a zombie.
    bool hasExited() const { return (state == 'Z' || state == 'X') && threads <= 1; }
};

/// What the kernel checks when a process opens a file.
struct FileRights {
    std::uint32_t user = 0;
    std::uint32_t group = 0;
    std::vector<std::uint32_t> groups;
    std::int64_t capabilities = 0; ///< The effective set.
};

/// A size is absent where the kernel does not show it: all of them for a zombie, and most under gVisor.
struct ProcStatus {
    int threadGroup = 0;
    int innerPid = 0; ///< As it sees itself.
    int innerThreadId = 0;
    int uid = 0;
    int tracer = 0;
    int seccompMode = 0;
    int seccompFilters = 0; ///< Before Linux 5.9, any number counts as one.
    FileRights rights;
    std::optional<Bytes> rss;
    std::optional<Bytes> anonymous;
    std::optional<Bytes> file;
    std::optional<Bytes> sharedMemory;
    std::optional<Bytes> swap;
    std::optional<Bytes> hugePages;
    std::optional<Bytes> pageTables;
    std::optional<Bytes> virtualSize;
    std::optional<Bytes> highWater;
};

/// Where a sleeping thread is.
struct ProcSystemCall {
    std::int64_t number = -1; ///< Negative if it is stopped outside any.
    std::array<std::uint64_t, 6> arguments{};
    std::uint64_t stackPointer = 0;
    std::uint64_t instruction = 0;
};

struct ProcRollup {
    Bytes rss = 0;
    Bytes pss = 0;
    Bytes uss = 0;
};

struct ProcEntry {
    int pid = 0;
    std::uint64_t inode = 0; ///< Changes when the PID is reused.

    auto operator<=>(const ProcEntry&) const = default;
};

/// On the clock of monotonicNow().
Time startOf(const ProcStat& stat);

std::optional<ProcStat> parseStat(std::string_view text);
std::optional<ProcStatus> parseStatus(std::string_view text);
/// From /proc/stat: how many tasks the machine has created since boot.
std::optional<std::int64_t> parseForkCount(std::string_view text);

class Proc {
public:
    explicit Proc(std::string root = "/proc") : m_root(std::move(root)) {}

    const std::string& root() const { return m_root; }
    std::string path(int pid, std::string_view file) const;
    std::string read(int pid, std::string_view file) const;
    /// The target of a link such as `exe`, or empty.
    std::string link(int pid, std::string_view file) const;
    /// A file that belongs to no process, such as `sys/kernel/random/boot_id`, without surrounding blanks.
    std::string value(std::string_view file) const;

    /// In rising order of PID.
    std::vector<ProcEntry> processes() const;
    std::vector<ProcEntry> threads(int pid) const;
    std::vector<ProcEntry> descriptors(int pid) const;
    std::optional<ProcStat> stat(int pid) const { return parseStat(read(pid, "stat")); }
    std::optional<ProcStatus> status(int pid) const { return parseStatus(read(pid, "status")); }

    /// Absent while the thread runs.
    std::optional<ProcSystemCall> systemCall(int tid) const;
    std::optional<std::int64_t> openDescriptors(int pid) const;
    /// The id under which the process's memory and files show: another thread's, once its main thread has exited.
    int livingThread(int pid) const;

    /// The command line as one would type it; empty for a zombie or a kernel thread.
    std::string command(int pid) const;

    /// Whether we may read this process's PSS.
    bool mayInspect(int pid) const;

private:
    std::string m_root;
};

std::string userName(int uid);

} // namespace tidemark

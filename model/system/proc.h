// Reads and parses /proc. A process can vanish at any moment, so every answer is optional.
#pragma once

#include "model/core/units.h"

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
    /// Where exec put the stack: random for each exec, kept by fork, and 0 for another user's process.
    std::int64_t stackAddress = 0;
    int waitStatus = 0; ///< Of a zombie that we may inspect.

    /// A process whose main thread alone has exited also shows as a zombie.
    bool hasExited() const { return (state == 'Z' || state == 'X') && threads <= 1; }
};

struct ProcStatus {
    int threadGroup = 0;
    int uid = 0;
    int tracer = 0;
    int seccompMode = 0;
    int seccompFilters = 0;
    std::int64_t capabilities = 0; ///< The effective set.
    std::optional<Bytes> rss;      ///< Absent for a zombie or a kernel thread.
    Bytes anonymous = 0;
    Bytes file = 0;
    Bytes sharedMemory = 0;
    Bytes swap = 0;
    Bytes virtualSize = 0;
    Bytes highWater = 0;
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
    std::optional<ProcStat> stat(int pid) const { return parseStat(read(pid, "stat")); }
    std::optional<ProcStatus> status(int pid) const { return parseStatus(read(pid, "status")); }

    /// The command line as one would type it; empty for a zombie or a kernel thread.
    std::string command(int pid) const;

    /// Whether we may read this process's PSS.
    bool mayInspect(int pid) const;

private:
    std::string m_root;
};

std::string userName(int uid);

} // namespace tidemark

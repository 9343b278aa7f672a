#include "model/system/proc.h"

#include "model/core/text.h"
#include "model/system/descriptor.h"

#include <algorithm>
#include <cerrno>
#include <dirent.h>
#include <filesystem>
#include <fmt/format.h>
#include <memory>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tidemark {
namespace {

// The task flags of linux/sched.h that `stat` shows.
constexpr std::int64_t kExitingFlag = 0x4;
constexpr std::int64_t kForkedWithoutExecFlag = 0x40;
constexpr std::int64_t kKernelThreadFlag = 0x200000;

std::int64_t takeInteger(std::string_view& text) {
    return parseInteger(takeWord(text)).value_or(0);
}

/// Calls visit(key, rest) for each "Key: rest" line.
template <typename Visit>
void forEachField(std::string_view text, Visit visit) {
    while (!text.empty()) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        if (const std::size_t colon = line.find(':'); colon != std::string_view::npos)
            visit(line.substr(0, colon), line.substr(colon + 1));
    }
}

std::vector<std::uint32_t> idsIn(std::string_view text) {
    std::vector<std::uint32_t> ids;
    while (const auto id = parseInteger(takeWord(text)))
        ids.push_back(*id);
    return ids;
}

/// Of a list of ids, the last is the one that counts for files, or in the innermost namespace.
std::uint32_t lastId(std::string_view text) {
    return takeInteger(text = text.substr(text.find_last_of('\t') + 1));
}

std::vector<ProcEntry> numberedEntries(const std::string& folder) {
    std::vector<ProcEntry> entries;
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(folder.c_str()), closedir);
    while (const dirent* entry = directory ? readdir(directory.get()) : nullptr)
        if (const auto pid = parseInteger(entry->d_name))
            entries.push_back({static_cast<int>(*pid), entry->d_ino});
    std::ranges::sort(entries);
    return entries;
}

} // namespace

Time startOf(const ProcStat& stat) {
    return fromSeconds(double(stat.startTicks) / double(sysconf(_SC_CLK_TCK)));
}

std::optional<ProcStat> parseStat(std::string_view text) {
    // The name may hold anything, parentheses included, so it ends at the last one.
    const std::size_t open = text.find('(');
    const std::size_t close = text.rfind(')');
    if (open == std::string_view::npos || close == std::string_view::npos || close < open)
        return {};
    ProcStat stat;
    stat.name = text.substr(open + 1, close - open - 1);
    std::string_view rest = text.substr(close + 1);
    stat.pid = takeInteger(text);
    const std::string_view state = takeWord(rest);
    if (state.empty())
        return {};
    stat.state = state.front();
    std::int64_t field[53] = {}; // Numbered as in proc(5).
    for (std::size_t number = 4; number < std::size(field); ++number)
        field[number] = takeInteger(rest);
    stat.parentPid = field[4];
    stat.session = field[6];
    stat.kernelThread = field[9] & kKernelThreadFlag;
    stat.forkedWithoutExec = field[9] & kForkedWithoutExecFlag;
    stat.exiting = field[9] & kExitingFlag;
    stat.reapedChildren = field[11] > 0;
    stat.cpuTime = fromSeconds(double(field[14] + field[15]) / double(sysconf(_SC_CLK_TCK)));
    stat.exitSignal = field[38];
    stat.threads = field[20];
    stat.startTicks = field[22];
    stat.rss = field[24] * sysconf(_SC_PAGESIZE);
    stat.stackAddress = field[28];
    stat.waitStatus = field[52];
    return stat;
}

std::optional<ProcStatus> parseStatus(std::string_view text) {
    ProcStatus status;
    forEachField(text, [&](std::string_view key, std::string_view rest) {
        if (key == "Tgid")
            status.threadGroup = status.innerPid = takeInteger(rest);
        else if (key == "NStgid")
            status.innerPid = lastId(rest);
        else if (key == "Pid" || key == "NSpid")
            status.innerThreadId = lastId(rest);
        else if (key == "Gid")
            status.rights.group = lastId(rest);
        else if (key == "Groups")
            status.rights.groups = idsIn(rest);
        else if (key == "HugetlbPages")
            status.hugePages = takeInteger(rest) * kKiB;
        else if (key == "VmPTE")
            status.pageTables = takeInteger(rest) * kKiB;
        else if (key == "CapEff")
            status.rights.capabilities = parseInteger(takeWord(rest), 16).value_or(0);
        else if (key == "Seccomp_filters")
            status.seccompFilters = takeInteger(rest);
        else if (key == "Uid")
            std::tie(status.rights.user, status.uid) = std::tuple{lastId(rest), takeInteger(rest)};
        else if (key == "TracerPid")
            status.tracer = takeInteger(rest);
        else if (key == "Seccomp")
            status.seccompMode = takeInteger(rest);
        else if (key == "VmRSS")
            status.rss = takeInteger(rest) * kKiB;
        else if (key == "RssAnon")
            status.anonymous = takeInteger(rest) * kKiB;
        else if (key == "RssFile")
            status.file = takeInteger(rest) * kKiB;
        else if (key == "RssShmem")
            status.sharedMemory = takeInteger(rest) * kKiB;
        else if (key == "VmSwap")
            status.swap = takeInteger(rest) * kKiB;
        else if (key == "VmSize")
            status.virtualSize = takeInteger(rest) * kKiB;
        else if (key == "VmHWM")
            status.highWater = takeInteger(rest) * kKiB;
    });
    status.seccompFilters = std::max(status.seccompFilters, int(status.seccompMode != 0));
    return status.threadGroup > 0 ? std::optional(status) : std::nullopt;
}

std::string Proc::path(int pid, std::string_view file) const {
    return fmt::format("{}/{}/{}", m_root, pid, file);
}

std::string Proc::read(int pid, std::string_view file) const {
    return Descriptor::openToRead(path(pid, file)).read();
}

std::string Proc::link(int pid, std::string_view file) const {
    std::error_code unreadable;
    return std::filesystem::read_symlink(path(pid, file), unreadable);
}

std::string Proc::value(std::string_view file) const {
    return std::string(trimmed(Descriptor::openToRead(fmt::format("{}/{}", m_root, file)).read()));
}

std::vector<ProcEntry> Proc::processes() const {
    return numberedEntries(m_root);
}

std::vector<ProcEntry> Proc::threads(int pid) const {
    return numberedEntries(path(pid, "task"));
}

std::vector<ProcEntry> Proc::descriptors(int pid) const {
    return numberedEntries(path(pid, "fd"));
}

std::optional<ProcSystemCall> Proc::systemCall(int tid) const {
    const std::string text = read(tid, "syscall");
    std::string_view rest = text;
    const auto number = parseInteger(takeWord(rest));
    if (!number)
        return {};
    const auto takeHex = [&] { return std::strtoull(std::string(takeWord(rest)).c_str(), nullptr, 16); };
    ProcSystemCall call{*number};
    for (std::uint64_t& argument : call.arguments)
        argument = *number >= 0 ? takeHex() : 0;
    call.stackPointer = takeHex();
    call.instruction = takeHex();
    return call;
}

std::optional<std::int64_t> Proc::openDescriptors(int pid) const {
    const std::string folder = path(pid, "fd");
    // From Linux 6.2 the folder's size is the count, which spares listing it.
    if (struct ::stat facts{}; ::stat(folder.c_str(), &facts) == 0 && facts.st_size > 0)
        return facts.st_size;
    return access(folder.c_str(), R_OK) == 0 ? std::optional(std::ssize(descriptors(pid))) : std::nullopt;
}

int Proc::livingThread(int pid) const {
    const auto living = [this](int id) { return status(id).value_or(ProcStatus{}).rss.has_value(); };
    if (!living(pid))
        for (const ProcEntry& thread : threads(pid))
            if (living(thread.pid))
                return thread.pid;
    return pid;
}

std::string Proc::command(int pid) const {
    constexpr std::size_t kLongestCommand = 8192;
    std::string text = Descriptor::openToRead(path(pid, "cmdline")).read(kLongestCommand);
    // A program that rewrites its title pads the rest, and leaves one string that needs no quotes.
    text.erase(text.find_last_not_of(std::string_view("\0 ", 2)) + 1);
    const auto parts = split(text, '\0');
    return parts.size() == 1 ? text : shellWords(std::vector<std::string>(parts.begin(), parts.end()));
}

std::optional<std::int64_t> parseForkCount(std::string_view text) {
    constexpr std::string_view key = "\nprocesses ";
    const std::size_t found = text.find(key);
    if (found == std::string::npos)
        return {};
    std::string_view rest = text.substr(found + key.size());
    const std::int64_t count = takeInteger(rest);
    return count > 0 ? std::optional(count) : std::nullopt; // Some sandboxes always show 0.
}

bool Proc::mayInspect(int pid) const {
    return Descriptor::openToRead(path(pid, "smaps")) || (errno != EACCES && errno != EPERM);
}

std::string userName(int uid) {
    passwd entry{};
    passwd* found = nullptr;
    char buffer[4096];
    getpwuid_r(uid, &entry, buffer, sizeof buffer, &found);
    return found ? printable(found->pw_name) : std::to_string(uid);
}

} // namespace tidemark

#include "model/system/process_list.h"

#include "model/core/error.h"
#include "model/core/masking.h"
#include "model/core/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <map>
#include <set>
#include <unistd.h>

namespace tidemark {
namespace {

bool isCalled(const RunningProcess& process, const std::string& name) {
    std::string_view command = process.command;
    return process.stat.name == name || baseName(takeWord(command)) == name; // The kernel keeps 15 bytes of a name.
}

} // namespace

std::vector<RunningProcess> runningProcesses(const Proc& proc) {
    std::vector<RunningProcess> running;
    for (const ProcEntry& entry : proc.processes()) {
        const auto stat = proc.stat(entry.pid);
        if (!stat || stat->kernelThread || stat->hasExited())
            continue;
        if (const auto status = proc.status(entry.pid))
            running.push_back({*stat, proc.command(entry.pid), status->uid, status->anonymous.value_or(stat->rss)});
    }
    return running;
}

int parsePid(const std::string& text) {
    const auto number = parseInteger(text);
    if (!number || *number <= 0 || *number > INT32_MAX)
        throw Error(quote(text) + " is not a PID", "Give a positive number.");
    return static_cast<int>(*number);
}

ProcStat processWithId(const Proc& proc, int id) {
    const auto status = proc.status(id);
    const auto stat = status ? proc.stat(status->threadGroup) : std::nullopt;
    if (!stat)
        throw Error(fmt::format("no such process: PID {}", id), "Check it with ps, or attach with --name.");
    if (stat->kernelThread)
        throw Error(
            fmt::format("PID {} ({}) is a kernel thread, which has no memory of its own", id, printable(stat->name)),
            "Choose an ordinary process.");
    if (stat->hasExited())
        throw Error(fmt::format("PID {} ({}) has already exited and is a zombie", id, printable(stat->name)),
                    "Choose a running process.");
    return *stat;
}

ProcStat processNamed(const Proc& proc, const std::string& pattern) {
    const auto running = runningProcesses(proc);
    std::map<int, int> parents;
    for (const RunningProcess& process : running)
        parents[process.stat.pid] = process.stat.parentPid;
    const auto ancestorsOf = [&](int pid) {
        std::set<int> ancestors;
        while (parents.contains(pid) && ancestors.insert(parents[pid]).second)
            pid = parents[pid];
        return ancestors;
    };
    // Our own command line holds the pattern, and so may those of the shell and the sudo above us.
    const std::set<int> aboveUs = ancestorsOf(getpid());
    std::map<int, const RunningProcess*> matches;
    for (const RunningProcess& process : running)
        if (process.stat.pid != getpid() && isCalled(process, pattern))
            matches[process.stat.pid] = &process;
    if (matches.empty())
        for (const RunningProcess& process : running)
            if (process.stat.pid != getpid() && !aboveUs.contains(process.stat.pid) &&
                process.stat.name != "tidemark" && process.command.find(pattern) != std::string::npos)
                matches[process.stat.pid] = &process;

    std::vector<const RunningProcess*> roots;
    for (const auto& [pid, process] : matches)
        if (std::ranges::none_of(ancestorsOf(pid), [&](int ancestor) { return matches.contains(ancestor); }))
            roots.push_back(process);
    if (roots.empty())
        throw Error(fmt::format("no process matches {}", quote(pattern)), "Check the name with ps, or give a PID.");
    if (roots.size() == 1)
        return roots.front()->stat;
    constexpr std::size_t kMostListed = 10;
    std::vector<std::string> listed;
    for (std::size_t i = 0; i < std::min(roots.size(), kMostListed); ++i)
        listed.push_back(
            fmt::format("{} ({})", roots[i]->stat.pid,
                        shortened(printable(Masker().masked(roots[i]->command, Masker::Text::Command)), 50)));
    throw Error(fmt::format("{} processes match {}: {}{}", roots.size(), quote(pattern), fmt::join(listed, ", "),
                            roots.size() > kMostListed ? " and more" : ""),
                "Give the PIDs that you mean.");
}

std::string whyNotInspectable(const Proc& proc, int pid, const std::string& subject) {
    const auto status = proc.status(pid);
    if (status && status->uid != static_cast<int>(geteuid()))
        return fmt::format("{} belongs to another user ({})", subject, userName(status->uid));
    return subject + " is privileged or has made itself undumpable";
}

std::string permissionProblem(const Proc& proc, int pid) {
    if (!proc.status(pid) || proc.mayInspect(proc.livingThread(pid)))
        return {};
    return whyNotInspectable(proc, pid, fmt::format("PID {}", pid)) +
           ", so permission to read its PSS, USS and stacks is denied";
}

} // namespace tidemark

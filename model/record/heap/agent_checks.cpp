#include "model/record/heap/agent_checks.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/protocol/ring.h"
#include "model/runtimes/runtimes.h"
#include "model/system/launch.h"
#include "model/system/process_list.h"
#include "model/system/report_socket.h"
#include "model/system/target_files.h"

#include <filesystem>
#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/stat.h>
#include <sys/xattr.h>

namespace tidemark {
namespace {

using protocol::ProgramKind;

bool mayTraceAnything(const Proc& proc) {
    return proc.status(getpid()).value_or(ProcStatus{}).rights.capabilities >> CAP_SYS_PTRACE & 1;
}

std::int64_t yamaScope(const Proc& proc) {
    return parseInteger(proc.value("sys/kernel/yama/ptrace_scope")).value_or(0);
}

bool descendsFromUs(const Proc& proc, int pid) {
    for (int steps = 0; pid > 0 && pid != getpid() && steps < 1000; ++steps)
        pid = proc.stat(pid).value_or(ProcStat{}).parentPid;
    return pid == getpid();
}

std::optional<Obstacle> missingAgent() {
    if (access(agentPath().c_str(), R_OK) != 0)
        return Obstacle{"the agent is missing from " + quote(agentPath()), "Install Tidemark again."};
    return {};
}

std::optional<Obstacle> installationObstacle() {
    if (!cpu::kSupported)
        return Obstacle{"the agent can be loaded into a running program only on x86-64",
                        "Start the program with tidemark run."};
    return missingAgent();
}

std::optional<Obstacle> yamaObstacle(const Proc& proc, bool ownDescendant) {
    const std::int64_t scope = yamaScope(proc);
    if (scope >= 3)
        return Obstacle{"Yama forbids all tracing on this machine (kernel.yama.ptrace_scope is 3)",
                        "Start the program with tidemark run."};
    if (scope == 0 || mayTraceAnything(proc) || (scope == 1 && ownDescendant))
        return {};
    return Obstacle{fmt::format("Yama lets only root trace it (kernel.yama.ptrace_scope is {})", scope),
                    "Run tidemark with sudo, or start the program with tidemark run."};
}

std::optional<Obstacle> obstacleOf(ProgramKind kind) {
    switch (kind) {
    case ProgramKind::Static:
        return Obstacle{"it is statically linked, so no library can be loaded into it",
                        "Link it dynamically against glibc."};
    case ProgramKind::OtherArchitecture:
        return Obstacle{"it is a 32-bit program, or one for another CPU", "Use a 64-bit build."};
    case ProgramKind::OtherLibc:
        return Obstacle{"it does not use glibc", "Use a build for glibc."};
    case ProgramKind::Sanitised:
        return Obstacle{"it is built with a sanitiser, which replaces the allocator", "Use a build without it."};
    default:
        return {};
    }
}

Obstacle setuidObstacle() {
    return {"it is setuid or setgid, and the loader keeps other libraries out",
            "Run tidemark as the user that it runs as."};
}

Obstacle capabilitiesObstacle() {
    return {"it has file capabilities, and the loader keeps other libraries out",
            "Run it as root under tidemark, or use sudo tidemark attach --stacks."};
}

std::optional<Obstacle> seccompObstacle(const Proc& proc, const ProcStatus& status, bool despiteSeccomp) {
    const int ownFilters = proc.status(getpid()).value_or(ProcStatus{}).seccompFilters;
    if (status.seccompMode != SECCOMP_MODE_STRICT && (status.seccompFilters <= ownFilters || despiteSeccomp))
        return {};
    return Obstacle{"it runs under a seccomp filter, which might kill it for the agent's system calls",
                    "If the filter allows memfd_create and unix sockets, as Docker's does, pass --despite-seccomp."};
}

bool sharesNetwork(const Proc& proc, int pid) {
    return proc.link(pid, "ns/net") == proc.link(getpid(), "ns/net");
}

} // namespace

std::string agentPath() {
    return besideThisProgram(fmt::format("../lib/tidemark/{}", protocol::kAgentFile));
}

std::string preloadPath() {
    namespace fs = std::filesystem;
    std::string agent = agentPath();
    if (const auto obstacle = missingAgent())
        throw Error(obstacle->cause, obstacle->remedy);
    // The loader splits its list at blanks and colons, expands names after a dollar, and has no way to quote them.
    if (agent.find_first_of(" :$") == std::string::npos)
        return agent;
    // The link stays, for a daemon that outlives the recording. Root's programs may change user, and must still see it.
    const bool forAll = geteuid() == 0 && access("/run", W_OK) == 0;
    const fs::path folder = fs::path(forAll ? "/run/tidemark" : privateFolder()) /
                            fmt::format("agent-{:x}", std::hash<std::string>()(agent));
    const fs::path link = folder / protocol::kAgentFile;
    std::error_code problem;
    for (const fs::path& level : {folder.parent_path(), folder})
        if (fs::create_directory(level, problem))
            fs::permissions(level, fs::perms(0755), problem);
    fs::create_symlink(agent, link, problem);
    if (!fs::equivalent(link, agent, problem))
        throw Error("LD_PRELOAD cannot carry the agent's path, and no link to it could be made in " +
                        quote(folder.string()),
                    "Install Tidemark where the path has no blank or colon.");
    return link;
}

std::optional<Obstacle> preloadObstacle(const std::string& file) {
    if (auto obstacle = obstacleOf(protocol::ProgramFile::kindOf(file.c_str())))
        return obstacle;
    struct stat facts{};
    if (stat(file.c_str(), &facts) != 0)
        return {};
    if ((facts.st_mode & S_ISUID && facts.st_uid != getuid()) || (facts.st_mode & S_ISGID && facts.st_gid != getgid()))
        return setuidObstacle();
    if (geteuid() != 0 && getxattr(file.c_str(), "security.capability", nullptr, 0) > 0)
        return capabilitiesObstacle();
    return {};
}

std::optional<Obstacle> whyNoAgent(const Proc& proc, int pid, bool despiteSeccomp) {
    pid = proc.livingThread(pid);
    const ProcStatus status = proc.status(pid).value_or(ProcStatus{});
    const std::string maps = proc.read(pid, "maps");
    const bool loaded = maps.find(protocol::kAgentFile) != std::string::npos;
    if (auto obstacle = obstacleOf(protocol::ProgramFile::kindOf(proc.path(pid, "exe").c_str())))
        return obstacle;
    if (!loaded && status.uid != int(status.rights.user))
        return setuidObstacle();
    if (!loaded && status.uid != 0 && status.rights.capabilities != 0)
        return capabilitiesObstacle();
    if (auto obstacle = seccompObstacle(proc, status, despiteSeccomp))
        return obstacle;
    if (!proc.mayInspect(pid))
        return Obstacle{whyNotInspectable(proc, pid, "it") + ", so the reason cannot be seen",
                        "Run tidemark with sudo."};
    if (!loaded && !TargetFiles(pid).exists(agentPath()))
        return Obstacle{"its user or its root cannot see " + quote(agentPath()), "Install Tidemark where it can."};
    if (!loaded || proc.read(pid, "environ").find(protocol::kSettingsVariable) == std::string::npos)
        return Obstacle{"it was started with a cleared environment",
                        fmt::format("Pass LD_PRELOAD and {} on to it, or use tidemark attach --stacks.",
                                    protocol::kSettingsVariable)};
    if (!sharesNetwork(proc, pid))
        return Obstacle{"it has a network namespace of its own, from which the agent cannot reach the recorder",
                        "Start tidemark inside that namespace."};
    return {};
}

std::optional<Obstacle> machineObstacle(const Proc& proc) {
    const auto obstacle = installationObstacle();
    return obstacle ? obstacle : yamaObstacle(proc, false);
}

std::optional<Obstacle> memoryObstacle(const Proc& proc, int pid) {
    const int thread = proc.livingThread(pid);
    if (!proc.mayInspect(thread))
        return Obstacle{"permission to inspect it is denied, as " + whyNotInspectable(proc, thread, "it"),
                        "Run tidemark with sudo."};
    return yamaObstacle(proc, descendsFromUs(proc, pid));
}

std::optional<Obstacle> attachObstacle(const Proc& proc, int pid, bool despiteSeccomp) {
    const int thread = proc.livingThread(pid);
    const auto status = proc.status(thread);
    if (!status)
        return Obstacle{"it has ended"};
    // No right that the user could gain helps a program that cannot take the agent.
    if (auto obstacle = proc.mayInspect(thread)
                            ? obstacleOf(protocol::ProgramFile::kindOf(proc.path(thread, "exe").c_str()))
                            : std::nullopt)
        return keepsOwnStacks(proc.path(thread, "exe"))
                   ? Obstacle{"it is a Go program, whose lines come from its own heap profile and need no agent",
                              "If that is off, --objects turns it on."}
                   : obstacle;
    if (auto obstacle = memoryObstacle(proc, pid))
        return obstacle;
    if (auto obstacle = installationObstacle())
        return obstacle;
    if (status->tracer != 0)
        return Obstacle{fmt::format("it is already being traced by PID {}", status->tracer),
                        "Detach that debugger first."};
    if (auto obstacle = seccompObstacle(proc, *status, despiteSeccomp))
        return obstacle;
    if (access((proc.path(thread, "root") + agentPath()).c_str(), R_OK) != 0 || !sharesNetwork(proc, thread))
        return Obstacle{"it is in a container or sandbox that cannot see the agent library or the recorder",
                        "Copy tidemark and its lib folder into the container, and attach from inside."};
    return {};
}

} // namespace tidemark

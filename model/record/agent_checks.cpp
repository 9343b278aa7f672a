#include "model/record/agent_checks.h"

#include "model/core/text.h"
#include "model/protocol/ring.h"
#include "model/system/launch.h"

#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/seccomp.h>

namespace tidemark {
namespace {

using protocol::ProgramKind;

bool mayTraceAnything(const Proc& proc) {
    return proc.status(getpid()).value_or(ProcStatus{}).capabilities >> CAP_SYS_PTRACE & 1;
}

std::int64_t yamaScope(const Proc& proc) {
    return parseInteger(proc.value("sys/kernel/yama/ptrace_scope")).value_or(0);
}

bool descendsFromUs(const Proc& proc, int pid) {
    for (int steps = 0; pid > 0 && pid != getpid() && steps < 1000; ++steps)
        pid = proc.stat(pid).value_or(ProcStat{}).parentPid;
    return pid == getpid();
}

std::optional<Obstacle> installationObstacle() {
    if (!cpu::kSupported)
        return Obstacle{"the agent can be loaded into a running program only on x86-64",
                        "Start the program with tidemark run."};
    if (access(agentPath().c_str(), R_OK) != 0)
        return Obstacle{"the agent is missing from " + quote(agentPath()), "Install Tidemark again."};
    return {};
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

} // namespace

std::string agentPath() {
    return besideThisProgram(fmt::format("../lib/tidemark/{}", protocol::kAgentFile));
}

std::optional<Obstacle> obstacleOf(ProgramKind kind) {
    switch (kind) {
    case ProgramKind::Static:
        return Obstacle{"it is statically linked, so no library can be loaded into it",
                        "Link it dynamically against glibc."};
    case ProgramKind::Privileged:
        return Obstacle{"it is setuid or setgid, and the loader keeps other libraries out",
                        "Run tidemark as the user that it runs as."};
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

std::optional<Obstacle> machineObstacle(const Proc& proc) {
    const auto obstacle = installationObstacle();
    return obstacle ? obstacle : yamaObstacle(proc, false);
}

std::optional<Obstacle> attachObstacle(const Proc& proc, int pid, bool despiteSeccomp) {
    const auto status = proc.status(pid);
    if (!status)
        return Obstacle{"it has ended"};
    if (!proc.mayInspect(pid))
        return Obstacle{"permission to inspect it is denied", "Run tidemark with sudo."};
    if (const ProgramKind kind = protocol::ProgramFile::kindOf(proc.path(pid, "exe").c_str());
        kind != ProgramKind::Privileged && obstacleOf(kind))
        return obstacleOf(kind);
    if (auto obstacle = yamaObstacle(proc, descendsFromUs(proc, pid)))
        return obstacle;
    if (auto obstacle = installationObstacle())
        return obstacle;
    if (status->tracer != 0)
        return Obstacle{fmt::format("it is already being traced by PID {}", status->tracer),
                        "Detach that debugger first."};
    const int ownFilters = proc.status(getpid()).value_or(ProcStatus{}).seccompFilters;
    if (status->seccompMode == SECCOMP_MODE_STRICT || (status->seccompFilters > ownFilters && !despiteSeccomp))
        return Obstacle{
            "it runs under a seccomp filter, which might kill it for the agent's system calls",
            "If the filter allows memfd_create and unix sockets, as Docker's does, pass --despite-seccomp."};
    if (access((proc.path(pid, "root") + agentPath()).c_str(), R_OK) != 0 ||
        proc.link(pid, "ns/net") != proc.link(getpid(), "ns/net"))
        return Obstacle{"it is in a container or sandbox that cannot see the agent library or the recorder",
                        "Copy tidemark and its lib folder into the container, and attach from inside."};
    return {};
}

} // namespace tidemark

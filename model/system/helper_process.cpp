#include "model/system/helper_process.h"

#include <csignal>
#include <cstring>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tidemark {
namespace {

void takeName(const char* name, std::size_t commandBytes) {
    prctl(PR_SET_NAME, name);
    std::memset(program_invocation_name, 0, commandBytes);
    std::string_view(name).copy(program_invocation_name, commandBytes - 1);
}

} // namespace

HelperProcess::HelperProcess(const char* name, const std::function<void(int line)>& serve, Messages messages) {
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    m_line = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    const Proc proc;
    // Started through the loader, our own arguments are only the end of what the kernel shows.
    const std::string command = proc.read(getpid(), "cmdline");
    const std::size_t commandBytes = command.size() - std::min(command.size(), command.find(program_invocation_name));
    const auto descriptors = proc.descriptors(getpid());
    const int highestDescriptor = descriptors.empty() ? theirs.number() : descriptors.back().pid;
    sigset_t everything;
    sigset_t before;
    sigfillset(&everything);
    pthread_sigmask(SIG_SETMASK, &everything, &before);
    // With no signal for its end, it is a child that waiting for the target's processes passes over.
    m_pid = int(syscall(SYS_clone, 0, 0, 0, 0, 0));
    if (m_pid == 0) {
        takeName(name, std::max<std::size_t>(commandBytes, 1));
        for (int number = 0; number <= highestDescriptor; ++number)
            if (number != theirs.number() && (number != STDERR_FILENO || messages == Messages::None))
                syscall(SYS_close, number);
        serve(theirs.number());
        _exit(0);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

HelperProcess::~HelperProcess() {
    if (m_pid > 0 && kill(m_pid, SIGKILL) == 0)
        waitpid(m_pid, nullptr, __WALL);
}

bool isHelperProcess(const ProcStat& stat) {
    return stat.parentPid == getpid() && stat.exitSignal == 0 && stat.forkedWithoutExec;
}

} // namespace tidemark

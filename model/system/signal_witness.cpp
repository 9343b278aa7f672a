#include "model/system/signal_witness.h"

#include "model/system/clock.h"

#include <cstring>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// `pkill tidemark` must miss it, or that signal would seem to have reached the target too.
constexpr const char* kWitnessName = "signal-witness";
/// A service manager signals its processes one after another.
constexpr Time kSenderPatience = 30ms;
/// Signals of one kind that come this close may have merged in the witness, as they may in any process.
constexpr Time kMerged = 100ms;
constexpr int kAnswerPatienceMs = 1000;

struct Answer {
    Signal signal;
    bool gotIt = false;
};

/// In the copy of a process with threads, so it makes only system calls.
[[noreturn]] void answerUntilHungUp(int line, std::size_t commandBytes, int highestDescriptor) {
    prctl(PR_SET_NAME, kWitnessName);
    std::memset(program_invocation_name, 0, commandBytes);
    std::string_view(kWitnessName).copy(program_invocation_name, commandBytes - 1);
    for (int number = 0; number <= highestDescriptor; ++number)
        if (number != line)
            syscall(SYS_close, number);
    for (Answer answer; syscall(SYS_read, line, &answer.signal, sizeof answer.signal) > 0;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, answer.signal.number);
        const timespec patience{0, kSenderPatience / 1ns};
        answer.gotIt = false;
        for (siginfo_t info{}; !answer.gotIt && syscall(SYS_rt_sigtimedwait, &wanted, &info, &patience, 8) > 0;)
            answer.gotIt = info.si_pid == answer.signal.sender;
        syscall(SYS_write, line, &answer, sizeof answer);
    }
    _exit(0);
}

} // namespace

SignalWitness::SignalWitness() {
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
    sigset_t everything;
    sigset_t before;
    sigfillset(&everything);
    pthread_sigmask(SIG_SETMASK, &everything, &before);
    // With no signal for its end, it is a child that waiting for the target's processes passes over.
    m_pid = int(syscall(SYS_clone, 0, 0, 0, 0, 0));
    if (m_pid == 0)
        answerUntilHungUp(theirs.number(), std::max<std::size_t>(commandBytes, 1),
                          descriptors.empty() ? theirs.number() : descriptors.back().pid);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

SignalWitness::~SignalWitness() {
    if (m_pid > 0 && kill(m_pid, SIGKILL) == 0)
        waitpid(m_pid, nullptr, __WALL);
}

bool SignalWitness::alsoGot(const Signal& signal) {
    const Time asked = monotonicNow();
    Answer answer;
    pollfd ready{m_line.number(), POLLIN};
    bool answered = m_pid > 0 && send(m_line.number(), &signal, sizeof signal, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
    while (answered && answer.signal != signal) // An answer that came too late may be waiting.
        answered = poll(&ready, 1, kAnswerPatienceMs) > 0 && read(m_line.number(), &answer, sizeof answer) > 0;
    if (!answered)
        return signal.fromTerminal;
    if (answer.gotIt) {
        m_lastShared = signal;
        m_lastSharedAt = monotonicNow();
    }
    return answer.gotIt || (signal.number < SIGRTMIN && signal == m_lastShared && asked - m_lastSharedAt < kMerged);
}

bool isSignalWitness(const ProcStat& stat) {
    return stat.parentPid == getpid() && stat.exitSignal == 0 && stat.forkedWithoutExec;
}

} // namespace tidemark

#include "model/system/signal_witness.h"

#include "model/system/clock.h"

#include <csignal>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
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

void answerUntilHungUp(int line) {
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
}

} // namespace

SignalWitness::SignalWitness() : m_helper(kWitnessName, answerUntilHungUp) {}

bool SignalWitness::alsoGot(const Signal& signal) {
    const Time asked = monotonicNow();
    Answer answer;
    pollfd ready{m_helper.line(), POLLIN};
    bool answered = send(m_helper.line(), &signal, sizeof signal, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
    while (answered && answer.signal != signal) // An answer that came too late may be waiting.
        answered = poll(&ready, 1, kAnswerPatienceMs) > 0 && read(m_helper.line(), &answer, sizeof answer) > 0;
    if (!answered)
        return signal.fromTerminal;
    if (answer.gotIt) {
        m_lastShared = signal;
        m_lastSharedAt = monotonicNow();
    }
    return answer.gotIt || (signal.number < SIGRTMIN && signal == m_lastShared && asked - m_lastSharedAt < kMerged);
}

} // namespace tidemark

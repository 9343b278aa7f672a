#include "model/runtimes/jvm/commands.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/runtimes/runtime.h"

#include <csignal>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>

namespace tidemark::jvm {
namespace {

constexpr Time kPatience = 30s;
constexpr int kPollMs = 50;
constexpr int kTriesOnceStopped = 20;
constexpr std::size_t kLongestAnswer = 64 * kMiB;

bool catchesQuit(const Proc& proc, int pid) {
    const std::string status = proc.read(pid, "status");
    std::string_view line = std::string_view(status).substr(std::min(status.find("SigCgt:"), status.size()));
    takeWord(line);
    return line.size() > 16 && parseInteger(takeWord(line).substr(8, 8), 16).value_or(0) & 1 << (SIGQUIT - 1);
}

} // namespace

bool Commands::wouldBeTaken(int pid, const Counters& counters) {
    // Without the first the signal would dump its threads to its output, and without the second end it.
    return counters.text("sun.rt.jvmCapabilities").starts_with('1') && catchesQuit(Proc(), pid);
}

Commands::Commands(int pid, const Counters& counters, CensusBudget& budget) : m_pid(pid), m_files(pid) {
    const Proc proc;
    const int innerPid = proc.status(pid).value_or(ProcStatus{}).innerPid;
    m_socket = fmt::format("/tmp/.java_pid{}", innerPid);
    if (m_files.connect(m_socket, pid))
        return;
    if (!wouldBeTaken(pid, counters))
        throw Unsupported(
            "its JVM takes no diagnostic commands. Start it without -Xrs and -XX:+DisableAttachMechanism.");
    const std::string request = fmt::format("/tmp/.attach_pid{}", innerPid);
    const auto stat = proc.stat(pid);
    const auto handle = stat ? ProcessHandle::open(proc, *stat) : std::nullopt;
    if (!handle || !m_files.create(request, ""))
        throw Error("no request can be left for its JVM in its /tmp");
    bool listening = false;
    const bool signalled = handle->signal(SIGQUIT);
    for (int tries = signalled ? 500 : 0; tries > 0 && !listening && handle->stat(); --tries) {
        std::this_thread::sleep_for(20ms);
        listening = bool(m_files.connect(m_socket, pid));
        // A JVM that handles the signal without finding the request dumps its threads, so that outlasts a stop.
        if (budget.stopped())
            tries = std::min(tries, kTriesOnceStopped);
    }
    m_files.remove(request);
    // Each further signal might print a dump, so neither of these is tried again.
    if (!listening && m_files.isTaken(m_socket))
        throw Unsupported(fmt::format(
            "its JVM cannot listen for commands, as another user's JVM has left {} behind. Remove that file.",
            m_socket));
    if (!listening)
        throw Unsupported("its JVM did not start to listen for commands. Run tidemark as the same user, or as root.");
}

std::string Commands::run(const std::string& command, CensusBudget& budget) const {
    const Descriptor stream = m_files.connect(m_socket, m_pid);
    // The protocol's version, the operation, and three arguments.
    const std::string request = fmt::format("1{0}jcmd{0}{1}{0}{0}{0}", '\0', command);
    std::string answer;
    pollfd readable{stream.number(), POLLIN};
    ssize_t length = stream ? send(stream.number(), request.data(), request.size(), MSG_NOSIGNAL) : -1;
    for (const Time deadline = monotonicNow() + kPatience;
         length > 0 && answer.size() < kLongestAnswer && monotonicNow() < deadline;) {
        budget.check();
        if (poll(&readable, 1, kPollMs) <= 0)
            continue;
        char bytes[16384];
        length = read(stream.number(), bytes, sizeof bytes);
        answer.append(bytes, std::max<ssize_t>(length, 0));
    }
    if (length != 0) // It ends its answer by hanging up.
        throw Error(fmt::format("its JVM did not answer {} in full", split(command, ' ').front()));
    if (!answer.starts_with("0\n"))
        throw Error(fmt::format("its JVM did not carry out {}", split(command, ' ').front()),
                    shortened(printable(answer), 200));
    return answer.substr(2);
}

} // namespace tidemark::jvm

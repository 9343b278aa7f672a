#include "model/system/launch.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/proc.h"

#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// The null-terminated array that exec takes. It points into `strings`.
std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& text : strings)
        pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& additions) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry; ++entry)
        if (!additions.contains(std::string(split(*entry, '=').front())))
            entries.emplace_back(*entry);
    for (const auto& [name, value] : additions)
        entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

/// Returns the PID once the program has been executed, or -1 with the reason in `failure`. `prepare` runs in the
/// child, and returns false with errno set if it fails.
template <typename Prepare>
int startProgram(const LaunchRequest& request, int& failure, Prepare prepare) {
    const auto environment = environmentWith(request.environment);
    const auto argv = pointersTo(request.arguments);
    const auto envp = pointersTo(environment);
    // A successful exec closes the pipe; a failed one sends its errno.
    int ends[2] = {-1, -1};
    const int pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    const Descriptor reading(ends[0]);
    Descriptor writing(ends[1]);
    if (pid < 0)
        throw Error("cannot start a process: " + errnoText(errno), "Check the limits with ulimit -a.", kRunFailed);
    if (pid == 0) {
        if (request.output) {
            dup2(request.output->number(), STDOUT_FILENO);
            dup2(request.output->number(), STDERR_FILENO);
        }
        if (prepare())
            execvpe(argv[0], argv.data(), envp.data());
        failure = errno;
        writing.write({reinterpret_cast<const char*>(&failure), sizeof failure});
        _exit(kNotFound);
    }
    writing = Descriptor();
    if (TEMP_FAILURE_RETRY(::read(reading.number(), &failure, sizeof failure)) <= 0)
        return pid;
    waitpid(pid, nullptr, 0);
    return -1;
}

} // namespace

void Signal::passTo(int pid) const {
    if (value)
        sigqueue(pid, number, {.sival_ptr = reinterpret_cast<void*>(*value)});
    else
        kill(pid, number);
}

RecorderContext::RecorderContext() {
    sigemptyset(&m_awaited);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, SIGALRM, SIGVTALRM, SIGPROF,
                             SIGWINCH, SIGURG, SIGIO, SIGPWR, SIGSTKFLT, SIGABRT})
        sigaddset(&m_awaited, number);
    for (int number = SIGRTMIN; number <= SIGRTMAX; ++number)
        sigaddset(&m_awaited, number);
    // A closed pipe or a file-size limit must come back as an error, not end the recorder.
    sigset_t blocked = m_awaited;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, &m_originalMask);

    // With SIGCHLD ignored, the kernel would discard the target's exit status.
    const struct sigaction byDefault{};
    sigaction(SIGCHLD, &byDefault, &m_originalChildAction);
    struct sigaction hangUp{};
    if (sigaction(SIGHUP, nullptr, &hangUp) == 0 && hangUp.sa_handler == SIG_IGN) // Under nohup.
        sigdelset(&m_awaited, SIGHUP);

    getrlimit(RLIMIT_NOFILE, &m_originalFiles);
    const rlimit raised{m_originalFiles.rlim_max, m_originalFiles.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
}

std::optional<Signal> RecorderContext::wait(Time timeout) const {
    timeout = std::max(timeout, Time::zero());
    const timespec limit{timeout / 1s, timeout % 1s / 1ns};
    siginfo_t info{};
    if (sigtimedwait(&m_awaited, &info, &limit) < 0)
        return {};
    return Signal{info.si_signo, info.si_pid, info.si_code == SI_KERNEL,
                  info.si_code == SI_QUEUE ? std::optional(std::intptr_t(info.si_ptr)) : std::nullopt};
}

void RecorderContext::restoreInChild() const {
    setrlimit(RLIMIT_NOFILE, &m_originalFiles);
    sigaction(SIGCHLD, &m_originalChildAction, nullptr);
    sigprocmask(SIG_SETMASK, &m_originalMask, nullptr);
}

int launch(const LaunchRequest& request, const RecorderContext& context) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int failure = 0;
    const int pid = startProgram(request, failure, [&] {
        if (request.filterInput) {
            dup2(request.filterInput->number(), STDIN_FILENO);
            dup2(request.filterOutput->number(), STDOUT_FILENO);
            signal(SIGINT, SIG_IGN);
        }
        context.restoreInChild();
        return true;
    });
    if (pid > 0)
        return pid;
    const std::string program = quote(request.arguments.front());
    if (failure == ENOENT)
        throw Error(program + ": command not found", "Check its spelling, PATH, and a script's #! line.", kNotFound);
    throw Error(fmt::format("cannot execute {}: {}", program, errnoText(failure)),
                "Check that it is a program and has execute permission.", kCannotExecute);
}

void launchDetached(const std::vector<std::string>& arguments, const RecorderContext& context) {
    const auto argv = pointersTo(arguments);
    const int pid = fork();
    if (pid != 0) {
        if (pid > 0)
            waitpid(pid, nullptr, 0);
        return;
    }
    if (setsid() >= 0 && fork() == 0) {
        // It must not hold the target's pipes open.
        const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
            dup2(nothing, stream);
        context.restoreInChild();
        execv(argv[0], argv.data());
    }
    _exit(0);
}

int launchInBackground(const LaunchRequest& request, const std::string& folder) {
    const auto descriptors = Proc().descriptors(getpid());
    int failure = 0;
    const int pid = startProgram(request, failure, [&] {
        setsid();
        for (int number = 1; number < NSIG; ++number)
            signal(number, SIG_DFL);
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, nullptr);
        dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        for (const ProcEntry& open : descriptors)
            if (open.pid > STDERR_FILENO)
                fcntl(open.pid, F_SETFD, FD_CLOEXEC);
        return folder.empty() || chdir(folder.c_str()) == 0;
    });
    if (pid < 0)
        throw Error(fmt::format("cannot start {}{}: {}", quote(request.arguments.front()),
                                folder.empty() ? "" : " in " + quote(folder), errnoText(failure)));
    return pid;
}

void execute(const std::vector<std::string>& arguments) {
    const auto argv = pointersTo(arguments);
    execv(argv[0], argv.data());
}

std::string besideThisProgram(const std::string& relativePath) {
    // If the loader was started with this program as its argument, the kernel knows only of the loader.
    static const std::filesystem::path program = getauxval(AT_BASE) == 0
                                                     ? std::filesystem::weakly_canonical(program_invocation_name)
                                                     : std::filesystem::read_symlink("/proc/self/exe");
    return (program.parent_path() / relativePath).lexically_normal();
}

} // namespace tidemark

// Runs a command, and writes to a file its peak RSS and its longest stall: `gauge FILE COMMAND...`.
//
// A program that can stall writes its PID on a line to the pipe that BEATS names, every few milliseconds. A stall is
// the time between two beats, less the time for which its threads and ours waited for a core, so a busy machine makes
// none.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <map>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using Clock = std::chrono::steady_clock;

/// Since the last call.
std::chrono::nanoseconds timeWithoutACore(int pid) {
    static std::map<std::filesystem::path, long long> before;
    long long sum = 0;
    for (const int process : {pid, getpid()}) {
        std::error_code gone;
        for (std::filesystem::directory_iterator thread("/proc/" + std::to_string(process) + "/task", gone), end;
             thread != end; thread.increment(gone)) {
            long long ran = 0;
            long long waited = 0;
            if (std::ifstream(thread->path() / "schedstat") >> ran >> waited) {
                sum += waited - before[thread->path()];
                before[thread->path()] = waited;
            }
        }
    }
    return std::chrono::nanoseconds(sum);
}

} // namespace

int main(int count, char** arguments) {
    if (count < 3)
        return 2;
    const std::string pipe = std::string(arguments[1]) + ".beats";
    mkfifo(pipe.c_str(), 0666);
    pollfd beats{open(pipe.c_str(), O_RDWR | O_CLOEXEC), POLLIN};
    setenv("BEATS", pipe.c_str(), 1);
    const pid_t child = fork();
    if (child == 0) {
        execvp(arguments[2], arguments + 2);
        _exit(127);
    }

    int status = 0;
    rusage usage{};
    long beatCount = 0;
    Clock::duration longest{};
    for (Clock::time_point last; wait4(child, &status, WNOHANG, &usage) == 0;) {
        char lines[4096]{};
        if (poll(&beats, 1, 20) <= 0 || read(beats.fd, lines, sizeof lines - 1) <= 0)
            continue;
        const auto now = Clock::now();
        const auto stall = now - last - timeWithoutACore(std::atoi(lines));
        if (beatCount++ > 0)
            longest = std::max(longest, stall);
        last = Clock::now();
    }
    std::ofstream(arguments[1]) << usage.ru_maxrss << ' '
                                << std::chrono::duration_cast<std::chrono::milliseconds>(longest).count() << ' '
                                << beatCount << '\n';
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

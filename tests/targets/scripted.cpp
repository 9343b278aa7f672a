// Does what its arguments say, in order. A step is NAME or NAME=NUMBER; `[` and `]` enclose a child's steps.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <pthread.h>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

constexpr std::size_t kMiB = 1 << 20;
std::vector<std::pair<void*, std::size_t>> held;
char** arguments = nullptr;

void touch(std::size_t bytes, int flags = 0) {
    void* memory =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | flags, -1, 0);
    if (memory == MAP_FAILED)
        _exit(99);
    held.emplace_back(memory, bytes);
}

void release() {
    munmap(held.back().first, held.back().second);
    held.pop_back();
}

void say(const std::string& line) {
    std::puts(line.c_str());
    std::fflush(stdout);
}

void waitForLine() {
    for (char c = 0; c != '\n' && read(STDIN_FILENO, &c, 1) == 1;) {
    }
}

void waitForChildren() {
    while (wait(nullptr) > 0) {
    }
}

/// Leaks a mebibyte at a time, on a schedule that does not drift when the machine is busy.
void leak(long mebibytes) {
    const auto start = std::chrono::steady_clock::now();
    for (long i = 1; i <= mebibytes; ++i) {
        touch(kMiB);
        std::this_thread::sleep_until(start + std::chrono::milliseconds(50 * i));
    }
}

void reexecOnce() {
    if (std::getenv("EXECUTED_AGAIN"))
        return;
    setenv("EXECUTED_AGAIN", "1", 1);
    execv(arguments[0], arguments);
}

const std::map<std::string, std::function<void(long)>> kSteps = {
    {"touch", [](long mebibytes) { touch(mebibytes * kMiB); }},
    {"huge", [](long mebibytes) { touch(mebibytes * kMiB, MAP_HUGETLB); }},
    {"release", [](long) { release(); }},
    {"leak", leak},
    {"sleep", [](long milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }},
    {"ready", [](long) { say(std::to_string(getpid())); }},
    {"input", [](long) { waitForLine(); }},
    {"wait", [](long) { waitForChildren(); }},
    {"reap", [](long) { wait(nullptr); }},
    {"idlers",
     [](long count) {
         while (count-- > 0)
             if (fork() == 0) {
                 waitForLine();
                 _exit(0);
             }
     }},
    {"setsid", [](long) { setsid(); }},
    {"exit", [](long status) { _exit(int(status)); }},
    {"raise", [](long number) { raise(int(number)); }},
    {"reexec", [](long) { reexecOnce(); }},
    {"oddname", [](long) { prctl(PR_SET_NAME, "<b>a) (\n\xff z"); }},
    {"trap", [](long number) { std::signal(int(number), [](int) { _exit(42); }); }},
    {"threadid", [](long) { say(std::to_string(gettid())); }},
    {"leave", [](long) { pthread_exit(nullptr); }},
};

char** closingBracket(char** step) {
    for (int depth = 1; depth > 0;)
        depth += std::strcmp(*++step, "]") == 0 ? -1 : std::strchr(*step, '[') != nullptr;
    return step;
}

void perform(char** step, char** end) {
    for (; step < end; ++step) {
        const std::string word = *step;
        if (word == "[" || word == "thread[") {
            char** first = step + 1;
            step = closingBracket(step);
            if (word == "thread[") {
                std::thread(perform, first, step).detach();
            } else if (fork() == 0) {
                perform(first, step);
                _exit(0);
            }
            continue;
        }
        const std::size_t equals = word.find('=');
        kSteps.at(word.substr(0, equals))(equals == std::string::npos ? 0 : std::stol(word.substr(equals + 1)));
    }
}

} // namespace

int main(int argc, char** argv) {
    arguments = argv;
    perform(argv + 1, argv + argc);
    _exit(0);
}

#include "app/agent/sandbox.h"

#include "model/protocol/cpu.h"

#include <atomic>
#include <cerrno>
#include <fcntl.h>
#include <string_view>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark::agent {
namespace {

std::atomic<bool> sandboxed;
std::atomic<int> threadsAsking;

/// Takes text a character at a time, and keeps the number on the line that starts with `key`.
struct Field {
    std::string_view key;
    std::size_t matched = 0;
    std::uint64_t number = 0;

    void take(char character) {
        if (character == '\n')
            matched = 0;
        else if (matched < key.size())
            matched = character == key[matched] ? matched + 1 : SIZE_MAX;
        else if (matched == key.size() && character >= '0' && character <= '9')
            number = number * 10 + (character - '0');
    }
};

} // namespace

std::uint64_t countSeccompFilters() {
    const long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return prctl(PR_GET_SECCOMP) > 0;
    Field mode{"Seccomp:"};
    Field filters{"Seccomp_filters:"}; // From Linux 5.9.
    char text[2048];
    for (long size = 0; (size = syscall(SYS_read, file, text, sizeof text)) > 0;) {
        for (const char character : std::string_view(text, size)) {
            mode.take(character);
            filters.take(character);
        }
    }
    syscall(SYS_close, file);
    return filters.number > 0 ? filters.number : mode.number > 0;
}

void enterSandbox() {
    // About a tenth of a second. The thread that was asking may not exist, in a forked child.
    constexpr int kMostSpins = 1 << 22;
    sandboxed = true;
    for (int spins = 0; threadsAsking > 0 && spins < kMostSpins; ++spins)
        cpu::relax();
}

bool inSandbox() {
    return sandboxed;
}

bool isReadable(std::uintptr_t address) {
    ++threadsAsking;
    // The kernel reads the new signal mask before it rejects the invalid request.
    const bool readable = !sandboxed && (syscall(SYS_rt_sigprocmask, -1, address, nullptr, 8) == 0 || errno == EINVAL);
    --threadsAsking;
    return readable;
}

} // namespace tidemark::agent

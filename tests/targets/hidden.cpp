// Takes memory in a way that RSS does not show, 20 times a second, until its standard input ends.
// Usage: hidden tmpfs|memfd|mapped-memfd|sockets|page-tables|descriptors
#include <array>
#include <fcntl.h>
#include <poll.h>
#include <string_view>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

namespace {

constexpr std::size_t kChunk = 128 << 10;
std::array<char, kChunk> chunk{1};

int filled(int file) {
    return write(file, chunk.data(), chunk.size()) < 0 ? -1 : file;
}

/// One page in every 2 MiB, each given back at once, leaves 128 KiB of page tables.
bool leavePageTables() {
    constexpr std::size_t kSpan = 2 << 20;
    constexpr std::size_t kSpans = 32;
    void* area =
        mmap(nullptr, kSpans * kSpan, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED)
        return false;
    madvise(area, kSpans * kSpan, MADV_NOHUGEPAGE);
    for (std::size_t i = 0; i < kSpans; ++i) {
        char* page = static_cast<char*>(area) + i * kSpan;
        *static_cast<volatile char*>(page) = 1;
        madvise(page, 1, MADV_DONTNEED);
    }
    return true;
}

bool step(std::string_view how) {
    std::array<int, 2> pair{};
    if (how == "tmpfs")
        return filled(open("/dev/shm", O_TMPFILE | O_RDWR, 0600)) >= 0;
    if (how == "memfd")
        return filled(memfd_create("spool", 0)) >= 0;
    if (how == "mapped-memfd")
        return mmap(nullptr, kChunk, PROT_READ, MAP_SHARED | MAP_POPULATE, filled(memfd_create("spool", 0)), 0) !=
               MAP_FAILED;
    if (how == "sockets")
        return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair.data()) == 0 && filled(pair[0]) >= 0;
    return how == "page-tables" ? leavePageTables() : open("/dev/null", O_RDONLY) >= 0;
}

} // namespace

int main(int count, char** arguments) {
    for (pollfd input{.fd = STDIN_FILENO, .events = POLLIN}; poll(&input, 1, 50) == 0;)
        if (count != 2 || !step(arguments[1]))
            return 1;
}

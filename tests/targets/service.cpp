// service MIB_A_SECOND SECONDS: holds a 20 MiB table, and leaks at that rate on a schedule that does not drift.
// Built with FIXED, it does not leak, and its lines have moved.
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>
#include <unistd.h>

#ifdef FIXED
#line 50
#endif

// NOLINTBEGIN(clang-analyzer-unix.Malloc)
void* volatile latest = nullptr;

[[gnu::noinline]] void loadTable() {
    latest = std::memset(std::malloc(20 << 20), 1, 20 << 20);
}

[[gnu::noinline]] void handleRequest() {
    constexpr std::size_t kRequest = 8 << 10;
    latest = std::malloc(kRequest);
    std::memset(latest, 1, kRequest);
#ifdef FIXED
    std::free(latest);
#endif
}
// NOLINTEND(clang-analyzer-unix.Malloc)

int main(int, char** argv) {
    const long perSecond = 128 * std::stol(argv[1]);
    loadTable();
    const auto start = std::chrono::steady_clock::now();
    for (long tick = 1, done = 0; tick <= 50 * std::stol(argv[2]); ++tick) {
        for (; done < perSecond * tick / 50; ++done)
            handleRequest();
        std::this_thread::sleep_until(start + std::chrono::milliseconds(20 * tick));
    }
    _exit(0);
}

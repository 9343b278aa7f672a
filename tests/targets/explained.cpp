// Programs whose memory has a known explanation, each with a twin that must not get it.
#include "resources/helpers/tidemark.h"

#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <sys/mman.h>
#include <vector>

namespace {

constexpr std::size_t kMiB = 1 << 20;
void* volatile kept;

// NOLINTBEGIN(clang-analyzer-unix.Malloc): leaking is the purpose.
[[gnu::noipa]] void* filled(void* block, std::size_t size) {
    kept = std::memset(block, 1, size);
    return block;
}

[[gnu::noinline]] void survivor() {
    filled(std::malloc(1000), 1000);
    kept = nullptr;
}

void fragment(bool frees) {
    std::vector<void*> blocks(1000);
    for (void*& block : blocks) {
        block = filled(std::malloc(99'000), 99'000);
        survivor();
    }
    usleep(500'000);
    for (void* block : blocks)
        if (frees)
            std::free(block);
}

[[gnu::noinline]] void grow_buffer(bool doubles, bool keeps) {
    usleep(400'000);
    void* buffer = nullptr;
    for (std::size_t size = doubles ? 4096 : 120 * kMiB; size <= 128 * kMiB; size = doubles ? 2 * size : size + kMiB) {
        buffer = filled(std::realloc(buffer, size), size); // NOLINT(bugprone-suspicious-realloc-usage)
        usleep(5000);
    }
    if (!keeps)
        std::free(buffer);
}
[[gnu::noinline]] void keep_a_little() {
    filled(std::malloc(400'000), 400'000);
}

/// Beside a leak: requests of any size that are freed, and a reservation that grows faster but is never touched.
void serve() {
    std::minstd_rand random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    for (int request = 0; request < 250; ++request) {
        keep_a_little();
        kept = mmap(nullptr, 4 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        const std::size_t size = (1 + random() % 24) * kMiB;
        void* body = filled(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
        usleep(5000);
        munmap(body, size);
        usleep(20'000);
    }
    _exit(0);
}
// NOLINTEND(clang-analyzer-unix.Malloc)

void flood() {
    for (int i = 0; i < 200'000; ++i) {
        tidemark_send_(i % 3 == 0 ? "size -5" : i % 3 == 1 ? "\xff\x01" : "mark", "x");
        tidemark_size(std::to_string(i).c_str(), i);
    }
}

} // namespace

int main(int, char** argv) {
    const std::string scenario = argv[1];
    if (scenario == "slack" || scenario == "leak") {
        kept = mmap(nullptr, 200 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // Never touched.
        fragment(scenario == "slack");
    } else if (scenario == "serve") {
        serve();
    } else if (scenario == "reserve") {
        kept = mmap(nullptr, 8192 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        filled(std::malloc(40 * kMiB), 40 * kMiB);
        filled(mmap(nullptr, 10 * kMiB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 10 * kMiB);
        tidemark_begin("resting");
        tidemark_size("buffers", 30 * kMiB);
    } else if (scenario == "burst") {
        for (int group = 0; group < 500; ++group)
            tidemark_size(std::to_string(group).c_str(), 100);
    } else if (scenario == "flood") {
        flood();
    } else {
        grow_buffer(scenario != "creeps", scenario == "doubles");
    }
    usleep(1'500'000);
    _exit(0);
}

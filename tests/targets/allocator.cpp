// Allocates in known ways, one function for each, and exits with those blocks still live.
// `allocator SCENARIO [ARGUMENT]`. A scenario that finds the allocator misbehaving exits with 1.
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <map>
#include <string>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>
#include <vector>

#define SITE [[gnu::noinline]] void

namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kMiB = 1 << 20;
const char* argument = "";
std::atomic<bool> stopping;

/// Stops the compiler from removing the allocation, and the call from being a tail call.
template <typename T>
T* keep(T* block) {
    asm volatile("" : : "r"(block) : "memory");
    return block;
}

void require(bool sound) {
    if (!sound)
        _exit(1);
}

char* mapPages(std::size_t pages, int protection = PROT_READ | PROT_WRITE) {
    return static_cast<char*>(mmap(nullptr, pages * kPage, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void say(const char* line) {
    require(write(STDOUT_FILENO, line, std::strlen(line)) > 0);
}

void waitForLine() {
    for (char c = 0; c != '\n' && read(STDIN_FILENO, &c, 1) == 1;) {
    }
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-unix.MismatchedDeallocator): leaking is the purpose.
SITE by_malloc() {
    for (int i = 0; i < 100; ++i) {
        keep(malloc(1000));
        free(keep(malloc(777)));
    }
}
SITE by_calloc() {
    keep(calloc(30, 111));
}
SITE by_realloc() {
    keep(realloc(keep(realloc(keep(malloc(10)), 500'000)), 12'345));
}
SITE by_reallocarray() {
    keep(reallocarray(nullptr, 7, 101));
}
SITE by_aligned() {
    void* block = nullptr;
    require(posix_memalign(&block, 256, 1001) == 0);
    keep(block);
    keep(aligned_alloc(64, 128));
    keep(memalign(32, 50));
    keep(valloc(21));
}
SITE by_new() {
    keep(new char[4321]);
    keep(new (std::align_val_t(128)) char[256]);
    delete keep(new long);
    delete[] keep(new (std::nothrow) int[9]);
}
SITE by_strdup() {
    keep(strdup(keep("eleven long")));
}
SITE by_vector() {
    keep(keep(new std::vector<int>(1000))->data());
}
SITE by_huge() {
    keep(malloc((std::size_t(4) << 30) + 5));
}
SITE by_mmap() {
    char* pages = keep(mapPages(100));
    munmap(pages, 10 * kPage);
    munmap(pages + 50 * kPage, 5 * kPage);
    munmap(pages + 45 * kPage, 20 * kPage);
    keep(mapPages(1000, PROT_NONE));
}
SITE by_mremap() {
    keep(mremap(keep(mapPages(3)), 3 * kPage, 700 * kPage, MREMAP_MAYMOVE));
}
[[gnu::always_inline]] inline void by_inlined() {
    keep(malloc(99));
}
SITE by_thread() {
    pthread_setname_np(pthread_self(), "worker");
    keep(malloc(5555));
}

SITE known() {
    for (auto* site : {by_malloc, by_calloc, by_realloc, by_reallocarray, by_aligned, by_new, by_strdup, by_vector,
                       by_mmap, by_mremap})
        site();
    by_inlined();
    std::thread(by_thread).join();
    if (*argument)
        by_huge();
}

SITE survives_failure() {
    void* block = keep(malloc(2222));
    errno = 0;
    require(keep(realloc(block, std::size_t(1) << 46)) == nullptr && errno == ENOMEM);
    errno = EDOM;
    free(keep(malloc(2 * kMiB)));
    require(errno == EDOM);
}

template <std::size_t size>
SITE hold(std::size_t bytes) {
    for (std::size_t i = 0; i < bytes / size; ++i) {
        keep(malloc(size));
        free(keep(malloc(3 * size)));
    }
}
SITE sampled() {
    hold<40>(8 * kMiB);
    hold<5000>(2 * kMiB);
    hold<100'000>(20'000'000);
}

SITE churn() {
    std::vector<unsigned char*> blocks(64);
    for (std::size_t i = 0; !stopping; ++i) {
        unsigned char*& block = blocks[i % blocks.size()];
        require(!block || *block == i % blocks.size());
        block = static_cast<unsigned char*>(keep(realloc(block, 1 + i * 7919 % 3000)));
        *block = i % blocks.size();
        if (i % 5 == 0)
            free(std::exchange(block, nullptr));
    }
    for (void* block : blocks)
        free(block);
}

template <typename Work>
void underLoad(Work work) {
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads)
        thread = std::jthread(churn);
    work();
    stopping = true;
}

SITE before_fork() {
    keep(malloc(3 * kMiB));
}
SITE in_child() {
    keep(malloc(2 * kMiB));
}
void reap(int pid) {
    int status = -1;
    require(waitpid(pid, &status, 0) == pid && status == 0);
}
SITE forks() {
    before_fork();
    underLoad([] {
        for (int i = 0; i < 20; ++i) {
            const int pid = fork();
            if (pid == 0) {
                in_child();
                _exit(0);
            }
            reap(pid);
        }
    });
}
SITE vforks() {
    before_fork();
    const int pid = vfork(); // NOLINT(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork)
    if (pid == 0) {
        execl("/bin/true", "true", nullptr);
        _exit(1);
    }
    reap(pid);
    by_malloc();
}
SITE executes() {
    before_fork();
    usleep(300'000);
    execl("/proc/self/exe", "allocator", "known", nullptr);
}
SITE closes() {
    close_range(0, ~0U, 0);
    int ends[2];
    require(pipe(ends) == 0 && ends[0] == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0);
    by_malloc();
    char stray = 0;
    require(read(ends[0], &stray, 1) < 0 && open("/dev/null", O_RDONLY) == 2);
}
SITE plugin() {
    waitForLine();
    for (int round = 0; round < 2; ++round) {
        void* library = dlopen("libplugin.so", RTLD_NOW); // Found only through this program's RUNPATH.
        require(library);
        reinterpret_cast<void (*)()>(dlsym(library, "from_plugin"))();
        dlclose(library);
    }
    say("loaded\n");
    waitForLine();
}
SITE generated() {
    // push rbp; mov rbp, rsp; call rsi; pop rbp; ret
    static constexpr unsigned char kCode[] = {0x55, 0x48, 0x89, 0xE5, 0xFF, 0xD6, 0x5D, 0xC3};
    char* code = mapPages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    std::memcpy(code, kCode, sizeof kCode);
    if (FILE* map = std::fopen(("/tmp/perf-" + std::to_string(getpid()) + ".map").c_str(), "w")) {
        std::fprintf(map, "%lx 8 JS:*compiled script.js:3\n", reinterpret_cast<unsigned long>(code));
        std::fclose(map);
    }
    keep(reinterpret_cast<void* (*)(std::size_t, void* (*)(std::size_t))>(code)(6543, malloc));
}
SITE leak() {
    const auto start = std::chrono::steady_clock::now();
    for (int step = 1; step <= 80; ++step) {
        for (int i = 0; i < 100; ++i)
            std::memset(keep(malloc(4000)), 1, 4000);
        std::this_thread::sleep_until(start + step * std::chrono::milliseconds(50));
    }
}
SITE buffer(void*& block) {
    std::memset(block = keep(malloc(30 * kMiB)), 1, 30 * kMiB);
}
SITE story() {
    void* block = nullptr;
    buffer(block);
    std::jthread release([&] {
        usleep(2'000'000);
        free(block);
    });
    leak();
}
/// Half of its 800,000 blocks are freed before the next is allocated.
SITE temporary() {
    for (int i = 0; i < 400'000; ++i) {
        void* outer = keep(malloc(1000));
        free(keep(malloc(1000)));
        free(outer);
    }
}
SITE brief_peak() {
    usleep(250'000);
    free(keep(malloc(50 * kMiB)));
    usleep(250'000);
}
/// Until its input ends; then a last, known allocation.
SITE serves() {
    underLoad([] {
        say("ready\n");
        waitForLine();
    });
    by_malloc();
    say("done\n");
    waitForLine();
}
/// No thread ever rests, and this one keeps floating-point values in registers.
SITE spins() {
    std::signal(SIGTERM, [](int) { stopping = true; });
    underLoad([] {
        say("ready\n");
        for (double count = 0, twice = 0; !stopping; count += 1, twice += 2) { // NOLINT(bugprone-float-loop-counter)
            errno = EDOM;
            free(keep(malloc(100)));
            require(twice == 2 * count && errno == EDOM);
        }
    });
}
SITE polls() {
    epoll_event event{EPOLLIN};
    const int poller = epoll_create1(0);
    epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    say("ready\n");
    require(epoll_wait(poller, &event, 1, -1) == 1);
    by_malloc();
}
// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-unix.MismatchedDeallocator)

} // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> scenarios{{"known", known},         {"fails", survives_failure},
                                                      {"sampled", sampled},     {"forks", forks},
                                                      {"vforks", vforks},       {"executes", executes},
                                                      {"closes", closes},       {"plugin", plugin},
                                                      {"generated", generated}, {"story", story},
                                                      {"peak", brief_peak},     {"serves", serves},
                                                      {"spins", spins},         {"polls", polls},
                                                      {"temporary", temporary}};
    argument = argc > 2 ? argv[2] : "";
    scenarios.at(argv[1])();
    _exit(0);
}

// Programs that are easy to harm, or hard to see into. `awkward SCENARIO [ARGUMENT]`; one that is harmed exits with 1.
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <map>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

#define SITE [[gnu::noinline]] void

namespace {

constexpr std::size_t kMiB = 1 << 20;
std::string argument;
void* volatile kept = nullptr;

void* used(void* block) {
    kept = block;
    return block;
}

void require(bool sound) {
    if (!sound)
        _exit(1);
}

void say(const std::string& line) {
    require(write(STDOUT_FILENO, (line + "\n").c_str(), line.size() + 1) > 0);
}

void waitForLine() {
    for (char c = 0; c != '\n' && read(STDIN_FILENO, &c, 1) == 1;) {
    }
}

/// By the instruction itself, which no hook can see.
long unseenCall(long number, long a, long b, long c, long d = 0, long e = 0) {
    register long r10 asm("r10") = d;
    register long r8 asm("r8") = e;
    register long r9 asm("r9") = 0;
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
    return number;
}

SITE keep() {
    std::memset(used(malloc(2 * kMiB)), 1, 2 * kMiB);
}

void installFilter(const std::vector<unsigned>& allowed) {
    std::vector<sock_filter> code{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    for (const unsigned number : allowed)
        code.insert(code.end(),
                    {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
    const sock_fprog filter{static_cast<unsigned short>(code.size()), code.data()};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    require((argument == "prctl"     ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
             : argument == "syscall" ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter)
                                     : unseenCall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, long(&filter))) == 0);
}

/// Allows only what libc needs for memory, a thread and a fork.
void sandboxed() {
    // From glibc 2.41, fork blocks signals.
    std::vector<unsigned> allowed{SYS_rt_sigprocmask, SYS_write,     SYS_brk,     SYS_mmap,
                                  SYS_munmap,         SYS_mprotect,  SYS_madvise, SYS_futex,
                                  SYS_clone,          SYS_exit,      SYS_wait4,   SYS_set_robust_list,
                                  SYS_exit_group,     SYS_getrandom, SYS_seccomp, SYS_prctl};
    std::vector<unsigned> withThreads = allowed;
    withThreads.insert(withThreads.end(), {SYS_clone3, SYS_rseq, SYS_rt_sigaction, SYS_openat, SYS_read, SYS_close});
    installFilter(withThreads);
    std::thread(keep).join();
    allowed.resize(allowed.size() - 2);
    installFilter(allowed);
    for (int i = 0; i < 400'000; ++i) // Enough to fill a ring.
        free(used(malloc(3000)));
    keep();
    if (fork() == 0) {
        keep();
        _exit(0);
    }
    int status = -1;
    wait(&status);
    require(status == 0);
}

void refused() {
    installFilter({SYS_exit_group});
    getppid();
}

/// Prints how much stack one allocation takes, found by painting a coroutine's.
void stackUse() {
    static std::vector<char> stack(64 << 10, 'p');
    static ucontext_t caller;
    ucontext_t coroutine{};
    keep(); // Lazy binding takes stack too.
    getcontext(&coroutine);
    coroutine.uc_stack = {stack.data(), 0, stack.size()};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, keep, 0);
    swapcontext(&caller, &coroutine);
    say(std::to_string(stack.size() - std::string_view(stack.data(), stack.size()).find_first_not_of('p')));
}

/// Stacks as glibc 2.42 makes them, with the guard inside the mapping. "unmarked" is how kernels that do not list such
/// guards show them.
void mergedStacks() {
    constexpr int kInstallGuard = 102;
    for (int i = 0; i < 4; ++i) {
        void* stack = mmap(nullptr, 8 * kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
        madvise(stack, 8 * kMiB, MADV_NOHUGEPAGE); // MAP_STACK means this from Linux 6.7.
        if (argument != "unmarked")
            madvise(stack, 4096, kInstallGuard);
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack, 8 * kMiB);
        pthread_t thread{};
        const auto fillAndWait = [](void*) -> void* {
            char bytes[4 * kMiB];
            std::memset(used(bytes), 1, sizeof bytes);
            pause();
            return used(nullptr);
        };
        pthread_create(&thread, &attributes, fillAndWait, nullptr);
    }
    waitForLine();
}

void deepBound() {
    void* plugin = dlopen(argument.c_str(), RTLD_NOW | RTLD_DEEPBIND);
    reinterpret_cast<void (*)()>(dlsym(plugin, "from_plugin"))();
}

SITE mapsDirectly() {
    constexpr long kRights = PROT_READ | PROT_WRITE;
    constexpr long kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    keep();
    require(syscall(SYS_mmap, 0, 10 * kMiB, kRights, kFlags, -1, 0) > 0);
    require(unseenCall(SYS_mmap, 0, 40 * kMiB, kRights, kFlags, -1) > 0);
    waitForLine();
}

/// Prints each signal that it gets, with its value, until SIGUSR2.
void signals() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    say("ready");
    for (siginfo_t info{}; sigwaitinfo(&all, &info) != SIGUSR2;)
        say(std::to_string(info.si_signo) + (info.si_code == SI_QUEUE ? "=" + std::to_string(info.si_int) : ""));
}

void blockedWrite() {
    int ends[2] = {};
    require(pipe(ends) == 0);
    static char bytes[kMiB];
    if (fork() == 0) {
        close(ends[1]);
        waitForLine();
        while (read(ends[0], bytes, sizeof bytes) > 0) {
        }
        _exit(0);
    }
    say("ready");
    require(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
}

/// SIGTERM ends it well; nothing else may end its sleep.
void sleeps() {
    std::signal(SIGTERM, [](int) { _exit(0); });
    const timespec day{24L * 3600, 0};
    say("ready");
    nanosleep(&day, nullptr);
    _exit(1);
}

/// As Go does: a thread sleeps on a small stack in a heap that has no huge pages.
void sleepsInHeap() {
    constexpr std::size_t kHeap = 32 * kMiB;
    void* const apartFromStacks = reinterpret_cast<void*>(0xc000000000);
    void* heap =
        mmap(apartFromStacks, kHeap, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    madvise(heap, kHeap, MADV_NOHUGEPAGE);
    std::thread([heap] {
        ucontext_t coroutine{};
        getcontext(&coroutine);
        coroutine.uc_stack = {heap, 0, 64 << 10};
        makecontext(&coroutine, sleeps, 0);
        setcontext(&coroutine);
    }).join();
}

/// Its stack, errno, signal mask and vector registers must all survive being borrowed.
void computes() {
    static volatile std::sig_atomic_t stopping = 0;
    std::signal(SIGTERM, [](int) { stopping = 1; });
    using Numbers = double __attribute__((vector_size(16)));
    say("ready");
    for (Numbers count{}, twice{}; !stopping; count += 1, twice += 2)
        require(twice[0] == 2 * count[0] && twice[1] == 2 * count[1]);
}

/// As PostgreSQL does: each child lives on inside the handler that forked it.
void forksInHandler() {
    std::signal(SIGUSR1, [](int) {
        if (fork() != 0)
            return;
        waitForLine();
        keep();
        _exit(0);
    });
    for (int i = 0; i < 3; ++i)
        kill(getpid(), SIGUSR1);
    say("ready");
    while (wait(nullptr) > 0) {
    }
}

void leaderExits() {
    std::thread([] {
        waitForLine();
        keep();
        waitForLine();
    }).detach();
    pthread_exit(nullptr);
}

/// A grandchild that outlives its parent, allocates, and is never waited for.
void orphan() {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    usleep(250'000);
    const pid_t child = fork();
    if (child == 0) {
        if (fork() == 0)
            keep();
        _exit(0);
    }
    waitpid(child, nullptr, 0);
    require(waitid(P_ALL, 0, nullptr, WEXITED | WNOWAIT) == 0);
    usleep(400'000);
}

void undumpable() {
    prctl(PR_SET_DUMPABLE, 0);
    say("ready");
    waitForLine();
}

} // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> scenarios{
        {"sandboxed", sandboxed},   {"refused", refused},        {"stack", stackUse},         {"stacks", mergedStacks},
        {"deep", deepBound},        {"maps", mapsDirectly},      {"signals", signals},        {"writes", blockedWrite},
        {"sleeps", sleeps},         {"computes", computes},      {"handler", forksInHandler}, {"leader", leaderExits},
        {"undumpable", undumpable}, {"coroutine", sleepsInHeap}, {"orphan", orphan}};
    argument = argc > 2 ? argv[2] : "";
    scenarios.at(argv[1])();
    _exit(0);
}

#include "model/record/agent_loader.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/protocol/ring.h"
#include "model/record/agent_checks.h"
#include "model/symbols/remote_image.h"
#include "model/system/clock.h"
#include "model/system/traced_thread.h"

#include <algorithm>
#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <thread>

namespace tidemark {
namespace {

constexpr Time kDeadline = 10s;
/// The thread's own stack may be a small one.
constexpr std::uint64_t kBorrowedStack = 512 * kKiB;
constexpr std::uint64_t kRoomForText = 8 * kKiB;

struct LibcFunctions {
    std::uint64_t errnoLocation, getpid, mmap, munmap, dlopen, dlsym, dlerror;
};

LibcFunctions findLibc(const RemoteImage& image) {
    const auto find = [&](const char* name) { return image.functionIn("libc.so", name); };
    if (!find("_dl_find_object"))
        throw Error("it does not use glibc 2.35 or later, which the agent needs", "Its RSS can still be recorded.");
    return {find("__errno_location"), find("getpid"), find("mmap"),   find("munmap"),
            find("dlopen"),           find("dlsym"),  find("dlerror")};
}

/// Whether a thread can call dlopen without deadlocking or corrupting the heap: it is not inside the allocator or
/// the loader, and any part of libc that it is inside is only waiting.
bool atSafePoint(const TracedThread& thread, const std::vector<RemoteImage::Frame>& stack, bool hasOwnMalloc) {
    const auto inLibc = [](const RemoteImage::Frame& frame) { return frame.module.starts_with("libc.so"); };
    const auto risky = [](const RemoteImage::Frame& frame) {
        const auto mentions = [](const std::string& text, std::initializer_list<const char*> parts) {
            return std::ranges::any_of(parts, [&](const char* part) { return text.find(part) != std::string::npos; });
        };
        return mentions(frame.module, {"ld-linux", "malloc", protocol::kAgentFile}) ||
               mentions(frame.function, {"alloc", "free", "memalign", "fork", "dl", "exit", "abort"});
    };
    if (stack.empty() || std::ranges::any_of(stack, risky))
        return false;
    // Locks wait with the plain futex operation; joins, semaphores and condition variables with a bit set.
    const cpu::SystemCall call = thread.blockedIn();
    const bool waiting =
        call.number >= 0 && (call.number != SYS_futex || (call.secondArgument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ||
                             !inLibc(stack.front()) || stack.front().function == "syscall");
    if (!waiting && (inLibc(stack.front()) || hasOwnMalloc))
        return false;
    // Further out, libc may only be what started the thread. Otherwise this is a callback or a signal handler.
    const auto program = std::ranges::find_if_not(stack, inLibc);
    const auto starter = std::find_if(program, stack.end(), inLibc);
    return stack.end() - std::find_if_not(starter, stack.end(), inLibc) <= 1;
}

protocol::AttachResult callAgent(TracedThread& thread, const LibcFunctions& libc, const std::string& settings) {
    const std::string code = thread.read(libc.getpid, 32);
    const std::size_t offset =
        code.find(reinterpret_cast<const char*>(cpu::kSystemCallInstruction), 0, sizeof cpu::kSystemCallInstruction);
    if (offset == std::string::npos)
        throw Error("its libc is of an unexpected build");
    const std::uint64_t back = libc.getpid + offset;
    const std::uint64_t errnoAddress = thread.call(libc.errnoLocation, {}, back);
    const std::string savedErrno = thread.read(errnoAddress, sizeof(int));
    const std::uint64_t room = thread.call(
        libc.mmap,
        {0, kBorrowedStack + kRoomForText, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0}, back);

    std::string problem = "it has no memory to spare";
    std::optional<protocol::AttachResult> result;
    if (room != UINT64_MAX) {
        const std::uint64_t text = room + kBorrowedStack;
        const auto withText = [&](const std::string& value) {
            thread.write(text, {value.c_str(), value.size() + 1});
            return text;
        };
        const std::uint64_t library = thread.call(libc.dlopen, {withText(agentPath()), RTLD_NOW}, back, text);
        if (const std::uint64_t entry =
                library ? thread.call(libc.dlsym, {library, withText(protocol::kAttachFunction)}, back, text) : 0)
            result = protocol::AttachResult(int(thread.call(entry, {withText(settings)}, back, text)));
        else
            problem = "it could not load the agent: " +
                      printable(split(thread.read(thread.call(libc.dlerror, {}, back, text), 512), '\0').front());
        thread.call(libc.munmap, {room, kBorrowedStack + kRoomForText}, back);
    }
    thread.write(errnoAddress, savedErrno);
    if (!result)
        throw Error(problem, "Its user must be able to read " + quote(agentPath()) + ".");
    return *result;
}

} // namespace

void loadAgent(int pid, const std::string& settings, std::mutex& waiting, const std::stop_token& stop) {
    const Proc proc;
    const Time deadline = monotonicNow() + kDeadline;
    // A short recording still gets a fair try.
    const auto giveUp = [&] { return monotonicNow() > deadline - (stop.stop_requested() ? kDeadline - 2s : 0s); };
    while (!giveUp()) {
        // Read afresh now and then, as the process may have been loading libraries.
        const RemoteImage image(pid);
        const LibcFunctions libc = findLibc(image);
        const bool hasOwnMalloc = image.executableDefines("malloc");
        for (int round = 0; round < 50 && !giveUp(); ++round) {
            for (const ProcEntry& entry : proc.threads(pid)) {
                // A thread in uninterruptible sleep, such as the parent of a vfork, would keep us waiting.
                if (proc.stat(entry.pid).value_or(ProcStat{}).state == 'D')
                    continue;
                const std::scoped_lock lock(waiting);
                const auto thread = TracedThread::seize(entry.pid);
                if (!thread || !atSafePoint(*thread, image.stackOf(entry.pid), hasOwnMalloc))
                    continue;
                const protocol::AttachResult result = callAgent(*thread, libc, settings);
                if (result == protocol::AttachResult::AlreadyRecording)
                    throw Error("another recording is taking its stacks", "Stop that one first.");
                if (result != protocol::AttachResult::Connected)
                    throw Error("its agent could not reach the recorder",
                                "A sandbox or a limit may forbid unix sockets or memfd_create.");
                return;
            }
            std::this_thread::sleep_for(2ms);
        }
    }
    throw Error("none of its threads came to a point where loading a library is safe",
                "Try again, or start it with tidemark run.");
}

} // namespace tidemark

#include "model/record/heap/agent_loader.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/protocol/ring.h"
#include "model/system/tracing/traced_thread.h"

#include <algorithm>
#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/socket.h>

namespace tidemark {
namespace {

using Frame = RemoteImage::Frame;

/// The modules are read afresh this often, as the process may have been loading libraries.
constexpr int kAttemptsPerImage = 50;
/// A running thread is watched for this many attempts first, in case it is only between two blocked writes.
constexpr int kAttemptsToWatch = 4;

/// Whether a call that is interrupted after part of its work returns short, where others are restarted.
bool isTransfer(const ProcSystemCall& call) {
    constexpr std::array kAlways{SYS_write,  SYS_writev,   SYS_pwrite64,       SYS_pwritev,  SYS_pwritev2,
                                 SYS_sendto, SYS_sendmsg,  SYS_sendmmsg,       SYS_recvmmsg, SYS_sendfile,
                                 SYS_splice, SYS_vmsplice, SYS_copy_file_range};
    return std::ranges::count(kAlways, call.number) > 0 ||
           (call.number == SYS_recvfrom && call.arguments[3] & MSG_WAITALL) ||
           (call.number == SYS_recvmsg && call.arguments[2] & MSG_WAITALL);
}

bool isRisky(const Frame& frame) {
    const auto mentions = [](const std::string& text, std::initializer_list<const char*> parts) {
        return std::ranges::any_of(parts, [&](const char* part) { return text.find(part) != std::string::npos; });
    };
    return frame.module.starts_with("ld-") || mentions(frame.module, {"malloc", protocol::kAgentFile}) ||
           mentions(frame.function, {"alloc", "free", "memalign", "fork", "dl", "exit", "abort"});
}

/// A program that waits for its signals takes them as a system call ends or restarts, with no lock of libc's held.
/// PostgreSQL forks in such a handler, and its children never leave it.
bool tookSignalWhileWaiting(const TracedThread& thread, const Frame& frame) {
    const std::string_view instruction = cpu::systemCallInstruction();
    return frame.interrupted && frame.function.find("lll_") == std::string::npos &&
           thread.read(frame.pc - instruction.size(), 2 * instruction.size()).find(instruction) != std::string::npos;
}

/// Whether a thread can call dlopen without deadlocking or corrupting the heap: it is not inside the allocator or
/// the loader, and any part of libc that it is inside is only waiting.
bool atSafePoint(const TracedThread& thread, const std::vector<Frame>& stack, bool hasOwnMalloc) {
    if (stack.empty() || std::ranges::any_of(stack, isRisky))
        return false;
    // Locks wait with the plain futex operation; joins, semaphores and condition variables with a bit set or, in older
    // releases, in libpthread.
    const cpu::SystemCall call = thread.blockedIn();
    const Frame& top = stack.front();
    const bool waiting =
        call.number >= 0 && (call.number != SYS_futex || (call.secondArgument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ||
                             !top.inLibc || top.function == "syscall" || top.module.starts_with("libpthread"));
    if (!waiting && (top.inLibc || hasOwnMalloc))
        return false;
    // Further out, libc may be what started the thread, or may have been waiting. Otherwise this is a callback.
    const auto inLibc = [](const Frame& frame) { return frame.inLibc; };
    for (auto frame = std::ranges::find_if_not(stack, inLibc); frame != stack.end();) {
        const auto entered = std::find_if(frame, stack.end(), inLibc);
        frame = std::find_if_not(entered, stack.end(), inLibc);
        if (stack.end() - frame > 1 &&
            std::none_of(entered, frame, [&](const Frame& each) { return tookSignalWhileWaiting(thread, each); }))
            return false;
    }
    return true;
}

protocol::AttachResult callAgent(TracedThread& thread, const RemoteImage& image, const std::string& settings) {
    // Before glibc 2.34 the usual names are in libdl, which not every program loads.
    const auto either = [&](const char* name, const char* internal) {
        const std::uint64_t usual = image.libcFunction(name);
        return usual ? usual : image.libcFunction(internal);
    };
    const std::uint64_t errnoAddress = thread.call(image.libcFunction("__errno_location"), {});
    const std::string savedErrno = thread.read(errnoAddress, sizeof(int));
    const std::uint64_t library =
        thread.call(either("dlopen", "__libc_dlopen_mode"), {thread.passText(agentPath()), RTLD_NOW});
    const std::uint64_t entry =
        library ? thread.call(either("dlsym", "__libc_dlsym"), {library, thread.passText(protocol::kAttachFunction)})
                : 0;
    const std::uint64_t dlerror = entry ? 0 : image.libcFunction("dlerror");
    const std::string reason = dlerror ? thread.read(thread.call(dlerror, {}), 512) : "";
    const auto result = entry ? int(thread.call(entry, {thread.passText(settings)})) : 0;
    thread.write(errnoAddress, savedErrno);
    if (!entry)
        throw Error("it could not load the agent" +
                        (reason.empty() ? "" : ": " + printable(reason.substr(0, reason.find('\0')))),
                    "Its user must be able to read " + quote(agentPath()) + ".");
    return protocol::AttachResult(result);
}

} // namespace

bool AgentLoader::mayStop(int tid) {
    const Proc proc;
    // A thread in uninterruptible sleep, such as the parent of a vfork, would keep us waiting.
    if (const char state = proc.stat(tid).value_or(ProcStat{}).state; state == 'D' || state == 'Z')
        return false;
    const auto call = proc.systemCall(tid);
    bool& seenTransferring = m_seenTransferring[tid];
    seenTransferring |= call && isTransfer(*call);
    return call ? !isTransfer(*call) : !seenTransferring && m_attempts > kAttemptsToWatch;
}

bool AgentLoader::attempt(const std::string& settings, std::mutex& waiting) {
    const Proc proc;
    if (m_attempts++ % kAttemptsPerImage == 0) {
        m_image = std::make_unique<RemoteImage>(proc.livingThread(m_pid));
        m_hasOwnMalloc = m_image->executableDefines("malloc");
        if (!m_image->libcFunction("clock_gettime") || !m_image->libcFunction("gnu_get_libc_version"))
            throw Error("it does not use glibc 2.17 or later, which the agent needs");
    }
    const std::uint64_t spareCode = m_image->spareCode(cpu::helperCode().size());
    if (spareCode == 0)
        throw Error("its libc is of an unexpected build", "Start it with tidemark run.");
    for (const ProcEntry& entry : proc.threads(m_pid)) {
        const std::scoped_lock lock(waiting);
        const auto thread = mayStop(entry.pid) ? TracedThread::seize(entry.pid) : nullptr;
        if (!thread || !atSafePoint(*thread, m_image->stackOf(entry.pid), m_hasOwnMalloc) || !thread->borrow(spareCode))
            continue;
        const protocol::AttachResult result = callAgent(*thread, *m_image, settings);
        if (result == protocol::AttachResult::AlreadyRecording)
            throw Error("another recording is taking its stacks", "Stop that one first.");
        if (result != protocol::AttachResult::Connected)
            throw Error("its agent could not reach the recorder",
                        "A sandbox or a limit may forbid unix sockets or memfd_create.");
        return true;
    }
    return false;
}

Obstacle AgentLoader::obstacle() const {
    const bool transferring = std::ranges::all_of(m_seenTransferring, [](const auto& seen) { return seen.second; });
    return {transferring && !m_seenTransferring.empty()
                ? "it is blocked in the middle of a transfer, which loading the agent would cut short"
                : "none of its threads came to a point where loading a library is safe",
            "Try again, or start it with tidemark run."};
}

} // namespace tidemark

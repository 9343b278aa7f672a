#include "model/system/tracing/traced_thread.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/proc.h"

#include <csignal>
#include <elf.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// The kernel's own result for a system call that is restarted unless a handler runs, from linux/errno.h.
constexpr std::int64_t kRestartUnlessHandled = -514;
constexpr std::uint64_t kBorrowedStack = 512 * kKiB;
constexpr std::uint64_t kRoomForText = 8 * kKiB;
constexpr int kSystemCallStop = SIGTRAP | 0x80;

long trace(__ptrace_request request, int tid, std::uintptr_t address = 0, std::uintptr_t data = 0) {
    return ptrace(request, tid, address, data);
}

bool transferRegisters(__ptrace_request request, int tid, unsigned set, iovec& buffer) {
    return trace(request, tid, set, reinterpret_cast<std::uintptr_t>(&buffer)) == 0;
}

bool isInterruption(int status) {
    return status >> 16 == PTRACE_EVENT_STOP;
}

} // namespace

std::unique_ptr<TracedThread> TracedThread::seize(int tid) {
    if (trace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) != 0) {
        const auto stat = Proc().stat(tid);
        if (errno == ESRCH || !stat || stat->exiting || stat->state == 'Z')
            return nullptr;
        throw Error("the kernel does not allow it to be traced",
                    "Run tidemark with sudo; in a container, add CAP_SYS_PTRACE.");
    }
    std::unique_ptr<TracedThread> thread(new TracedThread(tid));
    trace(PTRACE_INTERRUPT, tid);
    int status = 0;
    while ((status = thread->nextStop()) >= 0 && !isInterruption(status)) {
        trace(PTRACE_INTERRUPT, tid);
        trace(PTRACE_CONT, tid, 0, WSTOPSIG(status)); // A signal of its own got there first.
    }
    if (status < 0)
        return nullptr;
    thread->m_saved = thread->registers();
    if (WSTOPSIG(status) != SIGTRAP)
        throw Error("it is stopped", "Let it continue first.");
    // A few calls, epoll_wait among them, would fail with EINTR though the program has handled no signal.
    cpu::SystemCall call = cpu::systemCallOf(thread->m_saved);
    if (call.number >= 0 && call.result == -EINTR && call.number != SYS_close) {
        call.result = kRestartUnlessHandled;
        cpu::setSystemCall(thread->m_saved, call);
        thread->setRegisters(thread->m_saved);
    }
    return thread;
}

TracedThread::~TracedThread() {
    try {
        if (m_diverted && !m_ended)
            giveBack();
    } catch (const Error&) {
        m_stopSignal = 0; // It has ended.
    }
    trace(PTRACE_DETACH, m_tid, 0, m_signalToDeliver);
    if (m_stopSignal)
        syscall(SYS_tkill, m_tid, m_stopSignal);
}

void TracedThread::giveBack() {
    if (m_back) {
        iovec vectors{m_savedVectors.data(), m_savedVectors.size()};
        transferRegisters(PTRACE_SETREGSET, m_tid, m_vectorSet, vectors);
        trace(PTRACE_SETSIGMASK, m_tid, sizeof m_savedMask, reinterpret_cast<std::uintptr_t>(&m_savedMask));
        systemCall(SYS_munmap, {m_room, kBorrowedStack + kRoomForText});
    }
    // Only from a signal's stop, or the kind that it was found in, does the kernel restart a system call.
    if (m_signalToDeliver == 0) {
        trace(PTRACE_INTERRUPT, m_tid);
        for (int status = 0; status >= 0 && !isInterruption(status); status = nextStop())
            trace(PTRACE_CONT, m_tid);
    }
    setRegisters(m_saved);
}

int TracedThread::nextStop() {
    siginfo_t news{};
    // A look first: if our own child has died, its status belongs to the recording loop.
    m_ended = waitid(P_PID, m_tid, &news, WEXITED | WSTOPPED | WNOWAIT | __WALL) != 0 ||
              (news.si_code != CLD_TRAPPED && news.si_code != CLD_STOPPED);
    const auto owner = m_ended ? Proc().status(m_tid) : std::nullopt;
    if (owner && owner->threadGroup == m_tid && Proc().stat(m_tid).value_or(ProcStat{}).parentPid == getpid())
        return -1;
    int status = 0;
    m_ended |= waitpid(m_tid, &status, __WALL | WNOHANG) != m_tid || !WIFSTOPPED(status);
    return m_ended ? -1 : status;
}

user_regs_struct TracedThread::registers() const {
    user_regs_struct values{};
    iovec buffer{&values, sizeof values};
    transferRegisters(PTRACE_GETREGSET, m_tid, NT_PRSTATUS, buffer);
    return values;
}

void TracedThread::setRegisters(const user_regs_struct& values) const {
    iovec buffer{const_cast<user_regs_struct*>(&values), sizeof values};
    transferRegisters(PTRACE_SETREGSET, m_tid, NT_PRSTATUS, buffer);
}

cpu::SystemCall TracedThread::blockedIn() const {
    const cpu::SystemCall call = cpu::systemCallOf(m_saved);
    return cpu::willRestart(call) ? call : cpu::SystemCall{};
}

void TracedThread::take(const cpu::Detour& detour) const {
    write(detour.address, detour.bytes);
    setRegisters(detour.registers);
}

int TracedThread::resumeUntilSystemCall() {
    for (;;) {
        trace(PTRACE_SYSCALL, m_tid);
        const int status = nextStop();
        if (status < 0)
            throw Error("it ended while the agent was being loaded");
        if (WSTOPSIG(status) == kSystemCallStop)
            return 0;
        if (!isInterruption(status) && WSTOPSIG(status) == SIGSTOP)
            m_stopSignal = SIGSTOP; // It is sent again afterwards.
        else if (!isInterruption(status))
            return WSTOPSIG(status);
    }
}

std::optional<std::int64_t> TracedThread::systemCall(long number, std::initializer_list<std::uint64_t> arguments) {
    take(cpu::systemCallDetour(m_saved, m_code, number, arguments));
    m_diverted = true;
    m_signalToDeliver = resumeUntilSystemCall();
    if (m_signalToDeliver != 0)
        return {};
    resumeUntilSystemCall();
    return cpu::systemCallOf(registers()).result;
}

bool TracedThread::borrow(std::uint64_t spareCode) {
    m_savedVectors.resize(1 << 16);
    iovec vectors{m_savedVectors.data(), m_savedVectors.size()};
    // A CPU without XSAVE, as some hypervisors present, has only the older set.
    m_vectorSet = transferRegisters(PTRACE_GETREGSET, m_tid, cpu::vectorRegisterSet(), vectors) || errno != ENODEV
                      ? cpu::vectorRegisterSet()
                      : NT_PRFPREG;
    if (!transferRegisters(PTRACE_GETREGSET, m_tid, m_vectorSet, vectors) ||
        trace(PTRACE_GETSIGMASK, m_tid, sizeof m_savedMask, reinterpret_cast<std::uintptr_t>(&m_savedMask)) != 0)
        throw Error("its registers cannot be saved: " + errnoText(errno));
    m_savedVectors.resize(vectors.iov_len);

    m_code = spareCode;
    for (std::size_t offset = 0; offset < cpu::helperCode().size(); offset += sizeof(std::uintptr_t)) {
        std::uintptr_t word = 0;
        cpu::helperCode().copy(reinterpret_cast<char*>(&word), sizeof word, offset);
        if (trace(PTRACE_POKETEXT, m_tid, m_code + offset, word) != 0)
            throw Error("its code cannot be written to: " + errnoText(errno), "Start it with tidemark run.");
    }
    const auto room = systemCall(SYS_mmap, {0, kBorrowedStack + kRoomForText, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX, 0});
    if (!room)
        return false;
    if (*room < 0)
        throw Error("it has no memory to spare");
    m_room = *room;
    m_back = cpu::returnDetour(m_saved, m_savedVectors, m_savedMask, m_code, m_room + kBorrowedStack);
    take(*m_back);
    // Its handlers must not run in the middle of our calls. The signals wait, and arrive afterwards.
    const std::uint64_t everything = ~std::uint64_t(0);
    trace(PTRACE_SETSIGMASK, m_tid, sizeof everything, reinterpret_cast<std::uintptr_t>(&everything));
    return true;
}

std::uint64_t TracedThread::passText(const std::string& text) const {
    write(m_room + kBorrowedStack, {text.c_str(), text.size() + 1});
    return m_room + kBorrowedStack;
}

std::uint64_t TracedThread::call(std::uint64_t function, std::initializer_list<std::uint64_t> arguments) {
    setRegisters(cpu::callBefore(*m_back, function, arguments));
    std::uint64_t result = 0;
    do {
        // Every signal that can be is blocked, so any other is a fault of ours.
        if (const int signal = resumeUntilSystemCall())
            throw Error("loading the agent raised " + signalName(signal) + ", which was kept from the program");
    } while (!cpu::hasReturned(registers(), *m_back, result));
    // It is about to go back. A harmless call is made in place of that, after which it would set out again.
    user_regs_struct values = m_back->registers;
    cpu::setSystemCall(values, {SYS_getpid});
    setRegisters(values);
    resumeUntilSystemCall();
    return result;
}

std::string TracedThread::read(std::uint64_t address, std::size_t size) const {
    std::string bytes(size, '\0');
    const iovec here{bytes.data(), size};
    const iovec there{reinterpret_cast<void*>(address), size};
    bytes.resize(std::max<ssize_t>(0, process_vm_readv(m_tid, &here, 1, &there, 1, 0)));
    return bytes;
}

void TracedThread::write(std::uint64_t address, std::string_view bytes) const {
    const iovec here{const_cast<char*>(bytes.data()), bytes.size()};
    const iovec there{reinterpret_cast<void*>(address), bytes.size()};
    if (process_vm_writev(m_tid, &here, 1, &there, 1, 0) != std::ssize(bytes))
        throw Error("its memory cannot be written: " + errnoText(errno));
}

} // namespace tidemark

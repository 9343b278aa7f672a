#include "app/agent/tracker.h"

#include "app/agent/own_memory.h"
#include "app/agent/python_hooks.h"
#include "app/agent/stack_reporter.h"
#include "app/agent/unwinder.h"

#include <cerrno>
#include <ctime>
#include <pthread.h>
#include <sys/prctl.h>

namespace tidemark::agent {

constinit thread_local ThreadState self{};
constinit SampledSet sampledBlocks{};

namespace {

using Need = RingWriter::Need;
using protocol::AttachResult;
using protocol::Origin;

/// While nobody listens, a thread looks again after this many bytes.
constexpr std::uint64_t kQuietBudget = 4096;
/// Under pressure the interval is doubled up to this many times.
constexpr unsigned kMostDoublings = 10;

/// In a page that the kernel wipes on fork, so that even a raw clone never writes to its parent's ring.
struct Connection {
    RingWriter writer;
    std::atomic<unsigned> doublings;
};

Connection* connection = nullptr;
std::atomic<std::uint32_t> connectionNumber;
std::atomic<std::uint32_t> forks;
constinit Settings settings{};
constinit protocol::RingHeader identity{};
protocol::RingHeader* mappedRing = nullptr;
AddressRange allocatorCode;
constinit StackReporter stacks{};

/// Marks the thread as busy and restores errno. False if there is nothing to do.
class Entry {
public:
    Entry() : m_errno(errno), m_entered(!self.busy && connection && connection->writer.isOpen()) {
        if (!m_entered)
            return;
        self.busy = true;
        if (self.connection != connectionNumber.load(std::memory_order_relaxed)) [[unlikely]]
            setUpThread();
    }
    ~Entry() {
        if (m_entered)
            self.busy = false;
        errno = m_errno;
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    explicit operator bool() const { return m_entered; }

private:
    static void setUpThread() {
        self.connection = connectionNumber;
        self.id = std::uint32_t(syscall(SYS_gettid));
        self.samples = 0;
        self.sampler.random = identity.id ^ Word(self.id) << 32;
        self.sampler.draw(settings.interval, protocol::kLargeBlock * settings.interval);
    }

    int m_errno;
    bool m_entered;
};

bool send(Record type, std::initializer_list<Word> words) {
    return connection->writer.write(type, self.id, words, Need::Vital);
}

bool fromAllocator(const void* caller) {
    const auto address = reinterpret_cast<std::uintptr_t>(caller);
    return allocatorCode.contains(address) || (stacks.ownCode().contains(address) && !self.forPython);
}

bool sendWithStack(Record type, const void* address, std::size_t size, Word interval, const void* caller) {
    // Threads are often named after their first allocations.
    const std::uint32_t count = ++self.samples;
    if (std::has_single_bit(count) || count % 4096 == 0) {
        Word name[2] = {};
        prctl(PR_GET_NAME, name);
        send(Record::Thread, {name[0], name[1]});
    }
    return stacks.send(connection->writer, type, {reinterpret_cast<Word>(address), size, interval}, caller,
                       interval == 0 ? Need::Vital : Need::Optional);
}

Word intervalUnderPressure() {
    const double fullness = connection->writer.fullness();
    unsigned doublings = connection->doublings.load(std::memory_order_relaxed);
    if (fullness > 0.4 && doublings < kMostDoublings)
        connection->doublings.store(++doublings, std::memory_order_relaxed);
    else if (fullness < 0.1 && doublings > 0)
        connection->doublings.store(--doublings, std::memory_order_relaxed);
    return settings.interval << doublings;
}

bool openRing(Origin origin) {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    identity.magic = protocol::kMagic;
    identity.parentId = origin == Origin::Fork ? identity.id : 0;
    identity.forkNumber = self.forkNumber;
    identity.origin = origin;
    identity.pid = getpid();
    identity.id = (Word(now.tv_sec) * 1'000'000'000 + now.tv_nsec) * 0xD1342543DE82EF95 + identity.pid;
    prctl(PR_GET_NAME, identity.name);
    // A sandbox may answer the system calls that make a ring by killing the process.
    if (!settings.despiteSeccomp && prctl(PR_GET_SECCOMP) != 0)
        return false;
    stacks.startAfresh();
    ++connectionNumber;
    const bool opened = connection->writer.open(settings, identity);
    mappedRing = opened ? connection->writer.ring() : nullptr;
    restartPythonSampler(~identity.id, settings.interval, protocol::kLargeBlock * settings.interval);
    self.sampler.budget = 0;
    return opened;
}

void beforeFork() {
    const Entry entry;
    const std::uint32_t number = ++forks;
    self.forkNumber = entry && send(Record::Fork, {number}) ? number : 0;
}

void inForkedChild() {
    const int saved = errno;
    // If a signal handler forked in the middle of a record, the rest of that record needs somewhere to go.
    if (mappedRing && self.busy)
        mapOwnMemory(RingWriter::mappedBytes(settings), mappedRing);
    else if (mappedRing)
        unmapOwnMemory(mappedRing, RingWriter::mappedBytes(settings));
    mappedRing = nullptr;
    if (self.forkNumber != 0)
        openRing(Origin::Fork);
    errno = saved;
}

} // namespace

AttachResult connect(const char* text, Origin origin, AddressRange allocator, bool hasOwnMalloc) {
    if (connection && connection->writer.isOpen()) {
        if (connection->writer.recorderResponds())
            return AttachResult::AlreadyRecording;
        connection->writer.ring()->gaveUp = 1;
    }
    if (!settings.parse(text))
        return AttachResult::CannotConnect;
    if (!connection) {
        void* page = mapOwnMemory(sizeof(Connection));
        if (!page || madvise(page, sizeof(Connection), MADV_WIPEONFORK) != 0 ||
            pthread_atfork(beforeFork, nullptr, inForkedChild) != 0)
            return AttachResult::CannotConnect;
        connection = static_cast<Connection*>(page);
        identity.python = stacks.findPython();
        if (identity.python.build == python::Build::Supported)
            hookPythonAllocators(origin == Origin::Attach);
    }
    allocatorCode = allocator;
    identity.hasOwnMalloc = hasOwnMalloc;
    if (origin == Origin::Attach || settings.interval == 0)
        sampledBlocks.reset(settings.interval == 0);
    return openRing(origin) ? AttachResult::Connected : AttachResult::CannotConnect;
}

bool noteAllocation(void* block, std::size_t size, const void* caller, ByteSampler& sampler) {
    if (!block) {
        noteFailure(size, caller);
        return false;
    }
    const Entry entry;
    if (!entry) {
        sampler.budget = self.busy ? sampler.budget : kQuietBudget;
        return false;
    }
    const Word interval = settings.interval == 0 ? 0 : intervalUnderPressure();
    const auto decision = sampler.decide(size, interval, protocol::kLargeBlock * settings.interval);
    if (!decision.sampled || fromAllocator(caller) || !sampledBlocks.insert(block))
        return false;
    const bool sent = sendWithStack(Record::Allocate, block, size, decision.interval, caller);
    if (!sent)
        sampledBlocks.erase(block);
    return sent;
}

void noteFailure(std::size_t size, const void* caller) {
    if (const Entry entry; entry && size > 0 && !fromAllocator(caller))
        sendWithStack(Record::Fail, nullptr, size, 0, caller);
}

void noteFree(void* block) {
    // Even inside the agent, as in a signal handler: a free that is not reported looks exactly like a leak.
    if (!block || !sampledBlocks.erase(block) || !connection || !connection->writer.isOpen())
        return;
    const int saved = errno;
    send(Record::Free, {reinterpret_cast<Word>(block)});
    errno = saved;
}

bool noteHold(void* address, std::size_t length) {
    if (length == 0 && (!address || !sampledBlocks.mayContain(address)))
        return false;
    const Entry entry;
    return entry && (length != 0 || sampledBlocks.erase(address)) &&
           send(Record::Hold, {reinterpret_cast<Word>(address), length});
}

void noteHoldEnded(void* address, std::size_t length, bool unmoved) {
    if (const Entry entry; entry)
        send(unmoved && (length != 0 || sampledBlocks.insert(address)) ? Record::Restore : Record::Release, {});
}

void noteMap(void* address, std::size_t length, const void* caller) {
    if (const Entry entry; entry && !fromAllocator(caller))
        sendWithStack(Record::Map, address, length, 0, caller);
}

void noteRemap(void* address, std::size_t length, const void* caller) {
    if (const Entry entry; entry && !fromAllocator(caller))
        sendWithStack(Record::Remap, address, length, 0, caller);
}

void noteUnmap(void* address, std::size_t length, const void* caller) {
    if (const Entry entry; entry && !fromAllocator(caller))
        send(Record::Unmap, {reinterpret_cast<Word>(address), length});
}

void noteExec(bool starting) {
    // A vfork child shares its parent's memory and ring, and its exec ends none of the parent's blocks.
    if (Word(getpid()) != identity.pid)
        return;
    if (const Entry entry; entry)
        send(Record::Exec, {starting});
}

void noteModuleUnloaded() {
    forgetFrameRules();
    stacks.startAfresh();
}

} // namespace tidemark::agent

#include "app/agent/tracker.h"

#include "app/agent/own_memory.h"
#include "app/agent/python/python_hooks.h"
#include "app/agent/sandbox.h"
#include "app/agent/stack_reporter.h"
#include "app/agent/threads.h"
#include "app/agent/unwinder.h"

#include <cerrno>
#include <cstring>
#include <ctime>
#include <new>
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
/// Once the ring is this full, the interval is doubled for each further step. Hundreds of samples fit in a step, so the
/// interval stays small beside what is allocated meanwhile.
constexpr double kCrowdedRing = 0.4;
constexpr double kStepOfFullness = 0.025;
constexpr double kMostDoublings = 10;

/// In a page that the kernel wipes on fork, so that even a raw clone never writes under its parent's number.
struct Connection {
    RingWriter writer;
    std::atomic<unsigned> threads;
};

Connection* connection = nullptr;
std::atomic<std::uint32_t> connectionNumber;
Word seed = 0;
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
    [[gnu::noinline]] static void setUpThread() {
        self.connection = connectionNumber;
        self.id = idOf(pthread_self());
        self.stacks = {ownStack()};
        self.samples = 0;
        self.sampler.random = seed ^ Word(self.id) << 32;
        self.sampler.draw(settings.interval, protocol::kLargeBlock * settings.interval);
        if (++connection->threads > 1)
            connection->writer.allowSleeping();
    }

    int m_errno;
    bool m_entered;
};

bool send(Record type, std::initializer_list<Word> words) {
    return connection->writer.write(type, self.id, words, Need::Vital);
}

bool sendWithStack(Record type, const void* address, std::size_t size, Word interval, const void* caller) {
    // A thread may have inherited its name, or been given it where no hook could see.
    if (const std::uint32_t count = ++self.samples; std::has_single_bit(count) || count % 4096 == 0)
        send(Record::Thread, {});
    return stacks.send(connection->writer, type, {reinterpret_cast<Word>(address), size, interval}, caller,
                       interval == 0 ? Need::Vital : Need::Optional);
}

Word intervalUnderPressure() {
    const double fullness = connection->writer.fullness();
    if (fullness < kCrowdedRing)
        return connection->writer.wantedInterval(settings);
    return settings.interval << int(std::min(kMostDoublings, (fullness - kCrowdedRing) / kStepOfFullness));
}

/// For a new ring or a forked child, of which the recorder knows no stacks yet, and which must sample differently.
void startAfresh(Word newSeed) {
    seed = newSeed * 0xD1342543DE82EF95;
    stacks.startAfresh();
    ++connectionNumber;
    restartPythonSampler(~seed, settings.interval, protocol::kLargeBlock * settings.interval);
    self.sampler.budget = 0;
}

bool openRing(Origin origin) {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    identity.magic = protocol::kMagic;
    identity.origin = origin;
    identity.pid = getpid();
    prctl(PR_GET_NAME, identity.name);
    startAfresh(Word(now.tv_sec) * 1'000'000'000 + now.tv_nsec + identity.pid);
    connection->threads = 0;
    const bool opened = connection->writer.open(settings, identity);
    mappedRing = opened ? connection->writer.ring() : nullptr;
    return opened;
}

void beforeFork() {
    const Entry entry;
    const std::uint32_t number = entry ? mappedRing->forks++ % (protocol::kProcessNumbers - 1) + 1 : 0;
    self.forkNumber = entry && send(Record::Fork, {number}) ? number : 0;
}

void inForkedChild() {
    const int saved = errno;
    new (connection) Connection{}; // Not every kernel wipes it.
    if (self.forkNumber != 0) {
        stacks.forked();
        startAfresh(seed + self.forkNumber);
        connection->writer.join(settings, *mappedRing, self.forkNumber);
        if (const Entry entry; entry)
            send(Record::Born, {});
    } else if (mappedRing && self.busy) {
        // A signal handler forked in the middle of a record. The rest of it is the parent's to write.
        mapOwnMemory(RingWriter::mappedBytes(settings), mappedRing);
    }
    errno = saved;
}

} // namespace

AttachResult connect(const Settings& wanted, Origin origin, AddressRange allocator, bool hasOwnMalloc) {
    if (connection && connection->writer.isOpen()) {
        if (std::strcmp(wanted.text, settings.text) == 0) // It was forked after its parent was attached.
            return AttachResult::Connected;
        if (connection->writer.recorderResponds())
            return AttachResult::AlreadyRecording;
        connection->writer.ring()->gaveUp = 1;
    }
    settings = wanted;
    if (!connection) {
        void* page = mapOwnMemory(sizeof(Connection));
        if (!page)
            return AttachResult::CannotConnect;
        madvise(page, sizeof(Connection), MADV_WIPEONFORK);
        connection = static_cast<Connection*>(page);
        if (pthread_atfork(beforeFork, nullptr, inForkedChild) != 0)
            return AttachResult::CannotConnect;
        learnThreadLayout();
        const python::Identity found = stacks.prepare();
        identity.interpreterBuild = std::uint32_t(found.build);
        identity.interpreterVersion = found.version;
        if (found.build == python::Build::Supported)
            hookPythonAllocators(origin == Origin::Attach);
    }
    allocatorCode = allocator;
    identity.hasOwnMalloc = hasOwnMalloc;
    if (origin == Origin::Attach || settings.interval == 0)
        sampledBlocks.reset(settings.interval == 0);
    return openRing(origin) ? AttachResult::Connected : AttachResult::CannotConnect;
}

bool fromAllocator(const void* caller) {
    const auto address = reinterpret_cast<std::uintptr_t>(caller);
    return allocatorCode.contains(address) || (stacks.ownCode().contains(address) && !self.forPython);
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
    self.newest = {block, &sampler, sampler.budget};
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
    if (suiteHasEnded())
        send(Record::SuiteEnded, {});
    const bool newest = block == self.newest.block && self.newest.sampler->budget == self.newest.budget;
    send(newest ? Record::FreeNewest : Record::Free, {reinterpret_cast<Word>(block)});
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

bool noteText(Record type, std::string_view text) {
    constexpr std::size_t kKeptAtTheEnd = 32;
    const Entry entry;
    if (!entry)
        return false;
    if (type == Record::TestPhase)
        expectEndOfSuite();
    Word words[protocol::kLongestRecord - 1] = {};
    const std::size_t length = words[0] = std::min(text.size(), sizeof words - sizeof(Word));
    const std::size_t tail = std::min(length, kKeptAtTheEnd);
    std::copy(text.end() - tail, text.end(),
              std::copy_n(text.begin(), length - tail, reinterpret_cast<char*>(words + 1)));
    return connection->writer.write(type, self.id, std::span(words, 1 + (length + 7) / 8), Need::Vital);
}

void noteThreadName(pthread_t thread, const char* name) {
    Word words[2] = {};
    std::strncpy(reinterpret_cast<char*>(words), name, sizeof words - 1);
    if (const Entry entry; entry && idOf(thread) != 0)
        connection->writer.write(Record::Thread, idOf(thread), words, Need::Vital);
}

void noteSandbox() {
    if (settings.mostFilters >= protocol::kAnyFilters)
        return;
    enterSandbox();
    if (const Entry entry; entry)
        send(Record::Sandboxed, {});
}

void noteExec(bool starting) {
    if (const Entry entry; entry)
        send(Record::Exec, {starting});
}

void noteModuleUnloaded() {
    forgetFrameRules();
    stacks.startAfresh();
}

} // namespace tidemark::agent

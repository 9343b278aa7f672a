#include "app/agent/ring_writer.h"

#include "app/agent/own_memory.h"
#include "model/protocol/cpu.h"

#include <cstring>
#include <ctime>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

// System calls are made directly, because libc's wrappers are cancellation points and malloc is not one.
namespace tidemark::agent {
namespace {

using protocol::RingHeader;

constexpr std::int64_t kMillisecond = 1'000'000;
/// A recorder that has not looked for this long is dead or stopped.
constexpr std::int64_t kSilence = 2000 * kMillisecond;
/// The longest that one record may hold the program up.
constexpr std::int64_t kLongestWaitSampled = 500 * kMillisecond;
constexpr std::int64_t kLongestWaitExact = 10'000 * kMillisecond;

/// The coarse clock needs neither a system call nor the CPU's counter, both of which a sandbox can forbid.
std::int64_t nanosecondsNow() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 * kMillisecond + now.tv_nsec;
}

/// Never waits, so a stopped recorder holds no program up. The kernel keeps the message until it is accepted.
bool sendRing(const Settings& settings, int ring) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::size_t nameLength = std::strcspn(settings.text, ":");
    std::memcpy(address.sun_path + 1, settings.text, nameLength);
    iovec proof{const_cast<char*>(settings.text), std::strlen(settings.text)};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof ring)] = {};
    msghdr message{nullptr, 0, &proof, 1, control, sizeof control};
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    *rights = {CMSG_LEN(sizeof ring), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), &ring, sizeof ring);

    const int sender = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0)
        return false;
    const int yes = 1;
    setsockopt(sender, SOL_SOCKET, SO_PASSCRED, &yes, sizeof yes);
    const bool sent = syscall(SYS_connect, sender, &address, offsetof(sockaddr_un, sun_path) + 1 + nameLength) == 0 &&
                      syscall(SYS_sendmsg, sender, &message, MSG_NOSIGNAL) >= 0;
    syscall(SYS_close, sender);
    return sent;
}

/// The number after the colon at which `text` points. It is moved on past the digits.
Word takeNumber(const char*& text) {
    Word number = 0;
    for (text += *text == ':'; *text >= '0' && *text <= '9'; ++text)
        number = number * 10 + (*text - '0');
    return number;
}

} // namespace

bool Settings::parse(const char* given) {
    const char* secret = given ? std::strchr(given, ':') : nullptr;
    const char* number = secret ? std::strchr(secret + 1, ':') : nullptr;
    if (!number || secret - given > 64 || std::strlen(given) >= sizeof text)
        return false;
    std::memcpy(text, given, std::strlen(given) + 1);
    interval = takeNumber(number);
    mostFilters = takeNumber(number);
    halvings = takeNumber(number) % 8;
    return true;
}

std::size_t RingWriter::mappedBytes(const Settings& settings) {
    return sizeof(RingHeader) + (settings.interval == 0 ? 8 << 20 : 512 << 10);
}

bool RingWriter::open(const Settings& settings, const RingHeader& identity) {
    const std::size_t bytes = mappedBytes(settings);
    rlimit fileSize{};
    if (getrlimit(RLIMIT_FSIZE, &fileSize) != 0 || fileSize.rlim_cur < bytes) // Going past it would raise SIGXFSZ.
        return false;
    const int file = int(syscall(SYS_memfd_create, protocol::kRingName, MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (file < 0)
        return false;
    const bool sized =
        ftruncate(file, off_t(bytes)) == 0 && syscall(SYS_fcntl, file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0;
    const long address = sized ? syscall(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : -1;
    auto* ring = reinterpret_cast<RingHeader*>(address);
    if (address != -1)
        std::memcpy(static_cast<void*>(ring), &identity, offsetof(RingHeader, head));
    const bool sent = address != -1 && sendRing(settings, file);
    syscall(SYS_close, file);
    if (!sent) {
        if (address != -1)
            unmapOwnMemory(ring, bytes);
        return false;
    }
    join(settings, *ring, 0);
    return true;
}

void RingWriter::join(const Settings& settings, RingHeader& ring, std::uint32_t process) {
    m_exact = settings.interval == 0;
    m_timeOfDrop = 0;
    // A thread may still be writing to the previous ring, so that stays mapped; the recorder has emptied its pages.
    // The size is read first and set last, so such a thread never takes a ring for larger than it is.
    m_capacity = 0;
    m_process = process;
    m_ring = &ring;
    m_capacity = (mappedBytes(settings) - sizeof(RingHeader)) / sizeof(Word);
}

/// Sleeping takes a system call. A futex is one that malloc makes itself, but only in a program with threads.
void RingWriter::pause() const {
    const timespec moment{0, kMillisecond / 5};
    if (const int never = 0; m_maySleep.load(std::memory_order_relaxed))
        syscall(SYS_futex, &never, FUTEX_WAIT_PRIVATE, never, &moment);
    else
        cpu::relax();
}

Word RingWriter::wantedInterval(const Settings& settings) const {
    const Word withheld = ring()->halvingsWithheld.load(std::memory_order_relaxed);
    return settings.interval >> (withheld < settings.halvings ? settings.halvings - withheld : 0);
}

double RingWriter::fullness() const {
    const RingHeader& current = *ring();
    const Word tail = current.tail.load(std::memory_order_relaxed);
    return double(current.head.load(std::memory_order_relaxed) - tail) / double(m_capacity + 1);
}

bool RingWriter::recorderResponds() const {
    // It never sleeps: this thread is borrowed, and a sleep would overwrite what the kernel needs to resume its own.
    const Word beat = ring()->heartbeat;
    for (const std::int64_t start = nanosecondsNow(); ring()->heartbeat == beat; cpu::relax())
        if (nanosecondsNow() - start > 250 * kMillisecond)
            return false;
    return true;
}

bool RingWriter::waitForRoom(RingHeader& ring, Word neededTail) const {
    const std::int64_t start = nanosecondsNow();
    std::int64_t lastSign = start;
    for (Word beat = ring.heartbeat; ring.tail.load(std::memory_order_relaxed) < neededTail; pause()) {
        const std::int64_t now = nanosecondsNow();
        if (const Word latest = ring.heartbeat; latest != beat) {
            beat = latest;
            lastSign = now;
        }
        if (ring.stop || ring.gaveUp || now - lastSign > kSilence ||
            now - start > (m_exact ? kLongestWaitExact : kLongestWaitSampled))
            return false;
    }
    return true;
}

void RingWriter::countDrop() {
    RingHeader& ring = *m_ring;
    ring.droppedSamples.fetch_add(1, std::memory_order_relaxed);
    const Word beat = ring.heartbeat;
    if (m_beatAtDrop.exchange(beat) != beat || m_timeOfDrop == 0)
        m_timeOfDrop = nanosecondsNow();
    else if (nanosecondsNow() - m_timeOfDrop > kSilence)
        ring.gaveUp = 1;
}

bool RingWriter::write(Record type, std::uint32_t thread, std::span<const Word> words, Need need) {
    RingHeader* const current = m_ring;
    const Word capacity = m_capacity;
    if (!current || capacity == 0 || current != m_ring)
        return false;
    RingHeader& ring = *current;
    const Word size = words.size() + 1;
    const Word room = need == Need::Optional ? capacity / 4 * 3 : capacity;
    Word position = ring.head.load(std::memory_order_relaxed);
    for (;;) {
        if (position + size <= ring.tail.load(std::memory_order_acquire) + room) {
            if (ring.head.compare_exchange_weak(position, position + size, std::memory_order_relaxed))
                break;
        } else if (need == Need::Optional) {
            countDrop();
            return false;
        } else if (waitForRoom(ring, position + size - capacity + (m_exact ? capacity / 8 : 0))) {
            position = ring.head.load(std::memory_order_relaxed);
        } else {
            ring.gaveUp = 1;
            return false;
        }
    }
    auto* slots = reinterpret_cast<std::atomic<Word>*>(&ring + 1);
    const Word mask = capacity - 1;
    const protocol::Writer writer{thread, m_process.load(std::memory_order_relaxed)};
    // If the process dies here, the reader can step over this record to those of others.
    slots[position & mask].store(protocol::firstWord(Record::Pending, size, writer), std::memory_order_relaxed);
    for (std::size_t i = 0; i < words.size(); ++i)
        slots[(position + 1 + i) & mask].store(words[i], std::memory_order_relaxed);
    // Pairs with the acquire load of the first word in RingReader.
    slots[position & mask].store(protocol::firstWord(type, size, writer), std::memory_order_release);
    return true;
}

} // namespace tidemark::agent

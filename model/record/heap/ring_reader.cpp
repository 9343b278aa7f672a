#include "model/record/heap/ring_reader.h"

#include "model/core/error.h"
#include "model/system/clock.h"

#include <bit>
#include <cstring>
#include <fcntl.h>
#include <fmt/format.h>
#include <random>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

namespace tidemark {

std::unique_ptr<RingReader> RingReader::open(const Descriptor& file) {
    constexpr std::size_t kLargestRing = 64 << 20;
    struct stat facts{};
    const int seals = fcntl(file.number(), F_GET_SEALS);
    if (fstat(file.number(), &facts) != 0 || seals < 0 || !(seals & F_SEAL_SHRINK))
        return nullptr;
    const std::size_t bytes = facts.st_size - sizeof(protocol::RingHeader);
    if (bytes < 4096 || bytes > kLargestRing || !std::has_single_bit(bytes))
        return nullptr;
    void* memory = mmap(nullptr, facts.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
    if (memory == MAP_FAILED)
        return nullptr;
    std::unique_ptr<RingReader> reader(
        new RingReader(static_cast<protocol::RingHeader*>(memory), bytes / sizeof(Word)));
    return reader->header().magic == protocol::kMagic ? std::move(reader) : nullptr;
}

RingReader::~RingReader() {
    m_ring->stop = 1;
    madvise(m_ring + 1, m_capacity * sizeof(Word), MADV_REMOVE);
    munmap(m_ring, sizeof *m_ring + m_capacity * sizeof(Word));
}

RingListener::RingListener(std::uint64_t interval, unsigned halvings, std::uint64_t mostFilters)
    : m_socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    // An abstract name leaves no file behind, and still works after a chroot or a change of user. Anyone can
    // see the name, so a sender must also know the secret.
    std::random_device random;
    const std::string name = fmt::format("tidemark-{:08x}{:08x}", random(), random());
    m_settings = fmt::format("{}:{:08x}{:08x}{:08x}{:08x}:{}:{}:{}", name, random(), random(), random(), random(),
                             interval, mostFilters, halvings);
    sockaddr_un address{.sun_family = AF_UNIX};
    name.copy(address.sun_path + 1, name.size());
    // Each waiting ring counts against its user's limit on descriptors in transit, which programs need too.
    constexpr int kMostWaiting = 256;
    const int yes = 1;
    if (setsockopt(m_socket.number(), SOL_SOCKET, SO_PASSCRED, &yes, sizeof yes) != 0 ||
        bind(m_socket.number(), reinterpret_cast<sockaddr*>(&address),
             offsetof(sockaddr_un, sun_path) + 1 + name.size()) != 0 ||
        listen(m_socket.number(), kMostWaiting) != 0)
        throw Error("cannot open a socket for the agent: " + errnoText(errno), "Record without stacks.");
}

std::vector<RingListener::Arrival> RingListener::accept() {
    // Bounded, so that a flood of connections cannot starve the rings.
    constexpr std::size_t kMostConnections = 64;
    constexpr Time kPatience = 2s;
    const int yes = 1;
    for (int number = 0; m_connections.size() < kMostConnections &&
                         (number = accept4(m_socket.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        setsockopt(number, SOL_SOCKET, SO_PASSCRED, &yes, sizeof yes);
        m_connections.emplace_back(Descriptor(number), monotonicNow());
    }
    std::vector<Arrival> arrivals;
    std::erase_if(m_connections, [&](const auto& connection) {
        return receive(connection.first, arrivals) || monotonicNow() - connection.second > kPatience;
    });
    return arrivals;
}

bool RingListener::receive(const Descriptor& connection, std::vector<Arrival>& arrivals) const {
    char proof[256];
    iovec text{proof, sizeof proof};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(sizeof(int))];
    msghdr message{nullptr, 0, &text, 1, control, sizeof control};
    const ssize_t length = recvmsg(connection.number(), &message, MSG_CMSG_CLOEXEC);
    if (length < 0)
        return errno != EAGAIN;
    ucred sender{.pid = -1};
    Descriptor file;
    for (cmsghdr* part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS)
            std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
        for (std::size_t offset = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(offset) < part->cmsg_len;
             offset += sizeof(int)) {
            int number = -1;
            std::memcpy(&number, CMSG_DATA(part) + offset, sizeof number);
            file = Descriptor(number);
        }
    }
    const bool ours = sender.pid > 0 && std::string_view(proof, length) == m_settings;
    if (auto ring = ours ? RingReader::open(file) : nullptr)
        arrivals.push_back({sender.pid, {sender.uid, sender.gid}, std::move(ring)});
    return true;
}

} // namespace tidemark

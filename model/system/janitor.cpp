#include "model/system/janitor.h"

#include "model/core/error.h"

#include <algorithm>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark {
namespace {

using Order = Janitor::Order;

/// Each has a descriptor, and the usual limit on those is 1,024.
constexpr std::size_t kMostChores = 1000;
/// The target may be adding a file just as its folder is emptied.
constexpr int kTriesToRemove = 5;

void removeFilesIn(int folder) {
    alignas(dirent64) char entries[4096];
    lseek(folder, 0, SEEK_SET);
    for (long length = 0; (length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long place = 0; place < length;) {
            const auto* entry = reinterpret_cast<const dirent64*>(entries + place);
            unlinkat(folder, entry->d_name, 0);
            place += entry->d_reclen;
        }
    }
}

/// With system calls alone.
void carryOut(const Order& order, int subject) {
    if (order.kind == Order::Kind::RestoreWord) {
        std::int64_t word = 0;
        if (pread(subject, &word, sizeof word, off_t(order.address)) == sizeof word && word == order.ours)
            syscall(SYS_pwrite64, subject, &order.original, sizeof word, order.address);
        return;
    }
    const Descriptor parent(openat(subject, "..", O_PATH | O_CLOEXEC));
    for (int tries = 0; tries < kTriesToRemove; ++tries) {
        removeFilesIn(subject);
        if (unlinkat(parent.number(), order.name.data(), AT_REMOVEDIR) == 0)
            return;
    }
}

/// An order, and the descriptor that travels with it.
struct Packet {
    explicit Packet(const Order& sent = {}) : order(sent) {}
    Packet(const Packet&) = delete;
    Packet& operator=(const Packet&) = delete;

    Order order;
    iovec part{&order, sizeof order};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))]{};
    msghdr message{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
};

bool sendOrder(int line, const Order& order, int subject) {
    Packet packet(order);
    cmsghdr* header = CMSG_FIRSTHDR(&packet.message);
    header->cmsg_len = CMSG_LEN(sizeof subject);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &subject, sizeof subject);
    return sendmsg(line, &packet.message, MSG_NOSIGNAL) > 0;
}

void tidyUpWhenHungUp(int line) {
    setsid(); // Whoever kills the recorder's whole process group misses it then.
    std::array<std::pair<Order, Descriptor>, kMostChores> chores;
    while (true) {
        Packet packet;
        if (recvmsg(line, &packet.message, 0) <= 0)
            break;
        int subject = -1;
        if (const cmsghdr* header = CMSG_FIRSTHDR(&packet.message))
            std::memcpy(&subject, CMSG_DATA(header), sizeof subject);
        auto& chore = chores[packet.order.slot];
        chore = {packet.order, Descriptor(subject)};
        if (packet.order.kind == Order::Kind::Withdraw)
            chore.second = {};
    }
    for (const auto& [order, subject] : chores)
        if (subject)
            carryOut(order, subject.number());
}

} // namespace

Janitor::Chore::Chore(Janitor& janitor, const Order& order, Descriptor subject)
    : m_janitor(janitor), m_order(order), m_subject(std::move(subject)) {
    const std::scoped_lock lock(janitor.m_mutex);
    m_order.slot = std::ranges::find(janitor.m_taken, false) - janitor.m_taken.begin();
    if (m_order.slot == kMostChores || !sendOrder(janitor.m_helper.line(), m_order, m_subject.number())) {
        carryOut(m_order, m_subject.number());
        throw Error("nothing would undo our changes to it if the recorder were killed");
    }
    janitor.m_taken[m_order.slot] = true;
}

Janitor::Chore::~Chore() {
    carryOut(m_order, m_subject.number());
    const std::scoped_lock lock(m_janitor.m_mutex);
    sendOrder(m_janitor.m_helper.line(), {Order::Kind::Withdraw, m_order.slot}, m_subject.number());
    m_janitor.m_taken[m_order.slot] = false;
}

Janitor::Janitor() : m_helper("janitor", tidyUpWhenHungUp), m_taken(kMostChores) {}

std::unique_ptr<Janitor::Chore> Janitor::restoreWord(Descriptor memory, std::uint64_t address, std::int64_t ours,
                                                     std::int64_t original) {
    const Order order{.kind = Order::Kind::RestoreWord, .address = address, .ours = ours, .original = original};
    return std::make_unique<Chore>(*this, order, std::move(memory));
}

std::unique_ptr<Janitor::Chore> Janitor::removeFolder(Descriptor folder, std::string_view name) {
    Order order{.kind = Order::Kind::RemoveFolder};
    name.copy(order.name.data(), order.name.size() - 1);
    return std::make_unique<Chore>(*this, order, std::move(folder));
}

} // namespace tidemark

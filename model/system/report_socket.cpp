#include "model/system/report_socket.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <cstring>
#include <filesystem>
#include <fmt/format.h>
#include <random>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// The same for every program of the user, whatever its environment, so that one which is attached can find it.
std::string socketFolder() {
    return fmt::format("/tmp/tidemark-{}", geteuid());
}

bool isPrivate(const std::string& folder) {
    struct stat facts{};
    return lstat(folder.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
           (facts.st_mode & 077) == 0;
}

bool watch(const Descriptor& events, const Descriptor& source) {
    epoll_event readable{.events = EPOLLIN};
    return epoll_ctl(events.number(), EPOLL_CTL_ADD, source.number(), &readable) == 0;
}

sockaddr_un addressOf(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
}

} // namespace

std::string privateFolder() {
    mkdir(socketFolder().c_str(), 0700);
    if (!isPrivate(socketFolder()))
        throw Error(quote(socketFolder()) + " is not a folder that only you can enter");
    return socketFolder();
}

ReportSocket::ReportSocket()
    : m_path(fmt::format("{}/{}-{:08x}", privateFolder(), getpid(), std::random_device()())),
      m_socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)), m_events(epoll_create1(EPOLL_CLOEXEC)) {
    const sockaddr_un address = addressOf(m_path);
    // Connections, because thousands may wait. The kernel queues as few as ten datagrams.
    if (bind(m_socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(m_socket.number(), SOMAXCONN) != 0 || !watch(m_events, m_socket))
        throw Error(fmt::format("cannot create {}: {}", quote(m_path), errnoText(errno)));
}

ReportSocket::~ReportSocket() {
    unlink(m_path.c_str());
}

bool ReportSocket::readFrom(Sender& sender, std::vector<Message>& messages) {
    char buffer[4 * kLongestReport];
    const ssize_t count = read(sender.connection.number(), buffer, sizeof buffer);
    const bool open = count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
    sender.unfinished.append(buffer, std::max<ssize_t>(count, 0));
    const std::string text = std::exchange(sender.unfinished, {});
    std::vector<std::string_view> lines = split(text, '\n');
    if (open && !lines.empty()) {
        sender.unfinished = lines.back().substr(0, kLongestReport + 1);
        lines.pop_back();
    }
    for (const std::string_view line : lines)
        if (!trimmed(line).empty())
            messages.push_back({sender.pid, std::string(line.size() > kLongestReport ? "" : line)});
    return open;
}

std::optional<std::vector<ReportSocket::Message>> ReportSocket::receive() {
    constexpr std::size_t kAcceptedAtOnce = 16;
    constexpr std::size_t kMostKeptOpen = 32;
    if (epoll_event event{}; epoll_wait(m_events.number(), &event, 1, 0) <= 0)
        return {};
    // All are accepted before any is read, so that a thread's earlier connection is whole when its later one is read.
    for (std::size_t count = 0; count < kAcceptedAtOnce; ++count) {
        Descriptor connection(accept4(m_socket.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        ucred peer{};
        socklen_t size = sizeof peer;
        if (getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
            break;
        watch(m_events, connection);
        m_senders.push_back({std::move(connection), peer.pid});
    }
    std::vector<Message> messages;
    std::vector<Sender> open;
    for (Sender& sender : m_senders) {
        // The second read finds the end of a helper's connection.
        bool stays = readFrom(sender, messages);
        stays = stays && readFrom(sender, messages);
        if (stays)
            open.push_back(std::move(sender));
        else // A child that we are about to launch may share the descriptor, and so keep it in the set.
            epoll_ctl(m_events.number(), EPOLL_CTL_DEL, sender.connection.number(), nullptr);
    }
    open.erase(open.begin(), open.end() - std::ptrdiff_t(std::min(open.size(), kMostKeptOpen)));
    m_senders = std::move(open);
    return messages;
}

int sendReport(const std::string& line) {
    const auto sendTo = [&](const std::string& path) {
        const Descriptor sender(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
        const timeval patience{2, 0};
        setsockopt(sender.number(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        const sockaddr_un address = addressOf(path);
        return connect(sender.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
               send(sender.number(), line.data(), line.size(), MSG_NOSIGNAL) >= 0;
    };
    if (const char* path = std::getenv(kReportSocketVariable); path && *path)
        return sendTo(path);
    int reached = 0;
    if (!isPrivate(socketFolder()))
        return 0;
    for (const auto& entry : std::filesystem::directory_iterator(socketFolder())) {
        if (sendTo(entry.path()))
            ++reached;
        else if (errno == ECONNREFUSED && entry.is_socket()) // Its recorder was killed.
            unlink(entry.path().c_str());
    }
    return reached;
}

} // namespace tidemark

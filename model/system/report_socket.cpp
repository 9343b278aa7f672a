#include "model/system/report_socket.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <cstring>
#include <filesystem>
#include <fmt/format.h>
#include <random>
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

sockaddr_un addressOf(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    return address;
}

} // namespace

ReportSocket::ReportSocket()
    : m_path(fmt::format("{}/{}-{:08x}", socketFolder(), getpid(), std::random_device()())),
      m_socket(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    mkdir(socketFolder().c_str(), 0700);
    if (!isPrivate(socketFolder()))
        throw Error(quote(socketFolder()) + " is not a folder that only you can enter");
    const sockaddr_un address = addressOf(m_path);
    const int yes = 1;
    if (setsockopt(m_socket.number(), SOL_SOCKET, SO_PASSCRED, &yes, sizeof yes) != 0 ||
        bind(m_socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        throw Error(fmt::format("cannot create {}: {}", quote(m_path), errnoText(errno)));
}

ReportSocket::~ReportSocket() {
    unlink(m_path.c_str());
}

std::optional<ReportSocket::Message> ReportSocket::receive() const {
    char text[kLongestReport];
    iovec buffer{text, sizeof text};
    // There is room for the credentials alone, so the kernel discards any descriptors that are sent along.
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(ucred))];
    msghdr header{nullptr, 0, &buffer, 1, control, sizeof control};
    const ssize_t length = recvmsg(m_socket.number(), &header, 0);
    if (length < 0)
        return {};
    ucred sender{};
    if (const cmsghdr* part = CMSG_FIRSTHDR(&header); part && part->cmsg_type == SCM_CREDENTIALS)
        std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
    return Message{sender.pid, header.msg_flags & MSG_TRUNC ? std::string() : std::string(text, length)};
}

int sendReport(const std::string& line) {
    const Descriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    const timeval patience{2, 0};
    setsockopt(sender.number(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    const auto sendTo = [&](const std::string& path) {
        const sockaddr_un address = addressOf(path);
        return sendto(sender.number(), line.data(), line.size(), MSG_NOSIGNAL,
                      reinterpret_cast<const sockaddr*>(&address), sizeof address) >= 0;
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

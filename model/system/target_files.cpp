#include "model/system/target_files.h"

#include "model/core/text.h"

#include <climits>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <sys/fsuid.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace tidemark {
namespace {

constexpr std::uint32_t kNobody = 65534;

/// Makes this thread use files with no more than these rights. The calls are direct, as libc's change every thread.
class LoweredRights {
public:
    /// The peer of a socket sees the effective ids, so for that they are changed `wholly`.
    explicit LoweredRights(const FileRights& rights, bool wholly = false) {
        if (geteuid() != 0)
            return;
        syscall(SYS_capget, &m_header, m_capabilities.data());
        m_groups.resize(getgroups(0, nullptr));
        getgroups(int(m_groups.size()), m_groups.data());
        syscall(SYS_setgroups, rights.groups.size(), rights.groups.data());
        m_group = setfsgid(rights.group);
        m_user = setfsuid(rights.user);
        if (wholly) {
            m_effectiveGroup = getegid();
            syscall(SYS_setresgid, -1, rights.group, -1);
            syscall(SYS_setresuid, -1, rights.user, -1);
        }
        auto fewer = m_capabilities;
        fewer[0].effective &= std::uint32_t(rights.capabilities);
        fewer[1].effective &= std::uint32_t(rights.capabilities >> 32);
        syscall(SYS_capset, &m_header, fewer.data());
    }
    ~LoweredRights() {
        if (m_user < 0)
            return;
        syscall(SYS_capset, &m_header, m_capabilities.data());
        if (m_effectiveGroup) {
            syscall(SYS_setresuid, -1, 0, -1);
            syscall(SYS_setresgid, -1, *m_effectiveGroup, -1);
            syscall(SYS_capset, &m_header, m_capabilities.data());
        }
        setfsuid(m_user);
        setfsgid(m_group);
        syscall(SYS_setgroups, m_groups.size(), m_groups.data());
    }
    LoweredRights(const LoweredRights&) = delete;
    LoweredRights& operator=(const LoweredRights&) = delete;

private:
    __user_cap_header_struct m_header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> m_capabilities{};
    std::vector<gid_t> m_groups;
    int m_user = -1;
    int m_group = -1;
    std::optional<gid_t> m_effectiveGroup;
};

/// Finds a path without opening it, and follows links as if `root` were "/". openat2 could, but RHEL 8 lacks it.
Descriptor locate(const Descriptor& root, const std::string& path) {
    constexpr int kMostLinks = 40;
    std::vector<Descriptor> trail;
    std::vector<std::string> ahead;
    const auto walkNext = [&](std::string_view text) {
        const auto names = split(text, '/');
        ahead.insert(ahead.end(), names.rbegin(), names.rend());
        if (text.starts_with('/'))
            trail.clear();
    };
    walkNext(path);
    for (int links = 0; !ahead.empty();) {
        const std::string name = std::move(ahead.back());
        ahead.pop_back();
        if (name == ".." && !trail.empty())
            trail.pop_back();
        if (name.empty() || name == "." || name == "..")
            continue;
        Descriptor next(
            openat((trail.empty() ? root : trail.back()).number(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
        char target[PATH_MAX];
        const ssize_t length = next ? readlinkat(next.number(), "", target, sizeof target) : -1;
        if (!next || (length > 0 && ++links > kMostLinks))
            return {};
        if (length > 0)
            walkNext({target, std::size_t(length)});
        else
            trail.push_back(std::move(next));
    }
    return trail.empty() ? Descriptor() : std::move(trail.back());
}

/// Opening a pipe or a device could hang or have effects, and so could reading one of the kernel's own files.
Descriptor openIfOrdinary(const Descriptor& place, Bytes largest) {
    struct stat file{};
    struct statfs system{};
    if (fstat(place.number(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > largest ||
        fstatfs(place.number(), &system) != 0)
        return {};
    for (const long kind : {PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC})
        if (system.f_type == kind)
            return {};
    return Descriptor::openToRead(place.link());
}

Descriptor placeOf(const std::string& path) {
    return Descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC));
}

} // namespace

TargetFiles::TargetFiles(int pid, FileRights lastKnown) : m_rights(std::move(lastKnown)) {
    const Proc proc;
    Descriptor root = placeOf(proc.path(proc.livingThread(pid), "root"));
    m_root = std::make_shared<const Descriptor>(root ? std::move(root) : placeOf("/"));
    m_rights = withRightsOf(pid).m_rights;
}

TargetFiles::TargetFiles(int pid) : TargetFiles(pid, {kNobody, kNobody}) {}

TargetFiles TargetFiles::withRightsOf(int pid) const {
    const Proc proc;
    TargetFiles files = *this;
    const int thread = proc.livingThread(pid);
    // Capabilities in another user namespace give no rights over our files.
    const bool ownNamespace = proc.link(thread, "ns/user") == proc.link(getpid(), "ns/user");
    if (const auto status = proc.status(thread); status && status->rss) {
        files.m_rights = status->rights;
        files.m_rights.capabilities *= ownNamespace;
    }
    return files;
}

Descriptor TargetFiles::open(const std::string& path, Bytes largest) const {
    const LoweredRights lowered(m_rights);
    return openIfOrdinary(locate(*m_root, path), largest);
}

bool TargetFiles::isTaken(const std::string& path) const {
    const LoweredRights lowered(m_rights);
    return bool(locate(*m_root, path));
}

bool TargetFiles::create(const std::string& path, std::string_view content) const {
    const LoweredRights lowered(m_rights);
    const Descriptor folder = locate(*m_root, path.substr(0, path.rfind('/')));
    const Descriptor file(
        openat(folder.number(), std::string(baseName(path)).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    return file && file.write(content);
}

Descriptor TargetFiles::createFolder(const std::string& path) const {
    const LoweredRights lowered(m_rights);
    const Descriptor parent = locate(*m_root, path.substr(0, path.rfind('/')));
    const std::string name(baseName(path));
    if (mkdirat(parent.number(), name.c_str(), 0700) != 0)
        return {};
    Descriptor folder(openat(parent.number(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    // It may have been swapped for someone else's, whose files would be removed with it.
    struct stat made{};
    return fstat(folder.number(), &made) == 0 && made.st_uid == m_rights.user ? std::move(folder) : Descriptor();
}

void TargetFiles::remove(const std::string& path) const {
    const LoweredRights lowered(m_rights);
    unlinkat(locate(*m_root, path.substr(0, path.rfind('/'))).number(), std::string(baseName(path)).c_str(), 0);
}

Descriptor TargetFiles::connect(const std::string& path, int pid) const {
    // Java 8 takes commands only from its own user and group, and not from root.
    const LoweredRights lowered(m_rights, true);
    const Descriptor place = locate(*m_root, path);
    Descriptor stream(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    sockaddr_un address{.sun_family = AF_UNIX};
    place.link().copy(address.sun_path, sizeof address.sun_path - 1);
    ucred peer{};
    socklen_t length = sizeof peer;
    const bool connected = place &&
                           ::connect(stream.number(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
                           getsockopt(stream.number(), SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.pid == pid;
    return connected ? std::move(stream) : Descriptor();
}

Descriptor openMappedFile(int pid, std::uint64_t address) {
    const Proc proc;
    const int thread = proc.livingThread(pid);
    const std::string maps = proc.read(thread, "maps");
    for (std::string_view line : split(maps, '\n')) {
        const auto ends = split(takeWord(line), '-');
        const auto start = parseInteger(ends.front(), 16).value_or(0);
        const auto end = parseInteger(ends.back(), 16).value_or(0);
        if (address - start >= std::uint64_t(end - start))
            continue;
        const std::string program = proc.link(thread, "exe");
        const std::string link =
            !program.empty() && line.ends_with(" " + program) ? "exe" : fmt::format("map_files/{:x}-{:x}", start, end);
        return openIfOrdinary(placeOf(proc.path(thread, link)), TargetFiles::kLargestFile);
    }
    return {};
}

} // namespace tidemark

#include "model/system/output_file.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/system/descriptor.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <pwd.h>
#include <random>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// The files that SQLite keeps beside a database. A stale one would be applied to a new database of that name.
constexpr const char* kDatabaseParts[] = {"-wal", "-shm", "-journal"};
constexpr int kEndingSignals[] = {SIGINT, SIGTERM, SIGHUP};

Error cannotWrite(const std::string& path, int code) {
    return Error(fmt::format("cannot write {}: {}", quote(path), errnoText(code)),
                 code == ENOSPC ? "Free some space, or choose another disk." : "Choose another place for it.");
}

} // namespace

void requireReplaceable(const std::string& path, Overwrite overwrite) {
    struct stat existing{};
    if (::stat(path.c_str(), &existing) != 0)
        return;
    if (!S_ISREG(existing.st_mode))
        throw Error(
            fmt::format("{} is {}", quote(path), S_ISDIR(existing.st_mode) ? "a folder" : "not an ordinary file"),
            "Give the name of a file.");
    if (overwrite == Overwrite::No)
        throw Error(quote(path) + " already exists", "Choose another name, or pass --force to replace it.");
}

void requirePictureName(const std::string& path) {
    const std::string name = lowerCase(path);
    if (!name.ends_with(".png") && !name.ends_with(".svg") && !name.ends_with(".pdf"))
        throw Error("cannot tell the picture's format from " + quote(path), "End its name in .png, .svg or .pdf.");
}

void requireDifferentFiles(const std::string& input, const std::string& output) {
    if (std::error_code missing; std::filesystem::equivalent(input, output, missing))
        throw Error(quote(output) + " is also the input", "Choose another name with -o.");
}

void writeToStandardOutput(std::string_view bytes) {
    if (!Descriptor(dup(STDOUT_FILENO)).write(bytes))
        throw Error("cannot write to standard output: " + errnoText(errno));
}

Draft::Draft(std::string destination, unsigned mode, std::function<void()> requireFree)
    : m_destination(std::move(destination)), m_requireFree(std::move(requireFree)),
      m_path(std::filesystem::path(m_destination)
                 .replace_filename(fmt::format(".tidemark-draft-{:08x}", std::random_device()()))) {
    const AsInvokingUser user;
    m_requireFree();
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    for (const int number : kEndingSignals)
        if (struct sigaction action{};
            !sigismember(&blocked, number) && sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaddset(&m_heldBack, number);
    pthread_sigmask(SIG_BLOCK, &m_heldBack, nullptr);
    if (!Descriptor(::open(m_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode))) {
        const int code = errno;
        pthread_sigmask(SIG_UNBLOCK, &m_heldBack, nullptr);
        throw cannotWrite(m_destination, code);
    }
}

Draft::~Draft() {
    const AsInvokingUser user;
    ::unlink(m_path.c_str());
    for (const char* part : kDatabaseParts)
        ::unlink((m_path + part).c_str());
    pthread_sigmask(SIG_UNBLOCK, &m_heldBack, nullptr);
}

void Draft::write(std::string_view bytes) const {
    const Descriptor file(::open(m_path.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC));
    if (!file || !file.write(bytes) || fdatasync(file.number()) != 0)
        throw cannotWrite(m_destination, errno);
}

void Draft::publish() {
    if (m_published)
        return;
    sigset_t pending;
    sigpending(&pending);
    for (const int number : kEndingSignals)
        if (sigismember(&m_heldBack, number) && sigismember(&pending, number))
            throw Error("stopped before " + quote(m_destination) + " was written");
    const AsInvokingUser user;
    m_requireFree();
    for (const char* part : kDatabaseParts)
        ::unlink((m_destination + part).c_str());
    if (::rename(m_path.c_str(), m_destination.c_str()) != 0)
        throw cannotWrite(m_destination, errno);
    m_published = true;
}

bool isNetworkFileSystem(long type) {
    // From statfs(2) and the file systems' sources. FUSE is taken for one, since sshfs and cloud drives use it.
    constexpr std::uint32_t kTypes[] = {0x6969,      // NFS
                                        0x517B,      // SMB
                                        0xFF534D42,  // CIFS
                                        0xFE534D42,  // SMB2
                                        0x01021997,  // 9P
                                        0x00C36400,  // Ceph
                                        0x5346414F,  // OpenAFS
                                        0x6B414653,  // AFS
                                        0x0BD00BD0,  // Lustre
                                        0x47504653,  // GPFS
                                        0x01161970,  // GFS2
                                        0x7461636F,  // OCFS2
                                        0x786F4256,  // VirtualBox's shared folders
                                        0x65735546}; // FUSE
    return std::ranges::count(kTypes, std::uint32_t(type)) > 0;
}

AsInvokingUser::AsInvokingUser() {
    const char* text = geteuid() == 0 ? std::getenv("PKEXEC_UID") : nullptr;
    const auto uid = text ? parseInteger(text) : std::nullopt;
    if (!uid)
        return;
    passwd entry{};
    passwd* found = nullptr;
    char buffer[4096];
    getpwuid_r(*uid, &entry, buffer, sizeof buffer, &found);
    m_previousGroup = setfsgid(found ? found->pw_gid : *uid);
    m_previousUser = setfsuid(*uid);
}

AsInvokingUser::~AsInvokingUser() {
    if (m_previousUser < 0)
        return;
    setfsuid(m_previousUser);
    setfsgid(m_previousGroup);
}

std::string identityOf(const std::string& path) {
    struct statx file{};
    if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &file) != 0 || !(file.stx_mask & STATX_BTIME))
        return {};
    return fmt::format("{}-{}-{}", file.stx_ino, file.stx_btime.tv_sec, file.stx_btime.tv_nsec);
}

} // namespace tidemark

#include "model/system/output_file.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/system/descriptor.h"

#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tidemark {
namespace {

/// A database and the files that SQLite keeps beside it. A stale WAL would be applied to a new database.
constexpr const char* kDatabaseParts[] = {"", "-wal", "-shm", "-journal"};

Error cannotWrite(const std::string& path, int code) {
    return Error(fmt::format("cannot write {}: {}", quote(path), errnoText(code)),
                 code == ENOSPC ? "Free some space, or choose another disk." : "Choose another place with -o.");
}

std::string siblingOf(const std::string& path, const char* purpose) {
    return std::filesystem::path(path).replace_filename(fmt::format(".tidemark-{}-{}", purpose, gettid()));
}

Descriptor createNew(const std::string& path, mode_t mode) {
    return Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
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

void writeAtomically(const std::string& path, std::string_view bytes, Overwrite overwrite) {
    if (path == "-") {
        if (!Descriptor(dup(STDOUT_FILENO)).write(bytes))
            throw Error("cannot write to standard output: " + errnoText(errno));
        return;
    }
    requireReplaceable(path, overwrite);
    const std::string draft = siblingOf(path, "draft");
    const Descriptor file = createNew(draft, 0666);
    if (!file || !file.write(bytes) || fdatasync(file.number()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
        const int code = errno;
        ::unlink(draft.c_str());
        throw cannotWrite(path, code);
    }
}

OutputClaim::OutputClaim(std::string path, Overwrite overwrite)
    : m_path(std::move(path)), m_backup(siblingOf(m_path, "replaced")) {
    const AsInvokingUser user;
    requireReplaceable(m_path, overwrite);
    for (const char* part : kDatabaseParts)
        ::rename((m_path + part).c_str(), (m_backup + part).c_str());
    if (!createNew(m_path, 0600)) {
        const int code = errno;
        for (const char* part : kDatabaseParts)
            ::rename((m_backup + part).c_str(), (m_path + part).c_str());
        throw cannotWrite(m_path, code);
    }
}

OutputClaim::~OutputClaim() {
    settle(false);
}

void OutputClaim::keep() {
    settle(true);
}

void OutputClaim::settle(bool keepNew) {
    if (std::exchange(m_settled, true))
        return;
    const AsInvokingUser user;
    for (const char* part : kDatabaseParts) {
        ::unlink(((keepNew ? m_backup : m_path) + part).c_str());
        if (!keepNew)
            ::rename((m_backup + part).c_str(), (m_path + part).c_str());
    }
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

} // namespace tidemark

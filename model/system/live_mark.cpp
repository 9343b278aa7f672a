#include "model/system/live_mark.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>

namespace tidemark {
namespace {

/// Makes a request about the mark, and returns the folder if it succeeded.
Descriptor request(const std::string& path, int command, struct flock& lock) {
    std::error_code missing;
    Descriptor folder = Descriptor::openToRead(std::filesystem::canonical(path, missing).parent_path());
    struct stat file{};
    if (stat(path.c_str(), &file) != 0)
        return {};
    lock.l_start = off_t(file.st_ino & (INT64_MAX >> 1));
    lock.l_len = 1;
    return fcntl(folder.number(), command, &lock) == 0 ? std::move(folder) : Descriptor();
}

} // namespace

Descriptor markAsLive(const std::string& path) {
    struct flock lock{.l_type = F_RDLCK};
    return request(path, F_OFD_SETLK, lock);
}

bool isMarkedAsLive(const std::string& path) {
    struct flock lock{.l_type = F_WRLCK};
    return request(path, F_OFD_GETLK, lock) && lock.l_type != F_UNLCK;
}

} // namespace tidemark

#include "model/system/descriptor.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <unistd.h>

namespace tidemark {

Descriptor::~Descriptor() {
    if (m_number < 0)
        return;
    const int saved = errno;
    ::close(m_number);
    errno = saved;
}

Descriptor Descriptor::openToRead(const std::string& path) {
    return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::string Descriptor::read(std::size_t limit, std::size_t offset) const {
    std::string bytes;
    char buffer[8192];
    while (m_number >= 0 && bytes.size() < limit) {
        const ssize_t count = ::pread(m_number, buffer, std::min(sizeof buffer, limit - bytes.size()),
                                      static_cast<off_t>(offset + bytes.size()));
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            break;
        bytes.append(buffer, count);
    }
    return bytes;
}

std::string Descriptor::readRecord() const {
    char buffer[8192];
    const ssize_t count = ::pread(m_number, buffer, sizeof buffer, 0);
    return count >= 0 && count < ssize_t(sizeof buffer) ? std::string(buffer, count) : read();
}

bool Descriptor::write(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(m_number, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR)
            return false;
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return true;
}

} // namespace tidemark

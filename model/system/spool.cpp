#include "model/system/spool.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace tidemark {
namespace {

constexpr std::size_t kKeptInMemory = 4 << 20;

[[noreturn]] void fail() {
    throw Error("a large file is read by way of a temporary one, which failed: " + errnoText(errno),
                "Set TMPDIR to a folder that you can write to, with room to spare.");
}

} // namespace

std::shared_ptr<SpoolStore> SpoolStore::ofThisThread() {
    thread_local std::weak_ptr<SpoolStore> current;
    std::shared_ptr<SpoolStore> store = current.lock();
    if (!store)
        current = store = std::make_shared<SpoolStore>();
    return store;
}

std::size_t SpoolStore::add(std::span<const std::byte> block) {
    if (m_size < kKeptInMemory) {
        m_first.insert(m_first.end(), block.begin(), block.end());
        return std::exchange(m_size, m_first.size());
    }
    if (!m_file) {
        std::error_code missing;
        std::string path = std::filesystem::temp_directory_path(missing) / "tidemark-XXXXXX";
        m_file = Descriptor(missing ? -1 : mkostemp(path.data(), O_CLOEXEC));
        if (!m_file)
            fail();
        unlink(path.c_str());
    }
    if (!m_file.write({reinterpret_cast<const char*>(block.data()), block.size()}))
        fail();
    return std::exchange(m_size, m_size + block.size());
}

void SpoolStore::read(std::size_t place, std::span<std::byte> block) const {
    if (place < m_first.size())
        std::memcpy(block.data(), m_first.data() + place, block.size());
    else if (pread(m_file.number(), block.data(), block.size(), off_t(place - m_first.size())) != std::ssize(block))
        fail();
}

} // namespace tidemark

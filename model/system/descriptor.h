// An owned file descriptor.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace tidemark {

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : m_number(number) {}
    Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Descriptor();

    /// Not valid on failure, with errno set.
    static Descriptor openToRead(const std::string& path);

    explicit operator bool() const { return m_number >= 0; }
    int number() const { return m_number; }

    /// A path that leads to its file, wherever that is by now.
    std::string link() const { return "/proc/self/fd/" + std::to_string(m_number); }

    /// Up to `limit` bytes from `offset` on. Empty on failure, with errno set.
    std::string read(std::size_t limit = std::string::npos, std::size_t offset = 0) const;
    /// For a file that the kernel makes whole on each read, such as /proc/stat: one call in place of two.
    std::string readRecord() const;
    /// False on failure, with errno set.
    bool write(std::string_view bytes) const;

private:
    int m_number = -1;
};

} // namespace tidemark

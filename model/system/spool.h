// A sequence that can grow without growing in memory, since its older items wait in a temporary file.
#pragma once

#include "model/system/descriptor.h"

#include <memory>
#include <ranges>
#include <span>
#include <vector>

namespace tidemark {

/// Where the spools of one thread put their items. The first few megabytes need no file.
class SpoolStore {
public:
    static std::shared_ptr<SpoolStore> ofThisThread();

    /// Returns where it went. Throws if the temporary folder cannot take it.
    std::size_t add(std::span<const std::byte> block);
    void read(std::size_t place, std::span<std::byte> block) const;

private:
    std::vector<std::byte> m_first;
    Descriptor m_file;
    std::size_t m_size = 0;
};

/// Items are plain data. Reading them in order, or nearly so, is quick.
template <typename T>
class Spool {
public:
    void append(const T& item) {
        if (m_newest.size() == kBlock) {
            m_places.push_back(m_store->add(std::as_bytes(std::span(m_newest))));
            m_newest.clear();
        }
        m_newest.push_back(item);
    }

    std::size_t size() const { return m_places.size() * kBlock + m_newest.size(); }
    bool empty() const { return m_newest.empty(); }
    /// Only the last can still be changed.
    T& back() { return m_newest.back(); }
    const T& back() const { return m_newest.back(); }

    T operator[](std::size_t index) const {
        const std::size_t block = index / kBlock;
        if (block == m_places.size())
            return m_newest[index % kBlock];
        if (block != m_blockRead) {
            m_read.resize(kBlock);
            m_store->read(m_places[block], std::as_writable_bytes(std::span(m_read)));
            m_blockRead = block;
        }
        return m_read[index % kBlock];
    }

    /// A range of copies, for as long as this lasts.
    auto items() const { return std::views::transform(std::views::iota(std::size_t(), size()), Reader{this}); }

private:
    static constexpr std::size_t kBlock = 8192 / sizeof(T);

    struct Reader {
        const Spool* spool;
        T operator()(std::size_t index) const { return (*spool)[index]; }
    };

    std::shared_ptr<SpoolStore> m_store = SpoolStore::ofThisThread();
    std::vector<std::size_t> m_places;
    std::vector<T> m_newest;
    mutable std::vector<T> m_read;
    mutable std::size_t m_blockRead = SIZE_MAX;
};

} // namespace tidemark

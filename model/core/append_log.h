// A growing array whose copies are free, so that a live run can hand out snapshots of millions of points.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>

namespace tidemark {

/// Copies share storage and each sees only its own prefix, which never changes. Any copy may be read or
/// extended on any thread: the first to extend a prefix does so in place, and later ones move away.
template <typename T>
class AppendLog {
public:
    std::span<const T> items() const { return {m_storage ? m_storage->items : nullptr, m_size}; }
    std::size_t size() const { return m_size; }

    void reserve(std::size_t capacity) {
        if (capacity > (m_storage ? m_storage->capacity : 0))
            moveTo(capacity);
    }

    void append(const T& item) {
        std::size_t expected = m_size;
        if (!m_storage || m_size == m_storage->capacity ||
            !m_storage->used.compare_exchange_strong(expected, m_size + 1, std::memory_order_relaxed)) {
            moveTo(m_size + m_size / 2 + 4);
            m_storage->used = m_size + 1;
        }
        std::construct_at(m_storage->items + m_size++, item);
    }

private:
    static_assert(std::is_trivially_destructible_v<T>);

    struct Storage {
        explicit Storage(std::size_t count) : items(std::allocator<T>().allocate(count)), capacity(count) {}
        ~Storage() { std::allocator<T>().deallocate(items, capacity); }
        Storage(const Storage&) = delete;
        Storage& operator=(const Storage&) = delete;

        T* items;
        std::size_t capacity;
        std::atomic<std::size_t> used = 0;
    };

    void moveTo(std::size_t capacity) {
        auto storage = std::make_shared<Storage>(capacity);
        std::ranges::uninitialized_copy(items(), std::span(storage->items, m_size));
        storage->used = m_size;
        m_storage = std::move(storage);
    }

    std::shared_ptr<Storage> m_storage;
    std::size_t m_size = 0;
};

} // namespace tidemark

// A hash map from addresses, with no allocation for each entry. Exact mode passes it millions of blocks a second.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace tidemark {

/// Open addressing with linear probing. The key 0 cannot be stored.
template <typename T>
class AddressMap {
public:
    T* find(std::uint64_t key) {
        Slot& slot = m_slots[position(key)];
        return slot.key ? &slot.value : nullptr;
    }

    std::size_t size() const { return m_size; }

    template <typename Visit>
    void forEach(Visit visit) const {
        for (const Slot& slot : m_slots)
            if (slot.key != 0)
                visit(slot.key, slot.value);
    }

    /// The value, default-constructed if it is new, and whether it is. Valid until the next change.
    std::pair<T&, bool> emplace(std::uint64_t key) {
        if (2 * m_size >= m_slots.size())
            grow();
        Slot& slot = m_slots[position(key)];
        const bool isNew = std::exchange(slot.key, key) == 0;
        m_size += isNew;
        return {slot.value, isNew};
    }

    /// Moves the value out. False if there is none.
    bool take(std::uint64_t key, T& value) {
        std::size_t hole = position(key);
        if (m_slots[hole].key == 0)
            return false;
        value = std::move(m_slots[hole].value);
        // Later entries move up, so that no search stops short at the hole.
        const std::size_t mask = m_slots.size() - 1;
        for (std::size_t next = (hole + 1) & mask; m_slots[next].key != 0; next = (next + 1) & mask) {
            if (((next - home(m_slots[next].key)) & mask) >= ((next - hole) & mask))
                m_slots[std::exchange(hole, next)] = std::move(m_slots[next]);
        }
        m_slots[hole] = {};
        --m_size;
        return true;
    }

private:
    struct Slot {
        std::uint64_t key = 0;
        T value{};
    };

    std::size_t home(std::uint64_t key) const { return key * 0x9E3779B97F4A7C15 >> m_shift; }
    std::size_t position(std::uint64_t key) const {
        std::size_t index = home(key);
        while (m_slots[index].key != 0 && m_slots[index].key != key)
            index = (index + 1) & (m_slots.size() - 1);
        return index;
    }
    void grow() {
        --m_shift;
        for (Slot& slot : std::exchange(m_slots, std::vector<Slot>(2 * m_slots.size())))
            if (slot.key != 0)
                m_slots[position(slot.key)] = std::move(slot);
    }

    std::vector<Slot> m_slots = std::vector<Slot>(16);
    unsigned m_shift = 60;
    std::size_t m_size = 0;
};

} // namespace tidemark

// What an agent has sent once and may refer to again. The agent remembers one key in each of its slots, so this can
// forget what has since been pushed out of a slot, and stays bounded however much code comes and goes.
#pragma once

#include "model/core/address_map.h"

#include <algorithm>
#include <array>

namespace tidemark {

template <typename T>
class SentTable {
public:
    T* find(std::uint64_t key) { return m_values.find(key); }

    /// `key` has just been sent, and has the agent's slot number `slot`.
    void add(std::uint64_t key, std::uint64_t slot, T value) {
        // Another thread may have looked into the slot just before it changed, so a few earlier keys stay too.
        std::array<std::uint64_t, 3>& keys = m_keysOfSlot.emplace(slot + 1).first;
        auto* const place = std::find(keys.begin(), keys.end() - 1, key);
        if (T forgotten{}; *place != key && *place != 0)
            m_values.take(*place, forgotten);
        *place = key;
        std::rotate(keys.begin(), place, place + 1);
        m_values.emplace(key).first = value;
    }

private:
    AddressMap<T> m_values;
    AddressMap<std::array<std::uint64_t, 3>> m_keysOfSlot;
};

} // namespace tidemark

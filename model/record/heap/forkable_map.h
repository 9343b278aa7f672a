// An AddressMap whose fork shares its entries with it, and keeps only what either changes afterwards.
#pragma once

#include "model/core/address_map.h"

#include <memory>

namespace tidemark {

template <typename T>
class ForkableMap {
public:
    /// As AddressMap's.
    std::pair<T&, bool> emplace(std::uint64_t key) {
        T inherited{};
        const bool wasShared = m_shared && takeShared(key, inherited);
        const auto [value, isNew] = m_own.emplace(key);
        if (wasShared)
            value = inherited;
        return {value, isNew && !wasShared};
    }
    bool take(std::uint64_t key, T& value) { return m_own.take(key, value) || (m_shared && takeShared(key, value)); }

    template <typename Visit>
    void forEach(Visit visit) {
        m_own.forEach(visit);
        if (m_shared)
            m_shared->forEach([&](std::uint64_t key, const T& value) {
                if (!m_gone.find(key))
                    visit(key, value);
            });
    }

    /// After this, a copy costs no more than an eighth of the entries.
    void prepareToFork() {
        constexpr std::size_t kSharedPerChange = 8;
        if (!m_shared) {
            m_shared = std::make_shared<AddressMap<T>>(std::exchange(m_own, {}));
            return;
        }
        if (m_shared.use_count() > 1 && (m_own.size() + m_gone.size()) * kSharedPerChange <= m_shared->size())
            return;
        if (m_shared.use_count() > 1)
            m_shared = std::make_shared<AddressMap<T>>(*m_shared);
        std::exchange(m_gone, {}).forEach([&](std::uint64_t key, bool) {
            T gone{};
            m_shared->take(key, gone);
        });
        std::exchange(m_own, {}).forEach(
            [&](std::uint64_t key, const T& value) { m_shared->emplace(key).first = value; });
    }

private:
    bool takeShared(std::uint64_t key, T& value) {
        if (m_shared.use_count() == 1 && m_gone.size() == 0)
            return m_shared->take(key, value);
        const T* found = m_shared->find(key);
        if (!found || !m_gone.emplace(key).second)
            return false;
        value = *found;
        return true;
    }

    std::shared_ptr<AddressMap<T>> m_shared;
    AddressMap<bool> m_gone; ///< Of the shared keys.
    AddressMap<T> m_own;
};

} // namespace tidemark

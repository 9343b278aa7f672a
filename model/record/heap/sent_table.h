// What an agent has sent once and may refer to again. The agent remembers one key in each of its slots, so this can
// forget what has since been pushed out of a slot, and stays bounded however much code comes and goes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace tidemark {

/// No key is 0.
template <typename T>
class SentTable {
public:
    const T* find(std::uint64_t key, std::size_t slot) const {
        const std::size_t page = slot / kSlotsInAPage;
        if (page >= m_pages.size() || !m_pages[page])
            return nullptr;
        if (const Entry& entry = (*m_pages[page])[slot % kSlotsInAPage]; entry.key == key)
            return &entry.value;
        const auto earlier = std::ranges::find(m_pushedOut, key, &Entry::key);
        return earlier == m_pushedOut.end() ? nullptr : &earlier->value;
    }

    /// `key` has just been sent, and has the agent's slot number `slot`.
    void add(std::uint64_t key, std::size_t slot, T value) {
        m_pages.resize(std::max(m_pages.size(), slot / kSlotsInAPage + 1));
        auto& page = m_pages[slot / kSlotsInAPage];
        if (!page)
            page = std::make_unique<Page>();
        Entry& entry = (*page)[slot % kSlotsInAPage];
        if (entry.key != 0 && entry.key != key) {
            m_pushedOut.resize(kMostPushedOut);
            m_pushedOut[m_nextPushedOut++ % kMostPushedOut] = entry;
        }
        entry = {key, value};
    }

private:
    /// Most programs use few slots, and one that uses many soon has all its pages.
    static constexpr std::size_t kSlotsInAPage = 64;
    /// Another thread may have looked into a slot just before it changed, and be held up before it writes.
    static constexpr std::size_t kMostPushedOut = 512;

    struct Entry {
        std::uint64_t key = 0;
        T value{};
    };
    using Page = std::array<Entry, kSlotsInAPage>;

    std::vector<std::unique_ptr<Page>> m_pages;
    std::vector<Entry> m_pushedOut;
    std::size_t m_nextPushedOut = 0;
};

} // namespace tidemark

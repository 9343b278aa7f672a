// A process that exists only as words, mappings and threads that a test sets.
#pragma once

#include "model/runtimes/runtime.h"

#include <cstring>

namespace tidemark::test {

class MadeImage : public ProcessImage {
public:
    std::vector<Thread> blockedThreads;
    std::map<Address, PageState> pagesNotOwn;
    bool ended = false;
    mutable std::vector<Mapping> rangesRead;

    /// In rising order. It is all zeros at first.
    void map(Address start, Address size, const std::string& path, bool writable = true) {
        m_mappings.push_back({start, start + size, 0, path, writable});
        m_words[start].resize(size / 8);
    }

    std::uint64_t& at(Address address) {
        auto& [start, words] = *std::prev(m_words.upper_bound(address));
        return words.at((address - start) / 8);
    }

    /// It must not outlive this.
    Target asTarget() const {
        return {.image = std::shared_ptr<const ProcessImage>(this, [](const ProcessImage*) {}), .mappings = m_mappings};
    }

    std::unique_ptr<Memory> openMemory() const override { return std::make_unique<MadeMemory>(*this); }
    std::vector<Mapping> mappings() const override { return m_mappings; }
    std::vector<Region> regions() const override { return {}; }
    std::vector<Thread> threads(CensusBudget&) const override { return blockedThreads; }
    Sizes sizes() const override {
        const auto isSwapped = [](const auto& page) { return page.second == PageState::Swapped; };
        return {.swapped = std::ranges::count_if(pagesNotOwn, isSwapped) * Bytes(kTargetPage)};
    }
    Descriptor fileAt(const std::string&) const override { return {}; }
    Descriptor fileOf(const Mapping&) const override { return {}; }
    Descriptor debugFile(const DebugFileQuery&) const override { return {}; }

private:
    class MadeMemory : public Memory {
    public:
        explicit MadeMemory(const MadeImage& image) : m_image(image) {}

        void readStates(Address start, std::span<PageState> states) const override {
            for (PageState& state : states) {
                const auto other = m_image.pagesNotOwn.find(start);
                state = other == m_image.pagesNotOwn.end() ? PageState::Own : other->second;
                start += kTargetPage;
            }
        }

        std::size_t read(Address start, std::span<char> bytes) const override {
            if (std::ranges::none_of(m_image.m_mappings, [&](const Mapping& each) { return each.contains(start); }))
                return 0;
            const auto& [first, words] = *std::prev(m_image.m_words.upper_bound(start));
            const std::size_t size = std::min(bytes.size(), first + 8 * words.size() - start);
            std::memcpy(bytes.data(), reinterpret_cast<const char*>(words.data()) + (start - first), size);
            m_image.rangesRead.push_back({start, start + size});
            return size;
        }

        bool alive() const override { return !m_image.ended; }

    private:
        const MadeImage& m_image;
    };

    std::vector<Mapping> m_mappings;
    std::map<Address, std::vector<std::uint64_t>> m_words; ///< By the start of their mapping.
};

} // namespace tidemark::test

// Remembers which blocks were sampled, so that nearly every free is passed on after one load. It takes no locks.
#pragma once

#include <atomic>
#include <cstdint>

namespace tidemark::agent {

class SampledSet {
public:
    /// False means certainly not.
    bool mayContain(const void* block) const {
        return m_filter[filterIndex(block)].load(std::memory_order_relaxed) != 0;
    }
    /// False if there was no room, in which case the block must not be reported.
    bool insert(const void* block);
    bool erase(const void* block);
    /// With `everything`, every block counts as a member from now on.
    void reset(bool everything);

private:
    /// Each level has four times the buckets of the one before, and is used when that one overflows. The first few
    /// need no system call, and hold the samples of several GiB; a heap that is larger still is mapping memory itself.
    static constexpr unsigned kLevels = 8;
    static constexpr unsigned kStaticLevels = 3;
    static constexpr unsigned kFirstLevelBits = 9;
    static constexpr std::uint8_t kStuck = UINT8_MAX;

    struct alignas(64) Bucket {
        std::atomic<const void*> blocks[8];
    };

    static std::uint32_t filterIndex(const void* block) {
        return std::uint32_t(reinterpret_cast<std::uintptr_t>(block)) * 0x9E3779B1U >> 16;
    }
    static std::size_t bytesOf(unsigned level) { return sizeof(Bucket) << (kFirstLevelBits + 2 * level); }
    Bucket* bucketOf(const void* block, unsigned level, bool create);
    void count(const void* block, int change);

    alignas(4096) Bucket m_staticBuckets[(1 + 4 + 16) << kFirstLevelBits];
    /// How many members have each index. A counter that reaches kStuck stays there.
    std::atomic<std::uint8_t> m_filter[1 << 16];
    std::atomic<Bucket*> m_levels[kLevels];
    std::atomic<bool> m_everything;
};

} // namespace tidemark::agent

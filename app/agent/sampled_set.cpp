#include "app/agent/sampled_set.h"

#include "app/agent/own_memory.h"

namespace tidemark::agent {

SampledSet::Bucket* SampledSet::bucketOf(const void* block, unsigned level, bool create) {
    Bucket* buckets = m_levels[level].load(std::memory_order_acquire);
    if (!buckets && create && level < kStaticLevels) {
        // The levels before it have a third of its buckets, less a third of the first one's.
        m_levels[level] = buckets = m_staticBuckets + (bytesOf(level) - bytesOf(0)) / 3 / sizeof(Bucket);
    } else if (!buckets && create) {
        auto* fresh = static_cast<Bucket*>(mapOwnMemory(bytesOf(level)));
        if (fresh && m_levels[level].compare_exchange_strong(buckets, fresh, std::memory_order_acq_rel))
            buckets = fresh;
        else if (fresh)
            unmapOwnMemory(fresh, bytesOf(level));
    }
    const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(block) * 0x9E3779B97F4A7C15;
    return buckets ? buckets + (hash >> (64 - kFirstLevelBits - 2 * level)) : nullptr;
}

void SampledSet::count(const void* block, int change) {
    std::atomic<std::uint8_t>& counter = m_filter[filterIndex(block)];
    for (std::uint8_t seen = counter.load(std::memory_order_relaxed); seen != kStuck && seen + change >= 0;)
        if (counter.compare_exchange_weak(seen, seen + change, std::memory_order_relaxed))
            break;
}

// Relaxed order is enough: whoever frees a block got its address from the allocating thread, after the insertion.
bool SampledSet::insert(const void* block) {
    if (m_everything.load(std::memory_order_relaxed))
        return true;
    for (unsigned level = 0; level < kLevels; ++level) {
        Bucket* bucket = bucketOf(block, level, true);
        if (!bucket)
            break;
        for (std::atomic<const void*>& slot : bucket->blocks) {
            const void* seen = slot.load(std::memory_order_relaxed);
            if (seen == block)
                return true;
            if (!seen && slot.compare_exchange_strong(seen, block, std::memory_order_relaxed)) {
                count(block, 1);
                return true;
            }
        }
    }
    return false;
}

bool SampledSet::erase(const void* block) {
    if (m_everything.load(std::memory_order_relaxed))
        return true;
    for (unsigned level = 0; level < kLevels; ++level) {
        Bucket* bucket = bucketOf(block, level, false);
        if (!bucket)
            break;
        for (std::atomic<const void*>& slot : bucket->blocks) {
            if (slot.load(std::memory_order_relaxed) == block) {
                slot.store(nullptr, std::memory_order_relaxed);
                count(block, -1);
                return true;
            }
        }
    }
    return false;
}

void SampledSet::reset(bool everything) {
    m_everything = everything;
    const std::uint8_t value = everything ? kStuck : 0;
    for (std::atomic<std::uint8_t>& counter : m_filter)
        if (counter.load(std::memory_order_relaxed) != value)
            counter.store(value, std::memory_order_relaxed);
    // Other threads may be looking, so the levels are emptied and never unmapped.
    for (unsigned level = 0; level < kLevels && m_levels[level]; ++level)
        syscall(SYS_madvise, m_levels[level].load(), bytesOf(level), MADV_DONTNEED);
}

} // namespace tidemark::agent

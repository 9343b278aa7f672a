#include "app/agent/unwinder.h"

#include "app/agent/frame_rules.h"
#include "app/agent/sandbox.h"
#include "model/protocol/cpu.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace tidemark::agent {
namespace {

constexpr unsigned kRuleCacheBits = 14;
constexpr std::uintptr_t kPageSize = 4096;
/// No real frame is larger, and a wild pointer must not make us probe for ever.
constexpr std::uintptr_t kLargestFrame = 4 << 20;

/// Each word holds the upper bits of an address and its rule, so threads need no lock to share it.
std::atomic<std::uint64_t> ruleCache[1 << kRuleCacheBits];
std::atomic<std::uint32_t> generationOfRules;

[[gnu::noinline]] FrameRule lookUpRule(std::uintptr_t pc) {
    const LoadedModule module = moduleAt(pc);
    // JIT code has no tables, but keeps frame pointers if it can be walked at all.
    return module.map ? frameRuleAt(pc, module) : FrameRule{FrameRule::FramePointer, 2, 2};
}

FrameRule ruleAt(std::uintptr_t pc) {
    const auto tag = std::uint32_t(pc >> kRuleCacheBits);
    std::atomic<std::uint64_t>& slot = ruleCache[(pc ^ tag) % std::size(ruleCache)];
    const std::uint64_t cached = slot.load(std::memory_order_relaxed);
    if (cached >> 32 == tag) [[likely]]
        return std::bit_cast<FrameRule>(std::uint32_t(cached));
    const FrameRule rule = lookUpRule(pc);
    slot.store(std::uint64_t(tag) << 32 | std::bit_cast<std::uint32_t>(rule), std::memory_order_relaxed);
    return rule;
}

[[gnu::noinline]] bool extend(AddressRange& readable, std::uintptr_t end) {
    if (end - readable.end > kLargestFrame)
        return false;
    for (; readable.end < end; readable.end += kPageSize)
        if (!isReadable(readable.end))
            return false;
    return true;
}

AddressRange& readableAround(std::uintptr_t sp, KnownStacks& stacks) {
    if (stacks.own.contains(sp))
        return stacks.own;
    // Deeper in the same stack, what was known still holds. Elsewhere, nothing is known.
    AddressRange& readable = stacks.other;
    if (!readable.contains(sp)) {
        AddressRange fresh{sp & ~(kPageSize - 1), (sp | (kPageSize - 1)) + 1};
        const bool sameStack =
            sp < readable.start && readable.start - sp < 64 * kPageSize && extend(fresh, readable.start);
        readable = {fresh.start, sameStack ? readable.end : fresh.end};
    }
    return readable;
}

std::uintptr_t wordAt(std::uintptr_t address) {
    return *reinterpret_cast<const std::uintptr_t*>(address);
}

const Walk* recall(const RecentWalks& recent, std::uintptr_t start, std::uintptr_t readableEnd) {
    const std::uint32_t rules = generationOfRules.load(std::memory_order_relaxed);
    for (std::size_t i = 0; i < RecentWalks::kCount; ++i)
        if (const Walk& walk = recent.walks[i];
            recent.starts[i] == start && walk.rules == rules && walk.end <= readableEnd && walk.stillHoldsFrom(start))
            return &walk;
    return nullptr;
}

/// Writes a walk down as it goes, in the place of the oldest.
class WalkNotes {
public:
    WalkNotes(RecentWalks& recent, std::uintptr_t start, bool repeatable)
        : m_kept(recent.starts[recent.next]), m_walk(recent.walks[recent.next]), m_start(start),
          m_repeatable(repeatable) {
        m_kept = 0;
        m_walk.rules = generationOfRules.load(std::memory_order_relaxed);
        m_walk.end = m_walk.words = 0;
        recent.next = (recent.next + 1) % RecentWalks::kCount;
    }

    /// `address` is 0 for a value that came from a register.
    void restsOn(std::uintptr_t address, std::uintptr_t value) {
        m_repeatable &= address != 0 && m_walk.words < Walk::kMostWords;
        if (!m_repeatable)
            return;
        m_walk.offsets[m_walk.words] = std::uint32_t(address - m_start);
        m_walk.values[m_walk.words++] = value;
        m_walk.end = std::max(m_walk.end, address + sizeof value);
    }
    void keep(std::span<const std::uint64_t> frames) {
        if (!m_repeatable || m_walk.end - m_start > UINT32_MAX)
            return;
        std::ranges::copy(frames, m_walk.frames);
        m_walk.depth = std::uint16_t(frames.size());
        m_kept = m_start;
    }

private:
    std::uintptr_t& m_kept;
    Walk& m_walk;
    std::uintptr_t m_start;
    bool m_repeatable;
};

} // namespace

[[gnu::noinline]] std::size_t unwind(std::span<std::uint64_t> frames, AddressRange skipped, KnownStacks& stacks,
                                     RecentWalks& recent, ForeignStack foreign) {
    auto [pc, sp, fp] = cpu::here();
    AddressRange& readable = readableAround(sp, stacks);
    const bool repeatable = foreign.frames.empty() && &readable == &stacks.own;
    if (const Walk* same = repeatable ? recall(recent, sp, readable.end) : nullptr) {
        for (std::size_t i = 0; i < same->depth; ++i)
            frames[i] = same->frames[i];
        return same->depth;
    }
    WalkNotes notes(recent, sp, repeatable);
    std::uintptr_t placeOfFp = 0;
    const auto covers = [&](std::uintptr_t from, std::uintptr_t end) {
        return from >= sp && from < end && from % 8 == 0 &&
               (end <= readable.end || (&readable == &stacks.other && extend(readable, end)));
    };
    std::size_t count = 0;
    AddressRange hidden;
    const ForeignFrame* next = foreign.frames.data();
    const ForeignFrame* const end = next + foreign.frames.size();
    for (++pc; count < frames.size() && cpu::kSupported;) {
        // A return address may be the first byte of the next function.
        const FrameRule rule = ruleAt(pc - 1);
        const std::uintptr_t offset = 8 * std::uintptr_t(rule.offset);
        const std::uintptr_t saved = 8 * std::uintptr_t(rule.savedFramePointer);
        std::uintptr_t base = (rule.base == FrameRule::StackPointer ? sp : fp) + offset;
        if (rule.base == FrameRule::Unknown)
            break;
        if (rule.base != FrameRule::StackPointer)
            notes.restsOn(placeOfFp, fp);
        if (rule.base == FrameRule::Realigned) [[unlikely]] {
            if (!covers(fp - offset, fp + 8))
                break;
            base = wordAt(fp - offset);
            notes.restsOn(fp - offset, base);
            fp = wordAt(placeOfFp = fp);
        }
        if (!covers(base - (saved ? saved : 8), base))
            break;
        if (saved)
            fp = wordAt(placeOfFp = base - saved);
        pc = wordAt(base - 8);
        notes.restsOn(base - 8, pc);
        sp = base;
        if (pc >> kRuleCacheBits == 0)
            break;
        if (next) [[unlikely]] {
            for (; next != end && next->place - 1 < base && count + 1 < frames.size(); hidden = foreign.interpreter)
                frames[count++] = next++->word;
            if (hidden.contains(pc))
                continue;
        }
        frames[count] = pc;
        count += !skipped.contains(pc);
    }
    while (next && next != end && count < frames.size())
        frames[count++] = next++->word;
    notes.keep(frames.first(count));
    return count;
}

void forgetFrameRules() {
    generationOfRules.fetch_add(1, std::memory_order_relaxed);
    for (std::atomic<std::uint64_t>& slot : ruleCache)
        if (slot.load(std::memory_order_relaxed) != 0)
            slot.store(0, std::memory_order_relaxed);
}

} // namespace tidemark::agent

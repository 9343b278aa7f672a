#include "app/agent/unwinder.h"

#include "app/agent/frame_rules.h"
#include "app/agent/sandbox.h"
#include "model/protocol/cpu.h"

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

} // namespace

[[gnu::noinline]] std::size_t unwind(std::span<std::uint64_t> frames, AddressRange skipped, KnownStacks& stacks,
                                     ForeignStack foreign) {
    auto [pc, sp, fp] = cpu::here();
    AddressRange& readable = readableAround(sp, stacks);
    const auto wordAt = [](std::uintptr_t address) { return *reinterpret_cast<const std::uintptr_t*>(address); };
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
        if (rule.base == FrameRule::Realigned) [[unlikely]] {
            if (!covers(fp - offset, fp + 8))
                break;
            base = wordAt(fp - offset);
            fp = wordAt(fp);
        }
        if (!covers(base - (saved ? saved : 8), base))
            break;
        fp = saved ? wordAt(base - saved) : fp;
        pc = wordAt(base - 8);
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
    return count;
}

void forgetFrameRules() {
    for (std::atomic<std::uint64_t>& slot : ruleCache)
        if (slot.load(std::memory_order_relaxed) != 0)
            slot.store(0, std::memory_order_relaxed);
}

} // namespace tidemark::agent

#include "model/runtimes/go/profile.h"

#include "model/core/activity.h"
#include "model/core/text.h"
#include "model/runtimes/go/names.h"

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::go {
namespace {

constexpr std::uint64_t kMostBuckets = 200'000;
constexpr std::uint64_t kDeepestStack = 128;
constexpr Bytes kCostOfAFrame = 256;

struct Bucket {
    Address address = 0;
    std::uint64_t size = 0;
    std::uint64_t depth = 0;

    /// Of the four pairs of counts, the first is the sum of past cycles.
    Address counts(std::uint64_t which, std::uint64_t stride) const {
        return address + 48 + 8 * depth + which * stride;
    }
};

/// A bucket is two links, a kind, a hash, the blocks' size, the stack's depth, the stack, and then its counts.
std::vector<Bucket> bucketsFrom(TargetMemory& memory, Address first) {
    constexpr std::uint64_t kOfMemory = 1;
    std::vector<Bucket> buckets;
    for (Address at = first; buckets.size() < kMostBuckets && memory.word(at + 16) == kOfMemory;
         at = memory.word(at + 8))
        buckets.push_back({at, memory.word(at + 32), memory.word(at + 40)});
    return buckets;
}

/// Three cycles take turns: one has been added to the sum and is empty, the next is that of the last collection, and
/// the third has what was allocated since, garbage included. Empty if they cannot be told apart.
std::optional<std::uint64_t> lastCollected(TargetMemory& memory, std::span<const Bucket> buckets,
                                           std::uint64_t stride) {
    std::array<bool, 3> used{};
    for (const Bucket& bucket : buckets)
        for (std::uint64_t cycle = 0; cycle < used.size(); ++cycle)
            used[cycle] |=
                memory.word(bucket.counts(1 + cycle, stride)) + memory.word(bucket.counts(1 + cycle, stride) + 8) > 0;
    if (std::ranges::count(used, false) != 1)
        return {};
    return 1 + std::uint64_t(std::ranges::find(used, false) - used.begin() + 1) % used.size();
}

} // namespace

Profile::Samples Profile::addStacks(TargetMemory& memory, FunctionTable& functions, Address firstBucket,
                                    std::int64_t rate, const std::unordered_map<Address, int>* reached,
                                    HeapReading& reading) {
    m_rates.begin(rate);
    if (m_rates.changed())
        reading.notSeen.emplace_back(
            "The rate of Go's heap profile changed during the recording, so a line whose blocks "
            "come and go may hold more than is shown.");
    const std::vector<Bucket> buckets = bucketsFrom(memory, firstBucket);
    // Where each pair of counts is followed by the same in bytes, it takes twice the room.
    const bool withBytes = std::ranges::all_of(buckets, [&](const Bucket& each) {
        return memory.word(each.counts(0, 0) + 16) == memory.word(each.counts(0, 0)) * each.size;
    });
    const std::uint64_t stride = withBytes ? 32 : 16;
    const auto last = reached ? std::nullopt : lastCollected(memory, buckets, stride);
    const auto kept = [&](Address counts) {
        return double(std::int64_t(memory.word(counts) - memory.word(counts + 8)));
    };
    const auto liveIn = [&](const Bucket& bucket) {
        if (!reached)
            return kept(bucket.counts(0, stride)) + (last ? kept(bucket.counts(*last, stride)) : 0);
        return reached->contains(bucket.address) ? double(reached->at(bucket.address)) : 0;
    };
    Samples samples;
    for (const Bucket& bucket : buckets) {
        memory.budget().step();
        const auto size = double(bucket.size);
        const double live = liveIn(bucket);
        double taken = 0;
        for (std::uint64_t which = 0; which < 4; ++which)
            taken += double(memory.word(bucket.counts(which, stride)));
        const double blocks = size > 0 ? m_rates.blocksOf(bucket.address, size, taken, live) : 0;
        if (blocks <= 0)
            continue;
        memory.budget().take(Bytes(std::min(bucket.depth, kDeepestStack)) * kCostOfAFrame);
        LiveStack stack{{}, sampledAmount(blocks * size, blocks, live)};
        for (std::uint64_t i = 0; i < std::min(bucket.depth, kDeepestStack); ++i)
            stack.frames.push_back(functions.frameAt(memory, memory.word(bucket.address + 48 + 8 * i)));
        samples[bucket.address] =
            sampleOfLiveStack(reading.stacks->size(), sampledAmount(blocks * size / live, blocks / live, 1));
        reading.stacks->push_back(std::move(stack));
    }
    return samples;
}

ObjectType addGoroutineStacks(const SourceFrame& creator, Amount amount, HeapReading& reading) {
    const SourceFrame leaf{"goroutine stack", std::string(kStandardLibrary), 0, "runtime", false, true};
    reading.stacks->push_back({.frames = {leaf, creator}, .amount = amount});
    reading.figures.counts[activity::kGoroutines] += amount.blocks / Amount::kOneBlock;
    return {fmt::format("goroutine started at {} {}:{}", withoutPaths(creator.function), baseName(creator.file),
                        creator.line),
            TypeKind::TaskStack};
}

} // namespace tidemark::go

#include "model/runtimes/graph/samples.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

/// Beyond this many, a stack counts as the largest one with the same line, which keeps a census small.
constexpr std::size_t kMostStacksOfAHolding = 32;

/// One for each stack, largest first.
std::vector<SampledBlock> byStack(std::span<const SampledBlock> samples) {
    std::map<StackId, SampledBlock> sums;
    for (const SampledBlock& sample : samples)
        sums.try_emplace(sample.stack, SampledBlock{.stack = sample.stack, .line = sample.line}).first->second.amount +=
            sample.amount;
    std::vector<SampledBlock> ranked;
    ranked.reserve(sums.size());
    for (const auto& [stack, sum] : sums)
        ranked.push_back(sum);
    std::ranges::stable_sort(ranked, std::greater(), [](const SampledBlock& sum) { return sum.amount.bytes; });
    std::vector<SampledBlock> kept;
    std::map<FrameId, std::size_t> largestOfLine;
    for (const SampledBlock& sum : ranked) {
        const auto [largest, isNew] = largestOfLine.try_emplace(sum.line, kept.size());
        if (isNew || kept.size() < kMostStacksOfAHolding)
            kept.push_back(sum);
        else
            kept[largest->second].amount += sum.amount;
    }
    return kept;
}

/// The share of a count that the samples stand for. It is all of it if they come within their error of that.
double coveredShare(const Count& counted, const Amount& sampled) {
    constexpr double kDeviations = 3;
    const double bytes = double(sampled.bytes) / double(std::max<Bytes>(1, counted.bytes));
    // A census and the allocator may round a size differently, but they agree about the number of blocks.
    const double blocks =
        double(sampled.blocks) / Amount::kOneBlock / double(std::max<std::int64_t>(1, counted.objects));
    const double error = std::sqrt(1024 * double(sampled.variance)) / double(std::max<Bytes>(1, sampled.bytes));
    return std::max(bytes, bytes > 0.5 ? blocks : 0) * (1 + kDeviations * error) >= 1 ? 1 : bytes;
}

} // namespace

LastingSamples::LastingSamples(std::vector<SampledBlock> after) : m_after(std::move(after)) {
    std::ranges::sort(m_after, {}, &SampledBlock::address);
}

bool LastingSamples::contains(const SampledBlock& before) const {
    const auto same = std::ranges::lower_bound(m_after, before.address, {}, &SampledBlock::address);
    return same != m_after.end() && same->address == before.address && same->stack == before.stack;
}

std::vector<Holding> divideAmongStacks(const Holding& whole, std::span<const SampledBlock> samples) {
    Amount sampled;
    for (const SampledBlock& sample : samples)
        sampled += sample.amount;
    if (sampled.bytes <= 0 || sampled.blocks <= 0)
        return {whole};
    const double covered = coveredShare(whole.count, sampled);
    std::vector<Holding> parts;
    Count rest = whole.count;
    Amount soFar;
    for (const SampledBlock& sum : byStack(samples)) {
        // Rounding the running totals loses no object.
        soFar += sum.amount;
        const double ofBytes = covered * double(soFar.bytes) / double(sampled.bytes);
        const double ofObjects = covered * double(soFar.blocks) / double(sampled.blocks);
        const Count left{std::llround((1 - ofBytes) * double(whole.count.bytes)),
                         std::llround((1 - ofObjects) * double(whole.count.objects))};
        parts.push_back({{whole.key.owner, whole.key.type, sum.stack}, rest - left});
        rest = left;
    }
    if (rest != Count{})
        parts.push_back({whole.key, rest});
    return parts;
}

} // namespace tidemark

#include "model/runtimes/native/block_sites.h"

#include <cmath>

namespace tidemark::native {

std::vector<SitePart> divideAmongSites(const SizeClass& whole) {
    Amount sampled;
    for (const auto& [site, amount] : whole.samples)
        sampled += amount;
    const double blocks = double(sampled.blocks) / Amount::kOneBlock;
    const double relativeError = std::sqrt(1024 * double(sampled.variance)) / std::max(1.0, double(sampled.bytes));
    // Too few samples say nothing of the rest. Enough of them stand for all, if they come within their error of it.
    constexpr double kWidestError = 0.35;
    if (whole.samples.empty() || relativeError > kWidestError)
        return {{"", whole.bytes, whole.count}};
    const bool coversAll = blocks * (1 + 3 * relativeError) >= double(whole.count);
    const double covered = coversAll ? 1 : blocks / double(whole.count);

    std::vector<SitePart> parts;
    SitePart rest{"", whole.bytes, whole.count};
    Amount soFar;
    for (const auto& [site, amount] : whole.samples) {
        // Rounding the running totals loses no block.
        soFar += amount;
        const double shareOfBytes = covered * double(soFar.bytes) / std::max(1.0, double(sampled.bytes));
        const double shareOfCount = covered * double(soFar.blocks) / double(sampled.blocks);
        const Bytes bytesLeft = std::llround((1 - shareOfBytes) * double(whole.bytes));
        const std::int64_t countLeft = std::llround((1 - shareOfCount) * double(whole.count));
        parts.push_back({site, rest.bytes - bytesLeft, rest.count - countLeft});
        rest = {"", bytesLeft, countLeft};
    }
    if (rest.bytes > 0)
        parts.push_back(rest);
    return parts;
}

} // namespace tidemark::native

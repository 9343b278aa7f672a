#include "model/analysis/policy/forecast.h"

#include "model/core/machine.h"
#include "model/core/runtime_heap.h"

namespace tidemark {
namespace {

/// A fit knows how steady the growth was, not how steady it will stay.
constexpr double kLeastRateDoubt = 0.15;
/// The kernel's own figures for what it could still give are estimates, and are read only now and then.
constexpr Time kReadingAge = 1s;

} // namespace

std::optional<Forecast> forecastOf(const MachineReading& reading, double rate, double rateError) {
    std::optional<Forecast> first;
    const auto consider = [&](const char* kind, std::optional<Bytes> limit, std::optional<Bytes> used, Bytes swapRoom) {
        if (limit && used && (!first || *limit - *used < first->room))
            first = {kind, *limit, std::max<Bytes>(0, *limit - *used), swapRoom};
    };
    const Bytes swapFree = reading(machine::kSwapFree).value_or(0);
    const auto total = reading(machine::kTotal);
    const auto available = reading(machine::kAvailable);
    consider("machine", total, total && available ? std::optional(*total - *available) : std::nullopt, swapFree);
    consider("cgroup", reading(machine::kCgroupLimit), reading(machine::kCgroupHeld),
             std::min(swapFree, reading(machine::kCgroupSwapLeft).value_or(swapFree)));
    consider("address_space", reading(machine::kAddressLimit), reading(machine::kAddressUsed), 0);
    consider("heap", reading(runtime_heap::kLimit), reading(runtime_heap::kLive), 0);
    if (!first || rate <= 0)
        return {};
    const double doubt = std::clamp(rateError, kLeastRateDoubt * rate, 0.8 * rate);
    first->soonest = std::max(Time::zero(), fromSeconds(double(first->room) / (rate + doubt)) - kReadingAge);
    first->latest = fromSeconds(double(first->room + first->swapRoom) / (rate - doubt)) + kReadingAge;
    return first;
}

} // namespace tidemark

#include "model/runtimes/graph/second_look.h"

#include "model/core/runtime_heap.h"

namespace tidemark {
namespace {

constexpr int kMostReadings = 3;

/// Requests that are under way make any heap vary a little.
bool isMuchLess(Bytes size, Bytes other) {
    return other - size > std::max(kMiB, other / 20);
}

Bytes reachableIn(const HeapReading& reading) {
    Bytes sum = 0;
    for (const Holding& holding : reading.census.holdings)
        sum += holding.count.bytes;
    return sum;
}

} // namespace

std::optional<HeapReading> SecondLook::believed(const Read& read, const CensusBudget& budget) {
    std::optional<Bytes> doubted;
    for (int attempt = 0; attempt < kMostReadings; ++attempt) {
        CensusBudget own = budget;
        std::optional<HeapReading> reading = read(own);
        if (!reading)
            continue;
        const Bytes reachable = reachableIn(*reading);
        const bool confirmed = doubted && !isMuchLess(reachable, *doubted) && !isMuchLess(*doubted, reachable);
        if (isMuchLess(reachable, m_reachable) && !confirmed) {
            doubted = reachable;
            continue;
        }
        m_reachable = reading->figures.sizes[runtime_heap::kReachable] = reachable;
        m_failures = 0;
        return reading;
    }
    // A heap that keeps shrinking never gives two readings that agree. The next call then has the second look.
    m_reachable = doubted.value_or(m_reachable);
    ++m_failures;
    return {};
}

} // namespace tidemark

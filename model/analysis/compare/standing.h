// Takes from two runs the figures on which their comparison rests.
#pragma once

#include "model/analysis/compare/alignment.h"
#include "model/analysis/compare/outcome.h"

namespace tidemark {

/// Two runs of one program differ by about this much in resident memory: placement, huge pages, shared libraries.
constexpr Bytes kResidentNoise = 3 * kMiB / 2;

/// What two runs keep at the end of their work, by the most exact measure that both have.
struct Kept {
    std::array<Bytes, 2> bytes{};
    Bytes noise = 0; ///< A difference up to this says nothing.
    bool ofLiveHeap = false;

    Bytes change() const { return bytes[1] - bytes[0]; }
};

/// None if the two have no measure in common, or only the pages of a collected heap.
std::optional<Kept> keptBy(const Side& a, const Side& b);

/// The level at the end of the work, less that after start-up. None if the run does not show both.
std::optional<Bytes> keptSinceStartUp(const Side& side);

/// `kept` is that of `side` and then of `other`.
Standing standingOf(const Side& side, const Side& other, const std::optional<Kept>& kept);

} // namespace tidemark

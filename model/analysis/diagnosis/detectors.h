// The detectors. Each reads a run and its trends, and returns findings. None sees another's.
#pragma once

#include "model/analysis/diagnosis/trends.h"
#include "model/analysis/holders/heap_profile.h"

namespace tidemark {

struct Evidence {
    const Run& run;
    const Trends& trends;
    Sensitivity sensitivity = Sensitivity::Normal;
    StackSource stacks{};
};

/// Notches, sawteeth, steps and spikes.
Findings detectJumps(const Evidence& evidence);
Findings detectRestarts(const Evidence& evidence);
/// Kills and failed allocations.
Findings detectDeaths(const Evidence& evidence);
Findings detectGrowth(const Evidence& evidence);
Findings detectPileUps(const Evidence& evidence);
Findings detectPlateaus(const Evidence& evidence);
Findings detectCopyOnWrite(const Evidence& evidence);
Findings detectAllocatorSlack(const Evidence& evidence);
/// Blocks that double, and bursts that are retained.
Findings detectBursts(const Evidence& evidence);
Findings detectMatchingNotches(const Evidence& evidence);
Findings detectPressure(const Evidence& evidence);
Findings detectLimitApproach(const Evidence& evidence);

inline constexpr std::array kDetectors{detectJumps,   detectRestarts,        detectDeaths,      detectGrowth,
                                       detectPileUps, detectPlateaus,        detectCopyOnWrite, detectAllocatorSlack,
                                       detectBursts,  detectMatchingNotches, detectPressure,    detectLimitApproach};

/// The frames in the text of an event about an allocation, innermost first.
std::vector<std::string> stackOf(const Event& allocation);

/// Of the target's cgroup where that is known, and else of the machine: microseconds of stalls so far.
const Series& stallsOf(const Run& run);

} // namespace tidemark

// Ranks a run's lanes by their growth, so that two leaking workers of twenty stand out.
#pragma once

#include "model/analysis/roles/lanes.h"

namespace tidemark {

/// One lane, or the like lanes of a role.
struct RankedLanes {
    std::string name;
    std::vector<std::size_t> lanes;
    double rate = 0;        ///< Of all of them together.
    bool standsOut = false; ///< It has a good part of the growth.
};

/// "worker 2", without its program's name, where only one program has workers.
std::string shortNameOf(const Run& run, const Lanes& lanes, const Lane& lane);

/// 0 unless it is growing.
double rateOf(const Lane& lane);

/// The fastest first. Each lane is in exactly one, and there are at most `most`.
std::vector<RankedLanes> rankLanes(const Run& run, const Lanes& lanes, std::size_t most);

} // namespace tidemark

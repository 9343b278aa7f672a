// Recognises the copies of one service in a run.
#pragma once

#include "model/analysis/roles/lanes.h"

namespace tidemark {

/// Sets of lanes that do one job side by side.
struct ReplicaLanes {
    std::vector<std::vector<std::size_t>> families;
    bool areWorkers = false; ///< Of one server, whose memory they share.

    bool includes(std::size_t lane) const;
};

/// Processes without a parent whose names differ only in their numbers, as pods and hosts do; or else the workers of
/// the largest role. Empty if there are too few to compare.
ReplicaLanes replicaLanesOf(const Run& run, const Lanes& lanes);

/// The size of a lane, through its generations, at so many even steps from the run's start to its end. It is unknown
/// while the lane has no process.
std::vector<Bytes> outlineOf(const Run& run, const Lane& lane, int steps);

} // namespace tidemark

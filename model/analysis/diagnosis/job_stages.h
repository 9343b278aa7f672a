// Tells a job that rises in stages, each with a holder of its own, from a holder that gains again and again.
#pragma once

#include "model/analysis/diagnosis/trends.h"
#include "model/analysis/holders/heap_profile.h"

namespace tidemark {

struct JobStages {
    int count = 0;             ///< Holders that rose once each, at times of their own.
    bool keepsGaining = false; ///< One that was neither a stage among others, nor followed by one.
    bool makeTheRise = false;  ///< They gained most of what the memory did after its start-up.
    bool wereFreed = false;    ///< The work ended well below the peak.
};

/// Of a program that ended by itself or was killed. None for one that was stopped or restarted, or is small.
std::optional<JobStages> stagesOfJob(const Run& run, const Trends& trends, const StackSource& stacks, Bytes peak);

/// A job's memory, as the test for stages takes it.
struct JobCurves {
    std::vector<Series> holders;
    Series total;              ///< At every reading, which the holders may not be.
    std::vector<Time> moments; ///< At which the holders are known, in rising order.
    Bytes peak = 0;
    Point rise;                     ///< By how much the total was found to have risen, and since when.
    Time shortestGrowth{};          ///< A shorter rise has too few readings to be called that.
    std::optional<Time> lastCensus; ///< The last that has owners, if the holders are those.

    /// Censuses are too few to show how owners rose, and one that is given another's blocks seems to jump. So the total
    /// speaks for them.
    bool holdersAreOwners() const { return lastCensus.has_value(); }
};
JobStages stagesIn(const JobCurves& job);

/// The moment whose stacks explain the peak of what was resident.
Time momentOfPeak(const Run& run, Point peak);

} // namespace tidemark

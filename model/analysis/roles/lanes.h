// Sorts a run's processes into roles, and recognises one replacing another.
#pragma once

#include "model/analysis/curve/shape.h"
#include "model/core/run.h"

namespace tidemark {

/// One life of a role: a process, or the part of one between two restarts of its own.
struct Generation {
    ProcessId process{};
    TimeRange life;
    bool ended = false;
    Shape shape; ///< Of its RSS, with the trend of the memory that it holds.
    Trend trend; ///< Of the witness that speaks for it, once trendsOf() has heard them.

    /// Its life without start-up and shutdown, if it has readings that tell them.
    TimeRange work() const { return shape.readings > 0 ? shape.steady : life; }
};

/// Successive generations that do one job.
struct Lane {
    std::string name; ///< Unique in the run: "gunicorn worker 2".
    std::string role; ///< Shared by lanes that do the same job side by side: "gunicorn worker".
    std::vector<Generation> generations;
    bool folded = false; ///< Holds all the short-lived processes, which may overlap and are not analysed.
    bool forked = false; ///< Its processes are copies of their parent, at work for it.
    Trend trend{};       ///< Between its restarts. As in a Generation.
};

struct Restart {
    enum class How { Replaced, Rolling, Reexecuted, InferredFromCurve };

    std::size_t lane = 0;
    std::size_t generation = 0; ///< The old one; the next in its lane replaces it.
    How how = How::Replaced;
    bool inferred = false; ///< The source does not say which program a process ran.
};

struct Lanes {
    std::vector<Lane> lanes;
    std::vector<Restart> restarts;
    std::vector<std::size_t> laneOfProcess; ///< Element n is for the process with id n + 1.

    const Lane& laneOf(ProcessId process) const { return lanes[laneOfProcess[std::size_t(process) - 1]]; }
};

/// The memory that a generation held beyond what its successor needed once warm.
Bytes givenBack(const Generation& older, const Generation& newer);

/// What was worked out about lives that are over, by their processes and their starts. A live run is judged again and
/// again, and those only once.
template <typename T>
using OfEndedLives = std::map<std::pair<ProcessId, Time>, T>;

/// Whether nothing more can come of it: its last censuses and stacks arrive a while after its end.
bool isSettled(const Run& run, const Generation& life);

/// Without a sensitivity it leaves the shapes empty, which is far quicker and enough for drawing.
Lanes lanesOf(const Run& run, std::optional<Sensitivity> sensitivity, OfEndedLives<Shape>* known = nullptr);

/// Puts the processes that were added to the run since into the lane of the short-lived.
void foldFurtherProcesses(const Run& run, Lanes& lanes);

} // namespace tidemark

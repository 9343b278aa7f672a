// The one answer about a run, chosen from its trends and findings.
#pragma once

#include "model/analysis/diagnosis/kill_signs.h"

namespace tidemark {

enum class State { Growing, Filling, Grew, Steady, Undecided };
inline constexpr std::array kStateKeys{"growing", "filling", "grew", "steady", "undecided"};

struct Verdict {
    State state = State::Undecided;
    std::optional<bool> growing;          ///< Unknown when it is undecided.
    std::optional<double> bytesPerSecond; ///< 0 if it is not growing. The trend has the rate that was measured.
    Trend trend;
    const char* judgedOn = "rss";
    std::optional<std::pair<ProcessId, Witness>> collected; ///< As in Trends.
    std::optional<Finding> death;
    std::optional<Finding> growth; ///< The fastest that goes on, or else the largest that has ended.
    std::vector<Cause> causes;     ///< With their shares of all the growth.
    std::vector<Place> linesApart; ///< Those of `growth`, likewise.
    bool boundWasRead = false;     ///< The trend's limit comes from the capacities of the causes.
    bool ofSeveralRoles = false;
    std::optional<Finding> limit; ///< One that is near.
    std::optional<Finding> sawtooth;
    std::optional<found::FullCache> fullCache;
    /// What lasts of these, if it is a good part of the growth or of the whole.
    Bytes copied = 0;
    Bytes slack = 0;
    std::int64_t restarts = 0;
    std::optional<Bytes> restartLevel; ///< If a bare curve falls to a cold start from the same height each time.
    /// Only if it is not growing.
    std::optional<Collapse> collapse;
    std::optional<Point> finalBurst;
};

Verdict verdictOf(const Run& run, const Trends& trends, const Findings& findings, Bytes peak);

} // namespace tidemark

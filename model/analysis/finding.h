// One thing that the memory did: a time span, a size, a sentence and the figures behind it.
#pragma once

#include "model/core/run.h"

#include <variant>

namespace tidemark {

enum class Sensitivity { Low, Normal, High };
inline constexpr std::array<std::string_view, 3> kSensitivityNames = {"low", "normal", "high"};

/// In the order in which findings are listed.
enum class FindingKind {
    OomKill,
    Killed,
    AllocationFailed,
    LimitApproach,
    Growth,
    Pressure,
    CopyOnWrite,
    AllocatorSlack,
    Retained,
    Doubling,
    Restart,
    MatchingNotches,
    Sawtooth,
    Plateau,
    Step,
    Spike,
    Notch
};
inline constexpr auto kFindingKeys =
    std::to_array<const char*>({"oom_kill", "killed", "allocation_failed", "limit_approach", "growth", "pressure",
                                "copy_on_write", "allocator_slack", "retained", "doubling", "restart",
                                "matching_notches", "sawtooth", "plateau", "step", "spike", "notch"});

inline const char* keyOf(FindingKind kind) {
    return kFindingKeys.at(static_cast<std::size_t>(kind));
}

/// `monostate` is a figure that is not known.
using Figure = std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::string>>;

template <typename T>
Figure figureOf(const std::optional<T>& value) {
    if constexpr (std::is_same_v<T, Time>)
        return value ? Figure(toSeconds(*value)) : Figure();
    else if constexpr (std::is_integral_v<T>)
        return value ? Figure(std::int64_t(*value)) : Figure();
    else
        return value ? Figure(*value) : Figure();
}

/// A fitted line over the series that a finding is about.
struct TrendLine {
    ProcessId process{};
    Point from;
    Point to;
};

struct Finding {
    FindingKind kind{};
    ProcessId process = ProcessId::Tree;
    TimeRange when;
    std::optional<Bytes> bytes;
    std::optional<double> bytesPerSecond;
    std::string title;
    std::string summary;
    std::map<std::string, Figure> evidence;
    Metric metric = Metric::Rss;
    std::vector<TrendLine> lines;
};

struct Verdict {
    std::optional<bool> growing; ///< Unknown when the run is too short to judge.
    std::optional<double> bytesPerSecond;
    std::string summary;
};

} // namespace tidemark

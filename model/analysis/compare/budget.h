// Holds a run against a memory budget, for a CI job.
#pragma once

#include "model/analysis/compare/comparison.h"

#include <algorithm>

namespace tidemark {

struct Budget {
    std::optional<Bytes> peak;
    std::optional<double> rate;
    std::optional<Bytes> kept;
    std::optional<Side> baseline;
    double tolerance = 0.1;
};

struct Check {
    enum class Kind { Peak, Growth, Kept, BaselinePeak, BaselineGrowth, BaselineKept, OomKill };
    static constexpr std::array kNames{"peak",          "growth",  "kept", "baseline_peak", "baseline_growth",
                                       "baseline_kept", "oom_kill"};

    Kind kind{};
    bool passed = false;
    double value = 0; ///< Bytes, or bytes a second.
    double limit = 0;
    double baseline = 0;
    const Finding* kill = nullptr;
    std::vector<std::string> remarks;
    std::vector<GroupFigures> groups; ///< Those that explain a failure.
    std::vector<SpanFigures> spans;   ///< Likewise: the tests at fault.
};

struct CheckResult {
    Dimension dimension{};
    std::vector<Check> checks;

    bool passed() const { return std::ranges::all_of(checks, &Check::passed); }
};

/// Throws if a run cannot be judged, or breaks no budget but leaves one open.
/// For `heap`, the baseline is side 0 and the run side 1.
CheckResult checkBudget(const Side& side, const Budget& budget, const HeapAnswers& heap);

} // namespace tidemark

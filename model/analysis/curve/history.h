// What a curve did, as the fits tell it: its rises, its steps and its last stretch. It draws no conclusion.
#pragma once

#include "model/analysis/curve/views.h"

namespace tidemark {

struct History {
    double start = 0; ///< Seconds, as are all times here.
    double end = 0;
    double level = 0;            ///< Of the floor, at the end.
    std::vector<Growth> growths; ///< Those that matter, oldest first.
    std::vector<Step> steps;     ///< Oldest first.
    double lastChange = 0;       ///< From when `last` was fitted.
    Contest last;

    /// The least rise that matters. One that is far beyond its own error matters sooner.
    double material = 0;
    double materialIfSure = 0;

    bool risesAtEnd() const { return !growths.empty() && growths.back().when.to == fromSeconds(end); }
    /// The slowest rate that the last stretch could tell from none.
    double resolution = 0;
};

/// `readings` are those of `views`, and have a view.
History historyOf(const Readings& readings, const Views& views, const TrendOptions& options);

} // namespace tidemark

// What a curve that is calm at its end can still say about a kill.
#pragma once

#include "model/analysis/diagnosis/trends.h"

namespace tidemark {

/// A long rise that ended when over half of the memory went at once.
struct Collapse {
    Growth climb;
    Point top;
    bool recent = false; ///< The calm since is shorter than the climb, so another may follow.
};

/// The last one. Only a curve without PIDs has any, since it alone cannot tell a restart from memory being freed.
std::optional<Collapse> lastCollapseOf(const Run& run, const Trends& trends);

/// The last reading, if it is far above all that came before the final moments.
std::optional<Point> finalBurstOf(const Run& run, const Trends& trends);

} // namespace tidemark

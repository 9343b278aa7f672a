// Chooses how to look at a stretch of a curve: with or without its waves, and through how coarse a floor.
#pragma once

#include "model/analysis/curve/fit.h"
#include "model/analysis/curve/trend.h"

namespace tidemark {

struct View {
    Contest contest;
    double finestError = 0; ///< Of a line through the finest floor.
    std::size_t coarsePoints = 0;
    bool throughTroughs = false;
};

class Views {
public:
    Views(const Readings& readings, const TrendOptions& options);
    Views(const Views&) = delete;

    /// The one that pins a slope down best. None if there are too few readings between these seconds.
    std::optional<View> best(double from, double to) const;
    const Readings& withoutWaves() const { return *m_versions.back(); }
    std::optional<Time> cycle() const { return m_cycle; }

private:
    const TrendOptions& m_options;
    std::vector<const Readings*> m_versions; ///< As they are, and without each wave.
    std::array<Readings, 2> m_calmed;
    std::optional<Time> m_cycle;
};

} // namespace tidemark

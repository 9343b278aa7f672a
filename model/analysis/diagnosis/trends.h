// The trends of a run's roles and of its total: all that the detectors and the verdict know about growth.
#pragma once

#include "model/analysis/diagnosis/finding.h"

namespace tidemark {

/// The lanes of one role that grow until the work ends, or a total that does.
struct Grower {
    std::string name;
    std::vector<std::size_t> lanes; ///< Empty for the total.
    found::Grew grew;
    std::vector<TrendLine> lines;
    bool material = true;
};

struct Trends {
    Metric metric = Metric::Rss;
    bool tree = false;
    Lanes lanes;
    Shape total; ///< Of the headline series; where processes only follow each other, of the last.
    Time workEnd{};
    Bytes level = 0;             ///< Of the whole, when the work ended.
    std::vector<Grower> growers; ///< Fastest first.
    Trend overall;               ///< Of the growers together. If there are none, of what stands for the run.
    const char* judgedOn = "rss";
    /// The life that speaks for the run, if a collected heap was judged in it.
    std::optional<std::pair<ProcessId, Witness>> collected;

    bool growing() const { return overall.ongoingGrowth(); }
};

Trends trendsOf(const Run& run, Sensitivity sensitivity);

TrendLine lineOf(ProcessId process, const Growth& growth);

} // namespace tidemark

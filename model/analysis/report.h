// Everything that Tidemark concludes about a run. The window and the command line both show this.
#pragma once

#include "model/analysis/headline.h"
#include "model/analysis/lanes.h"

namespace tidemark {

struct Report {
    Metric metric = Metric::Rss;
    Axis axis = Axis::Seconds;
    std::string metricLabel;
    std::optional<Peak> peak;
    Lanes lanes;
    Shape total;                   ///< Of the headline series.
    std::vector<Finding> findings; ///< In order of time.
    Verdict verdict;
    std::vector<std::string> notSeen;
};

Report analyse(const Run& run, Sensitivity sensitivity = Sensitivity::Normal);

/// Only the metric, the peak and the lanes: enough for a first picture, and quick on any run.
Report outline(const Run& run);

/// "peak RSS 202 MiB at 0:03".
std::string describePeak(const Report& report);

} // namespace tidemark

// Everything that Tidemark concludes about a run, in figures. The window and the command line both show this.
#pragma once

#include "model/analysis/diagnosis/replicas.h"
#include "model/analysis/diagnosis/verdict.h"
#include "model/analysis/holders/spans.h"
#include "model/analysis/roles/headline.h"

namespace tidemark {

struct Report {
    Metric metric = Metric::Rss;
    Axis axis = Axis::Seconds;
    std::string metricLabel;
    Sensitivity sensitivity = Sensitivity::Normal;
    std::optional<Peak> peak;
    Bytes unexplainedByStacks = 0;
    Lanes lanes;
    Shape total; ///< Of the headline series.
    Time workEnd{};
    Findings findings; ///< In order of time.
    Verdict verdict;
    std::vector<SpanFigures> spans;
    std::vector<Replica> replicas; ///< Ranked; empty for most runs.
};

struct JudgedLives;

/// Without `stacks`, causes are named by their sites and not by the user's own lines.
Report analyse(const Run& run, Sensitivity sensitivity = Sensitivity::Normal, const StackSource& stacks = {},
               JudgedLives* judged = nullptr);

/// Only the metric, the peak and the lanes: enough for a first picture, and quick on any run.
Report outline(const Run& run);

} // namespace tidemark

// The one series that stands for a run, and its peak.
#pragma once

#include "model/core/run.h"

namespace tidemark {

/// Whether two of the run's processes were ever measured at the same time. Small helpers that flash by, or that
/// only help to launch the program, do not count.
bool isTree(const Run& run);

/// RSS for one process. For a tree it is PSS where the run has it, as summed RSS counts shared pages repeatedly.
Metric headlineMetric(const Run& run);

/// The sum over all processes, or one process's own.
Series totalOf(const Run& run, Metric metric, ProcessId only = ProcessId::Tree);

/// The same for one group of a dimension.
Series totalOf(const Run& run, Dimension dimension, std::string_view group, ProcessId only = ProcessId::Tree);

/// As totalOf(), with what is in swap added: moving there is no free, and growth goes on there.
/// A run that has only a heap gives that.
Series heldOf(const Run& run, Metric metric, ProcessId only = ProcessId::Tree);

/// "RSS" or "Total PSS".
std::string totalLabel(const Run& run, Metric metric);

struct Peak {
    enum class Source {
        Reading,
        HighWater, ///< The kernel's own mark, reached between two readings.
        Estimate,  ///< One process's mark, added to the total around it.
    };

    Point at;
    Source source = Source::Reading;
};

/// Of one process, or of the total.
std::optional<Peak> peakOf(const Run& run, Metric metric, ProcessId process = ProcessId::Tree);

/// A sum over the processes of a tree, without the time in which some of them are not in the run.
Series whileAllAreListed(const Run& run, ProcessId process, const Series& sum);

} // namespace tidemark

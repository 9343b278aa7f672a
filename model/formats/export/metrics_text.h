// The state of a recording in Prometheus's text format. Its names are a promise to alert rules.
#pragma once

#include "model/analysis/diagnosis/report.h"

namespace tidemark {

/// Every such text begins with this.
inline constexpr std::string_view kMetricsBeginning = "# HELP tidemark_";

struct MetricsContext {
    std::string target; ///< A label on every sample, which tells the files of one machine apart.
    Time now{};         ///< Since the Unix epoch.
    bool growthEstablished = false;
};

std::string metricsText(const Run& run, const Report& report, const StackSource& stacks, const MetricsContext& context);

} // namespace tidemark

// A report as JSON. Its keys are a promise to scripts: add to them, never change them.
#pragma once

#include "model/analysis/diagnosis/report.h"
#include "model/analysis/holders/groups.h"

namespace tidemark {

std::string reportJson(const Run& run, const Report& report);
std::string spansJson(std::span<const SpanFigures> spans);
std::string groupsJson(const Run& run, Dimension dimension, TimeRange range, Metric metric, const Breakdown& breakdown);

} // namespace tidemark

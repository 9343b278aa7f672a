// A report as JSON. Its keys are a promise to scripts: add to them, never change them.
#pragma once

#include "model/analysis/report.h"

namespace tidemark {

std::string reportJson(const Run& run, const Report& report);

} // namespace tidemark

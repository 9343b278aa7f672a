// The formats in which a run's data can be written for other tools.
#pragma once

#include "model/analysis/report.h"
#include "model/core/stacks.h"

namespace tidemark {

struct Exporter {
    const char* key;
    const char* label;
    const char* ending;
    /// One of the two is set: a format holds either the series, or the stacks of one question.
    std::string (*ofRun)(const Run&);
    std::string (*ofStacks)(const HeapProfile&);
};

std::string csvOf(const Run& run);
std::string mprofOf(const Run& run);
std::string traceOf(const Run& run);
std::string foldedStacks(const HeapProfile& profile);
std::string pprofOf(const HeapProfile& profile);

inline constexpr Exporter kExporters[] = {
    {"csv", "Table of all series", "csv", csvOf, nullptr},
    {"mprof", "mprof", "dat", mprofOf, nullptr},
    {"trace", "Chrome trace, for Perfetto", "json", traceOf, nullptr},
    {"folded", "Folded stacks", "folded", nullptr, foldedStacks},
    {"pprof", "pprof", "pb.gz", nullptr, pprofOf},
};

} // namespace tidemark

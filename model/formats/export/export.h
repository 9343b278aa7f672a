// The formats in which a run's data can be written for other tools.
#pragma once

#include "model/analysis/diagnosis/report.h"
#include "model/core/stacks.h"
#include <functional>

namespace tidemark {

/// Takes the next piece of a file.
using TextSink = std::function<void(std::string_view)>;

struct Exporter {
    const char* key;
    const char* label;
    const char* ending;
    /// One of the two is set: a format holds either the series, or the stacks of one question.
    void (*ofRun)(const Run&, const TextSink&);
    std::string (*ofStacks)(const HeapProfile&);
};

void writeCsv(const Run& run, const TextSink& write);
void writeMprof(const Run& run, const TextSink& write);
void writeTrace(const Run& run, const TextSink& write);
std::string foldedStacks(const HeapProfile& profile);
std::string pprofOf(const HeapProfile& profile);

inline constexpr Exporter kExporters[] = {
    {"csv", "Table of all series", "csv", writeCsv, nullptr},
    {"mprof", "mprof", "dat", writeMprof, nullptr},
    {"trace", "Chrome trace, for Perfetto", "json", writeTrace, nullptr},
    {"folded", "Folded stacks", "folded", nullptr, foldedStacks},
    {"pprof", "pprof", "pb.gz", nullptr, pprofOf},
};

} // namespace tidemark

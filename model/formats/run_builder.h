// Makes a run out of loose readings, for the formats that are little more than a table.
#pragma once

#include "model/core/run.h"

namespace tidemark {

class RunBuilder {
public:
    /// A series has a gap wherever it pauses for longer than `gapFactor` times its usual spacing.
    explicit RunBuilder(double gapFactor = 20) : m_gapFactor(gapFactor) {}

    /// The same `key` gives the same process, and `process` describes a new one. Throws if there are too many.
    ProcessId processFor(const std::string& key, const Process& process);

    /// The readings of one series, in any order. Their times share any origin; kUnknown is a gap.
    std::vector<Point>& readings(const SeriesKey& key);
    void add(ProcessId process, Metric metric, Point reading) {
        readings(SeriesKey::of(metric, process)).push_back(reading);
    }

    /// With `wallClock`, times count from the Unix epoch. Empty if there was no reading.
    std::optional<Run> finish(RunInfo info, bool wallClock);

private:
    void settleProcesses(Run& run);

    double m_gapFactor;
    std::map<std::string, ProcessId> m_ids;
    std::vector<Process> m_processes;
    std::map<SeriesKey, std::vector<Point>> m_readings;
};

/// Empty for what no machine could hold.
std::optional<Bytes> sizeFrom(std::optional<double> number, Bytes unit);

} // namespace tidemark

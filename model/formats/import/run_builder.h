// Makes a run out of loose readings, for the formats that are little more than a table.
#pragma once

#include "model/core/run.h"
#include "model/formats/import/import.h"

#include <set>

namespace tidemark {

/// Puts a finished series into the run, to hold until `end`; or else into `options.spooled`.
void handOver(Spool<Point> points, const SeriesKey& key, Time end, Run& run, const ImportOptions& options);

class RunBuilder {
public:
    /// A series has a gap wherever it pauses for longer than `gapFactor` times its usual spacing.
    explicit RunBuilder(double gapFactor = 20) : m_gapFactor(gapFactor) {}

    /// The same `key` gives the same process, and `process` describes a new one. Throws if there are too many.
    ProcessId processFor(const std::string& key, const Process& process);

    /// The readings of one series, in any order. Their times share any origin; kUnknown is a gap.
    Spool<Point>& readings(const SeriesKey& key);
    void add(ProcessId process, Metric metric, Point reading) {
        readings(SeriesKey::of(metric, process)).append(reading);
    }

    /// It ended with its last reading, however soon before the others' that was.
    void end(ProcessId process) { m_processes[std::size_t(process) - 1].ended = true; }

    /// With `wallClock`, times count from the Unix epoch. Empty if there was no reading.
    std::optional<Run> finish(RunInfo info, bool wallClock, const ImportOptions& options = {});

private:
    void settleProcesses(Run& run, Time origin);
    Spool<Point> curveOf(const SeriesKey& key, const Spool<Point>& readings, Time origin, Run& run);

    double m_gapFactor;
    std::map<std::string, ProcessId> m_ids;
    std::vector<Process> m_processes;
    std::map<SeriesKey, Spool<Point>> m_readings;
    std::set<std::pair<Time, Time>> m_gaps;
};

/// Empty for what no machine could hold.
std::optional<Bytes> sizeFrom(std::optional<double> number, Bytes unit);

} // namespace tidemark

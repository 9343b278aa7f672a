// Which processes and which points stand for a run that is too large to hold.
#pragma once

#include "model/store/process_rows.h"

namespace tidemark {

bool isTooLargeToHold(SQLite::Database& database, std::int64_t mostProcesses);

struct ChosenProcesses {
    StoredProcesses processes;
    Time listedFrom{}; ///< As in RunInfo.
};

/// Those that run or ran for long, the latest, the largest, those that came to harm, and their ancestors.
ChosenProcesses processesForOverview(SQLite::Database& database, Time duration);
/// Those that lived in the range, of each kind of which there are few enough to show.
StoredProcesses processesWithin(SQLite::Database& database, TimeRange range);

/// Sets the widths at which the run's series are to be read.
void chooseWidths(Run& run);
/// For a closer look at a range.
Time widthWithin(TimeRange range, Time interval);

/// Reads series at a cost that follows the number of buckets, and not of readings.
class CoarseReader {
public:
    /// With `outlinesOnly`, no chunk is unpacked, which is quicker and leaves out more.
    CoarseReader(SQLite::Database& database, bool outlinesOnly);

    /// The lowest and the highest point of each bucket in the range, or all of them if `width` is 0. There may be more
    /// on either side.
    std::vector<Point> read(std::int64_t series, TimeRange range, Time width);

private:
    SQLite::Statement m_chunks;
    bool m_outlinesOnly;
};

} // namespace tidemark

// Stores censuses, reads them back and thins them.
#pragma once

#include "model/core/masking.h"

namespace SQLite {
class Database;
}

namespace tidemark {

struct Changes;
class NameTable;

/// Belongs inside a transaction.
void writeCensuses(SQLite::Database& database, NameTable& names, const Changes& changes);

/// Keeps the first census of each process, and its last in each bucket. Belongs inside a transaction.
void thinCensuses(SQLite::Database& database, const Tiers& tiers);
/// Removes what belongs to no census any more.
void dropOrphansOfCensuses(SQLite::Database& database);

/// Reads only what has been added since the last call.
class CensusReader {
public:
    /// `processStoredAs` gives nothing for a process that thinning has dropped.
    void read(SQLite::Database& database, Masker& masker,
              const std::function<std::optional<ProcessId>(std::int64_t)>& processStoredAs, Run& run);

private:
    std::int64_t m_lastCensus = 0;
    std::map<ProcessId, Time> m_lastTimes;
};

} // namespace tidemark

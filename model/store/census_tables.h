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

class CensusReader {
public:
    /// Gives nothing for a process that is not in the run.
    using ProcessStoredAs = std::function<std::optional<ProcessId>(std::int64_t)>;

    /// Only what has been added since the last call.
    void read(SQLite::Database& database, Masker& masker, const ProcessStoredAs& processStoredAs, Run& run);
    /// In the place of the first call: only those of some processes, which are an SQL list of their ids.
    void readThoseOf(const std::string& processes, SQLite::Database& database, Masker& masker,
                     const ProcessStoredAs& processStoredAs, Run& run);

private:
    void readWhere(const std::string& condition, SQLite::Database& database, Masker& masker,
                   const ProcessStoredAs& processStoredAs, Run& run);

    std::int64_t m_lastCensus = 0;
    std::map<ProcessId, Time> m_lastTimes;
};

} // namespace tidemark

// Turns whole processes into members of their role: one small row each, and a count that outlasts the rows.
#pragma once

#include "model/store/process_rows.h"
#include "model/store/series_writer.h"

namespace tidemark {

/// Every call belongs inside a transaction.
class RollUp {
public:
    RollUp(SQLite::Database& database, SeriesWriter& series) : m_database(database), m_series(series) {}

    /// The id of its role. Processes of one name share one, and beyond so many names all further ones do.
    std::int64_t roleOf(const Process& process);
    void add(std::span<const StoredProcess> members);
    /// Removes what was stored of them while they were whole. What they allocated goes to their roles.
    void erase(std::span<const StoredProcess> members);
    /// Does both for the whole processes that meet this SQL condition. Call it after SeriesWriter::fold().
    /// Returns how many there were.
    std::size_t rollUpStored(const std::string& condition);

    /// Stands for a role in `allocated`.
    static ProcessId standInFor(std::int64_t role) { return ProcessId(-role); }

private:
    struct Role {
        std::int64_t id = 0;
        std::string command;
    };

    const std::pair<const std::pair<std::string, bool>, Role>& entryOf(const Process& process);
    std::vector<Point> storedPoints(const Process& process, Metric metric);

    SQLite::Database& m_database;
    SeriesWriter& m_series;
    std::map<std::pair<std::string, bool>, Role> m_roles; ///< By their names, and whether they are brief.
};

} // namespace tidemark

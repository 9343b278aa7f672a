// The program's output and its log, as a run file keeps them.
#pragma once

#include "model/core/masking.h"

#include <deque>

namespace SQLite {
class Database;
}

namespace tidemark {

/// A recording keeps the newest lines that fit in this, each with what its row takes.
constexpr Bytes kMostLogBytes = 16 * kMiB;

class LogWriter {
public:
    explicit LogWriter(SQLite::Database& database) : m_database(database) {}

    void add(std::span<const LogLine> lines);

private:
    SQLite::Database& m_database;
    std::deque<std::pair<std::int64_t, Bytes>> m_commits; ///< The last row of each, and its size.
    Bytes m_bytes = 0;
};

class LogReader {
public:
    /// Adds what is new since the last call.
    void read(SQLite::Database& database, Masker& masker, Run& run);

private:
    std::int64_t m_lastLine = 0;
    std::int64_t m_lastOutput = 0;
};

} // namespace tidemark

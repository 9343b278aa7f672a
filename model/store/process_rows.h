// The rows of processes: whole ones in `process`, and rolled-up ones in `member`.
#pragma once

#include "model/store/database.h"

namespace tidemark {

/// Its ids are those of the file.
struct StoredProcess {
    Process process;
    std::int64_t revision = 0;
    std::optional<std::int64_t> asOfTick; ///< As in ProcessUpdate.

    // All that is left of one that was rolled up:
    bool rolledUp = false;
    bool forked = false; ///< It never executed another program.
    std::vector<Point> rss;
    std::vector<Point> pss;
};

/// By id.
using StoredProcesses = std::map<std::int64_t, StoredProcess>;

/// `condition` is SQL of our own, and may end in an order and a limit.
void readWholeProcesses(SQLite::Database& database, const std::string& condition, StoredProcesses& into);
/// The same for members, whose table goes by `m`.
void readMembers(SQLite::Database& database, const std::string& condition, StoredProcesses& into);

/// A member's readings as a JSON array of `[time, bytes]`, each since the one before.
std::string stepsFrom(Time start, std::span<const Point> points);

} // namespace tidemark

// The run file's tables and views, as the list of steps that builds them.
#pragma once

#include <span>

namespace SQLite {
class Database;
}

namespace tidemark {

constexpr int kApplicationId = 0x54444D4B; // "TDMK"

/// Step n turns format n into format n + 1, and format 0 is an empty database. A released step never changes.
std::span<const char* const> formatSteps();

/// Applies the steps that `database` lacks, all or none.
void migrate(SQLite::Database& database, std::span<const char* const> steps = formatSteps());

/// Whether parts of it can be read without going through all of it. Formats 1 and 2 cannot.
bool isIndexed(SQLite::Database& database);

} // namespace tidemark

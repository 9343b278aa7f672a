// Stores samples: first as plain rows, which are cheap to append, and in time as packed chunks.
#pragma once

#include "model/store/changes.h"
#include "model/store/name_table.h"

#include <unordered_map>

namespace tidemark {

/// One outline stands for up to this many points.
constexpr std::size_t kChunkSize = 1024;

/// The ids of each one's chunks, in order.
using ChunksBySeries = std::map<SeriesId, std::vector<std::int64_t>>;

/// Every call belongs inside a transaction.
class SeriesWriter {
public:
    SeriesWriter(SQLite::Database& database, NameTable& names) : m_database(database), m_names(names) {}

    void add(const Changes& changes);
    /// With their points. `processes` is an SQL list of ids.
    void forgetThoseOf(const std::string& processes);
    /// Moves the plain rows into chunks.
    void fold();
    // Call these after fold().
    /// Writes the chunks again, with the extremes of each bucket.
    void thin(const ChunksBySeries& stored, const Tiers& tiers);
    void drop(const ChunksBySeries& stored);
    /// Before the database is opened again.
    void dropStatements() { m_insert.reset(); }

private:
    SQLite::Database& m_database;
    NameTable& m_names;
    std::optional<SQLite::Statement> m_insert;
    std::vector<Sample> m_recent;
    /// For each series, its last chunk while that is small enough to be worth extending.
    std::unordered_map<SeriesId, std::int64_t> m_openChunks;
    std::vector<ProcessId> m_ended; ///< Since the last fold. Their chunks are open no longer.
    // Ids only ever rise, so that a viewer can ask for what is new.
    std::int64_t m_lastChunk = 0;
    std::int64_t m_lastRecent = 0;
    std::size_t m_unfolded = 0; ///< How many plain rows there are, with those of forgotten series.
};

/// The points of a stored chunk.
std::vector<Point> readChunk(SQLite::Statement& query, std::int64_t id);
inline constexpr const char* kChunkQuery = "SELECT first_us, first, time_unit, byte_unit, usual_step, steps FROM chunk "
                                           "JOIN chunk_steps USING (id) WHERE id = ?";

/// Up to four points of a chunk, in order, from the next columns of a row. Those are kChunkOutline.
std::vector<Point> outlineOfChunk(Row& row);
inline constexpr const char* kChunkOutline = "first_us, first, lowest_us, lowest, highest_us, highest, last_us, last";

} // namespace tidemark

#include "model/store/series_writer.h"

#include "model/store/chunk.h"

#include <fmt/format.h>
#include <unordered_set>

namespace tidemark {
namespace {

/// Bounds the recorder's memory, and the plain rows that a viewer reads on opening a live run.
constexpr std::size_t kMostRecentSamples = 32'768;
constexpr std::size_t kThinnedAtOnce = 1 << 18;

class ChunkTable {
public:
    explicit ChunkTable(SQLite::Database& database)
        : m_query(database, kChunkQuery), m_dropSummary(database, "DELETE FROM chunk WHERE id = ?"),
          m_dropSteps(database, "DELETE FROM chunk_steps WHERE id = ?"),
          m_addSummary(database, "INSERT INTO chunk VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)"),
          m_addSteps(database, "INSERT INTO chunk_steps VALUES (?, ?)") {}

    void drop(std::int64_t id) {
        bound(m_dropSummary, id).exec();
        bound(m_dropSteps, id).exec();
    }

    std::vector<Point> take(std::int64_t id) {
        std::vector<Point> points = readChunk(m_query, id);
        drop(id);
        return points;
    }

    void write(std::int64_t id, SeriesId series, std::span<const Point> points) {
        const Chunk chunk = packChunk(points);
        // A gap counts as the lowest value, so that it survives in the summary.
        const auto [lowest, highest] = std::ranges::minmax(points, {}, &Point::value);
        bound(m_addSummary, id, series, std::ssize(points), chunk.first.time, chunk.first.value, points.back().time,
              points.back().value, lowest.time, lowest.value, highest.time, highest.value, chunk.timeUnit,
              chunk.byteUnit, chunk.usualStep)
            .exec();
        bound(m_addSteps, id, chunk.steps).exec();
    }

private:
    SQLite::Statement m_query;
    SQLite::Statement m_dropSummary;
    SQLite::Statement m_dropSteps;
    SQLite::Statement m_addSummary;
    SQLite::Statement m_addSteps;
};

} // namespace

std::vector<Point> readChunk(SQLite::Statement& query, std::int64_t id) {
    if (!bound(query, id).executeStep())
        throw std::range_error("a block of samples is missing");
    Row row(query);
    const Chunk chunk{row.point(), row.integer(), row.integer(), row.integer(), row.text()};
    query.reset();
    return unpackChunk(chunk);
}

std::vector<Point> outlineOfChunk(Row& row) {
    std::vector outline{row.point(), row.point(), row.point(), row.point()};
    std::ranges::sort(outline, {}, &Point::time);
    outline.erase(std::unique(outline.begin(), outline.end()), outline.end());
    return outline;
}

void SeriesWriter::forgetThoseOf(const std::string& processes) {
    const std::string theirs = "SELECT id FROM series WHERE process IN " + processes;
    std::unordered_set<SeriesId> forgotten;
    forEachRow(m_database, theirs.c_str(), [&](Row row) { forgotten.insert(SeriesId(row.integer())); });
    for (const SeriesId id : forgotten)
        m_openChunks.erase(id);
    // Their plain rows go with all the others at the next fold.
    std::erase_if(m_recent, [&](const Sample& sample) { return forgotten.contains(sample.series); });
    m_database.exec(fmt::format("DELETE FROM chunk_steps WHERE id IN (SELECT id FROM chunk WHERE series IN ({0})); "
                                "DELETE FROM chunk WHERE series IN ({0}); DELETE FROM series WHERE process IN {1}",
                                theirs, processes));
}

void SeriesWriter::add(const Changes& changes) {
    insertEach(m_database, "INSERT INTO series VALUES (?, ?, ?, ?)", changes.newSeries, [&](const auto& series) {
        const auto& [id, key] = series;
        return std::tuple(id, key.process, m_names.idOf(keyOf(key.dimension)), m_names.idOf(key.group));
    });
    for (const auto& [id, update] : changes.processes)
        if (update.process.ended)
            m_ended.push_back(id);
    if (changes.samples.empty())
        return;
    m_recent.insert(m_recent.end(), changes.samples.begin(), changes.samples.end());
    m_unfolded += changes.samples.size();
    if (m_unfolded >= kMostRecentSamples)
        return fold();
    if (!m_insert) {
        m_insert.emplace(m_database, "INSERT INTO recent VALUES (?, ?, ?, ?)");
        // All its room is taken now. Filling it page by page would make a quiet recorder grow for hours.
        const std::size_t size = m_recent.size();
        m_recent.resize(kMostRecentSamples + kChunkSize);
        m_recent.resize(size);
    }
    for (const Sample& sample : changes.samples)
        bound(*m_insert, ++m_lastRecent, sample.series, sample.point.time, sample.point.value).exec();
}

void SeriesWriter::thin(const ChunksBySeries& stored, const Tiers& tiers) {
    ChunkTable chunks(m_database);
    for (const auto& [series, ids] : stored) {
        m_openChunks.erase(series);
        for (auto next = ids.begin(); next != ids.end();) {
            std::vector<Point> points;
            for (; next != ids.end() && points.size() < kThinnedAtOnce; ++next)
                std::ranges::copy(chunks.take(*next), std::back_inserter(points));
            points = thinned(points, tiers, Keep::Extremes);
            for (std::size_t done = 0; done < points.size(); done += kChunkSize)
                chunks.write(++m_lastChunk, series,
                             std::span(points).subspan(done, std::min(kChunkSize, points.size() - done)));
        }
    }
}

void SeriesWriter::drop(const ChunksBySeries& stored) {
    ChunkTable chunks(m_database);
    for (const auto& [series, ids] : stored) {
        m_openChunks.erase(series);
        for (const std::int64_t id : ids)
            chunks.drop(id);
    }
}

void SeriesWriter::fold() {
    ChunkTable chunks(m_database);
    const auto write = [&](SeriesId series, std::span<const Point> points) {
        chunks.write(++m_lastChunk, series, points);
        if (points.size() < kChunkSize / 2)
            m_openChunks[series] = m_lastChunk;
    };

    std::ranges::stable_sort(m_recent, {}, &Sample::series);
    for (auto sample = m_recent.begin(); sample != m_recent.end();) {
        const SeriesId series = sample->series;
        std::vector<Point> points;
        if (const auto open = m_openChunks.extract(series))
            points = chunks.take(open.mapped());
        for (; sample != m_recent.end() && sample->series == series; ++sample)
            points.push_back(sample->point);
        for (std::size_t done = 0; done < points.size(); done += kChunkSize)
            write(series, std::span(points).subspan(done, std::min(kChunkSize, points.size() - done)));
    }
    SQLite::Statement theirs(m_database, "SELECT id FROM series WHERE process = ?");
    for (const ProcessId process : std::exchange(m_ended, {}))
        for (bound(theirs, process); theirs.executeStep();)
            m_openChunks.erase(SeriesId(Row(theirs).integer()));
    m_recent.clear();
    m_unfolded = 0;
    m_database.exec("DELETE FROM recent");
}

} // namespace tidemark

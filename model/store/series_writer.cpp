#include "model/store/series_writer.h"

#include "model/store/chunk.h"

namespace tidemark {
namespace {

/// Bounds the recorder's memory, and the plain rows that a viewer reads on opening a live run.
constexpr std::size_t kMostRecentSamples = 32'768;
/// One summary stands for this many points.
constexpr std::size_t kChunkSize = 1024;

} // namespace

std::vector<Point> readChunk(SQLite::Statement& query, std::int64_t id) {
    if (!bound(query, id).executeStep())
        throw std::range_error("a block of samples is missing");
    Row row(query);
    const Chunk chunk{row.point(), row.integer(), row.integer(), row.integer(), row.text()};
    query.reset();
    return unpackChunk(chunk);
}

void SeriesWriter::add(const Changes& changes) {
    insertEach(m_database, "INSERT INTO series VALUES (?, ?, ?, ?)", changes.newSeries, [&](const auto& series) {
        const auto& [id, key] = series;
        return std::tuple(id, key.process, m_names.idOf(key.dimension), m_names.idOf(key.group));
    });
    if (changes.samples.empty())
        return;
    m_recent.insert(m_recent.end(), changes.samples.begin(), changes.samples.end());
    if (m_recent.size() >= kMostRecentSamples)
        return fold();
    if (!m_insert)
        m_insert.emplace(m_database, "INSERT INTO recent VALUES (?, ?, ?, ?)");
    for (const Sample& sample : changes.samples)
        bound(*m_insert, ++m_lastRecent, sample.series, sample.point.time, sample.point.value).exec();
}

void SeriesWriter::fold() {
    SQLite::Statement query(m_database, kChunkQuery);
    SQLite::Statement dropSummary(m_database, "DELETE FROM chunk WHERE id = ?");
    SQLite::Statement dropSteps(m_database, "DELETE FROM chunk_steps WHERE id = ?");
    SQLite::Statement addSummary(m_database, "INSERT INTO chunk VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
    SQLite::Statement addSteps(m_database, "INSERT INTO chunk_steps VALUES (?, ?)");
    const auto write = [&](SeriesId series, std::span<const Point> points) {
        const Chunk chunk = packChunk(points);
        // A gap counts as the lowest value, so that it survives in the summary.
        const auto [lowest, highest] = std::ranges::minmax(points, {}, &Point::value);
        bound(addSummary, ++m_lastChunk, series, std::ssize(points), chunk.first.time, chunk.first.value,
              points.back().time, points.back().value, lowest.time, lowest.value, highest.time, highest.value,
              chunk.timeUnit, chunk.byteUnit, chunk.usualStep)
            .exec();
        bound(addSteps, m_lastChunk, chunk.steps).exec();
        if (points.size() < kChunkSize / 2)
            m_openChunks[series] = m_lastChunk;
    };

    std::ranges::stable_sort(m_recent, {}, &Sample::series);
    for (auto sample = m_recent.begin(); sample != m_recent.end();) {
        const SeriesId series = sample->series;
        std::vector<Point> points;
        if (const auto open = m_openChunks.extract(series)) {
            points = readChunk(query, open.mapped());
            bound(dropSummary, open.mapped()).exec();
            bound(dropSteps, open.mapped()).exec();
        }
        for (; sample != m_recent.end() && sample->series == series; ++sample)
            points.push_back(sample->point);
        for (std::size_t done = 0; done < points.size(); done += kChunkSize)
            write(series, std::span(points).subspan(done, std::min(kChunkSize, points.size() - done)));
    }
    m_recent.clear();
    m_database.exec("DELETE FROM recent");
}

} // namespace tidemark

#include "model/store/overview.h"

#include "model/store/chunk.h"
#include "model/store/schema.h"
#include "model/store/series_writer.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// Up to these, a run is held whole in a few hundred MiB.
constexpr Bytes kLargestHeldFile = 64 * kMiB;
constexpr std::int64_t kMostHeldReadings = 1'500'000;

/// A life is long from this share of the run. The latest so many are read, of those and of the others.
constexpr int kLongLivesInARun = 500;
constexpr std::int64_t kMostLongLives = 512;
constexpr std::int64_t kLatestLives = 64;
constexpr std::int64_t kLatestMembers = 500;
/// Of the largest, of the killed, and so on.
constexpr std::int64_t kMostOfAKind = 16;
constexpr std::int64_t kMostWholeWithin = 64;
constexpr std::int64_t kMostMembersWithin = 2000;

/// A series of the tree has so many buckets. The processes that last for a good part of the run share the second
/// figure.
constexpr std::int64_t kMostBuckets = 4096;
constexpr std::int64_t kBucketsOfLastingProcesses = 40'000;
constexpr std::int64_t kBucketsOfAnyProcess = 256;
/// A range has at most so many buckets, of two points each: about one for each column of a plot. It has the second
/// figure where that saves unpacking its chunks, and all its readings up to the third.
constexpr std::int64_t kBucketsWithin = 1400;
constexpr std::int64_t kBucketsOfWholeChunks = 400;
constexpr std::int64_t kMostReadingsWithin = 20'000;

std::int64_t numberFrom(SQLite::Database& database, const std::string& sql) {
    return database.execAndGet(sql).getInt64();
}

void readEither(SQLite::Database& database, const std::string& ids, StoredProcesses& into) {
    readWholeProcesses(database, fmt::format("id IN ({})", ids), into);
    readMembers(database, fmt::format("m.id IN ({})", ids), into);
}

void addAncestors(SQLite::Database& database, StoredProcesses& processes) {
    // A parent has a lower id than its children, so going down reaches those that are added on the way.
    for (auto child = processes.rbegin(); child != processes.rend(); ++child)
        if (const auto parent = std::int64_t(child->second.process.parent); parent != 0 && !processes.contains(parent))
            readEither(database, std::to_string(parent), processes);
}

std::optional<Time> momentOfTreePeak(SQLite::Database& database) {
    std::optional<Time> moment;
    forEachRow(database,
               "SELECT highest_us FROM chunk WHERE series = (SELECT s.id FROM series s JOIN name n ON n.id = s.name "
               "WHERE process IS NULL AND n.text IN ('pss', 'rss') ORDER BY n.text) ORDER BY highest DESC LIMIT 1",
               [&](Row row) { moment = row.time(); });
    return moment;
}

} // namespace

bool isTooLargeToHold(SQLite::Database& database, std::int64_t mostProcesses) {
    return isIndexed(database) &&
           (numberFrom(database, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") >
                kLargestHeldFile ||
            numberFrom(database, "SELECT (SELECT count(*) FROM process) + (SELECT count(*) FROM member)") >
                mostProcesses);
}

ChosenProcesses processesForOverview(SQLite::Database& database, Time duration) {
    ChosenProcesses chosen;
    StoredProcesses& processes = chosen.processes;
    const auto addLatest = [&](const std::string& condition, std::int64_t most) {
        readWholeProcesses(database, fmt::format("ended AND {} ORDER BY end_us DESC LIMIT {}", condition, most),
                           processes);
    };
    const std::string notBrief = fmt::format("end_us - start_us >= {}", kBriefLife.count());
    const bool areFew = numberFrom(database, "SELECT count(*) FROM process WHERE " + notBrief) <= kMostLongLives;
    readWholeProcesses(database, "id = 1 OR NOT ended", processes);
    addLatest(notBrief, areFew ? kMostLongLives : kLatestLives);
    addLatest(fmt::format("end_us - start_us >= {}", (duration / kLongLivesInARun).count()), kMostLongLives);
    const std::string latestFirst = fmt::format("SELECT id, end_us FROM process WHERE {} ORDER BY end_us DESC LIMIT {}",
                                                notBrief, std::ssize(processes) + 1);
    forEachRow(database, latestFirst.c_str(), [&](Row row) {
        if (!processes.contains(row.integer()))
            chosen.listedFrom = std::max(chosen.listedFrom, row.time());
    });

    addLatest("NOT " + notBrief, kLatestLives);
    addLatest("signal NOT IN (13, 15)", kMostOfAKind);
    readWholeProcesses(database, fmt::format("TRUE ORDER BY peak_rss DESC LIMIT {}", kMostOfAKind), processes);
    readMembers(database, fmt::format("TRUE ORDER BY m.id DESC LIMIT {}", kLatestMembers), processes);
    readMembers(database, "m.id IN (SELECT largest FROM role)", processes);
    readEither(
        database,
        fmt::format(
            "SELECT process FROM event WHERE kind IN ('oom_kill', 'allocation_failed') ORDER BY id DESC LIMIT {}",
            kLatestLives),
        processes);
    if (const auto peak = momentOfTreePeak(database))
        processes.merge(processesWithin(database, {*peak, *peak}));
    addAncestors(database, processes);
    return chosen;
}

StoredProcesses processesWithin(SQLite::Database& database, TimeRange range) {
    StoredProcesses processes;
    const auto areFew = [&](const char* table, const std::string& condition, std::int64_t most) {
        return numberFrom(database, fmt::format("SELECT count(*) FROM (SELECT 1 FROM {} WHERE {} LIMIT {})", table,
                                                condition, most + 1)) <= most;
    };
    const auto from = range.from.count();
    const auto to = range.to.count();
    // A range that is one moment may have a whole pool in it.
    const std::string whole = fmt::format("ended AND start_us <= {} AND end_us >= {}", to, from);
    if (areFew("process", whole, from == to ? kMostLongLives : kMostWholeWithin))
        readWholeProcesses(database, whole, processes);
    const std::string members = fmt::format(
        "start_us BETWEEN {0} - (SELECT max(longest_us) FROM role) AND {1} AND start_us + length_us >= {0}", from, to);
    if (areFew("member", members, kMostMembersWithin))
        readMembers(database, members, processes);
    addAncestors(database, processes);
    return processes;
}

void chooseWidths(Run& run) {
    const auto lasts = [&](const Process& process) { return process.life.length() >= run.info.duration / 4; };
    std::int64_t readings = 0;
    for (const Process& process : run.processes)
        readings += process.outlined ? 0 : process.readings;
    if (std::max(readings, run.info.duration / std::max(run.info.interval, 1us)) <= kMostHeldReadings)
        return;
    run.info.readWidth = bucketWidthFor(run.info.duration / kMostBuckets, run.info.interval);
    const std::int64_t lasting = std::max<std::int64_t>(1, std::ranges::count_if(run.processes, lasts));
    for (Process& process : run.processes) {
        const std::int64_t buckets =
            lasts(process) ? std::clamp(kBucketsOfLastingProcesses / lasting, kBucketsOfAnyProcess, kMostBuckets)
                           : kBucketsOfAnyProcess;
        process.readWidth = bucketWidthFor(process.life.length() / buckets, run.info.interval);
    }
}

Time widthWithin(TimeRange range, Time interval) {
    if (range.length() <= kMostReadingsWithin * interval)
        return {};
    const Time fine = bucketWidthFor(range.length() / kBucketsWithin, interval);
    const Time ofChunks = bucketWidthFor(range.length() / kBucketsOfWholeChunks, interval);
    const Time chunk = std::int64_t(kChunkSize) * interval;
    return ofChunks >= chunk ? std::max(fine, std::min(ofChunks, 4 * chunk)) : fine;
}

CoarseReader::CoarseReader(SQLite::Database& database, bool outlinesOnly)
    : m_chunks(database, fmt::format("SELECT {}, time_unit, byte_unit, usual_step, CASE WHEN ?4 >= 0 AND count > 2 AND "
                                     "(last_us - first_us > ?4 OR lowest < 0) THEN (SELECT steps FROM chunk_steps k "
                                     "WHERE k.id = chunk.id) END FROM chunk WHERE series = ?1 AND last_us >= ?2 AND "
                                     "last_us <= coalesce((SELECT min(last_us) FROM chunk WHERE series = ?1 AND "
                                     "last_us >= ?3), ?3) ORDER BY last_us",
                                     kChunkOutline)),
      m_outlinesOnly(outlinesOnly) {}

std::vector<Point> CoarseReader::read(std::int64_t series, TimeRange range, Time width) {
    // A chunk that is no longer than a bucket has its extremes in its outline.
    bound(m_chunks, series, range.from, range.to, m_outlinesOnly ? -1us : width);
    const Tiers tiers = noFinerThan({}, width);
    std::vector<Point> points;
    while (m_chunks.executeStep()) {
        Row row(m_chunks);
        std::vector<Point> part = outlineOfChunk(row);
        if (const Chunk chunk{part.front(), row.integer(), row.integer(), row.integer(), row.text()};
            !chunk.steps.empty())
            part = tiers.empty() ? unpackChunk(chunk) : thinned(unpackChunk(chunk), tiers, Keep::Extremes);
        points.insert(points.end(), part.begin(), part.end());
    }
    return tiers.empty() ? points : thinned(points, tiers, Keep::Extremes);
}

} // namespace tidemark

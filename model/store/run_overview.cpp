// The part of RunReader that reads a large run by range and resolution.
#include "model/store/overview.h"
#include "model/store/run_reader.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// Of the events that can come without end, an overview has the latest so many.
constexpr int kLatestRoutineEvents = 20'000;
constexpr const char* kRoutineEvents = "'span', 'variable', 'block_grew'";
/// A program has thousands of groups that hardly move, and those get buckets that are so many times as wide.
constexpr Bytes kLeastSwingOfAGroup = kMiB;
constexpr int kWiderForQuietGroups = 16;

bool isQuietGroup(const SeriesKey& key, std::span<const Point> points) {
    Extremes extremes;
    for (const Point& point : points)
        extremes.include(point.value);
    return (isFromStacks(key.dimension) || key.dimension == Dimension::Mapping) &&
           (!extremes.known() || extremes.highest - extremes.lowest < kLeastSwingOfAGroup);
}

/// With `closer` in the place of its own points over that stretch.
Series spliced(const Series& coarse, std::span<const Point> closer) {
    Series series;
    series.reserve(coarse.points().size() + closer.size());
    for (const Point& point : coarse.points().first(coarse.countUntil(closer.front().time - 1us)))
        series.append(point);
    for (const Point& point : closer)
        series.append(point);
    for (const Point& point : coarse.points().subspan(coarse.countUntil(closer.back().time)))
        series.append(point);
    series.holdUntil(coarse.end());
    return series;
}

} // namespace

std::string RunReader::storedIdsFrom(std::size_t index) const {
    std::string list = "(0";
    for (const Process& process : std::span(m_run.processes).subspan(index))
        list += fmt::format(",{}", int(process.storedAs.value_or(process.id)));
    return list + ")";
}

void RunReader::beginOverview(SQLite::Database& database, const SeriesChoice& choice) {
    const auto highest = [&](const char* column, const char* table) {
        return database.execAndGet(fmt::format("SELECT coalesce(max({}), 0) FROM {}", column, table)).getInt64();
    };
    m_hasHoles = m_run.info.overview = true;
    const ChosenProcesses chosen = processesForOverview(database, m_run.info.duration);
    m_run.info.listedFrom = std::max(m_run.info.listedFrom, chosen.listedFrom);
    adopt(chosen.processes);
    chooseWidths(m_run);
    const std::string theirs = fmt::format("(process IS NULL OR process IN {})", storedIdsFrom(0));
    readEvents(database, fmt::format("{0} AND kind != 'mark' AND (kind NOT IN ({1}) OR id >= coalesce((SELECT id FROM "
                                     "event WHERE kind IN ({1}) ORDER BY id DESC LIMIT 1 OFFSET {2}), 0))",
                                     theirs, kRoutineEvents, kLatestRoutineEvents));
    readCatalogue(database, choice, theirs);
    readPast(database, m_slots);
    // From here on it is followed as any run is.
    m_last.revision = highest("revision", "process");
    m_last.process = std::max(highest("id", "process"), highest("id", "member"));
    m_last.event = highest("id", "event");
    m_last.series = highest("id", "series");
    m_last.chunk = highest("id", "chunk");
}

void RunReader::readPast(SQLite::Database& database, std::span<const Slot> slots) {
    CoarseReader reader(database, m_detail == Detail::Summaries);
    for (const Slot& slot : slots) {
        if (!slot.wanted)
            continue;
        const Process* process = m_run.process(slot.key->process);
        const Time width = process ? process->readWidth : m_run.info.readWidth;
        std::vector<Point> points = reader.read(slot.id, {{}, Time::max()}, width);
        if (width > Time::zero() && isQuietGroup(*slot.key, points))
            points = thinned(points, noFinerThan({}, kWiderForQuietGroups * width), Keep::Extremes);
        slot.series->reserve(points.size());
        for (const Point& point : points)
            slot.series->append(point);
        m_parts[std::size_t(slot.key->process)].changedAt = m_refreshes;
    }
}

/// Of the series that have points, and coarser ones than the range calls for.
void RunReader::readCloser(SQLite::Database& database, TimeRange range, const SeriesChoice& finer,
                           std::size_t processesBefore) {
    const Time width = widthWithin(range, m_run.info.interval);
    std::string coarser = m_run.info.readWidth > width ? "process IS NULL" : "FALSE";
    m_run.info.readWidth = std::min(m_run.info.readWidth, width);
    for (Process& process : std::span(m_run.processes).first(processesBefore)) {
        if (process.readWidth > width && process.life.overlaps(range)) {
            coarser += fmt::format(" OR process = {}", int(process.storedAs.value_or(process.id)));
            process.readWidth = width;
        }
    }
    m_slots.clear();
    readCatalogue(database, finer, coarser);
    CoarseReader reader(database, false);
    for (const Slot& slot : m_slots)
        if (slot.wanted && !slot.series->empty())
            if (const std::vector<Point> closer = reader.read(slot.id, range, width); !closer.empty())
                *slot.series = spliced(*slot.series, closer);
}

Run RunReader::closeUp(Run overview, TimeRange range, const SeriesChoice& finer, Masking masking) {
    if (!overview.info.overview)
        return overview;
    RunReader reader(overview.info.path, Detail::Full, masking);
    try {
        Run& run = reader.m_run = std::move(overview);
        const std::size_t before = run.processes.size();
        reader.m_hasHoles = true;
        reader.m_refreshes = 1;
        reader.m_parts.resize(before + 1);
        for (const Process& process : run.processes)
            reader.m_processes[std::int64_t(process.storedAs.value_or(process.id))] = process.id;

        SQLite::Database database = openRunFile(reader.m_path, Access::Read);
        const SQLite::Transaction oneMoment(database);
        reader.readNames(database);
        StoredProcesses further = processesWithin(database, range);
        std::erase_if(further, [&](const auto& entry) {
            return reader.m_processes.contains(entry.first) || !entry.second.process.ended;
        });
        reader.adopt(further);
        run.unlisted -= std::min(run.unlisted, std::ssize(further));
        const std::string added = reader.storedIdsFrom(before);
        for (Process& process : std::span(run.processes).subspan(before))
            process.readWidth = widthWithin(process.life, run.info.interval);
        reader.readEvents(database, "kind != 'mark' AND process IN " + added);
        reader.readCatalogue(database, {.everything = true}, "process IN " + added);
        reader.readPast(database, reader.m_slots);
        reader.holdChangedSeries();
        if (!run.censuses.empty())
            reader.m_censuses.readThoseOf(
                added, database, reader.m_masker, [&](std::int64_t id) { return reader.processStoredAs(id); }, run);
        reader.readCloser(database, range, finer, before);
        return std::move(reader).take();
    } catch (...) {
        rethrowAbout(reader.m_path, Access::Read);
    }
}

} // namespace tidemark

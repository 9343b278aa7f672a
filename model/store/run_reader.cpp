#include "model/store/run_reader.h"

#include "model/core/interpreters.h"
#include "model/core/kinds.h"
#include "model/core/runtime_heap.h"
#include "model/store/overview.h"
#include "model/store/schema.h"
#include "model/store/series_writer.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// What a live reader may add to itself before it is outgrown. A process and a series weigh as much as so many points.
constexpr std::int64_t kMostWeightAdded = 4'000'000;
constexpr std::int64_t kWeightOfAProcess = 100;
constexpr std::int64_t kWeightOfASeries = 25;

void requireSound(bool sound, const char* problem) {
    if (!sound)
        throw std::range_error(problem);
}

} // namespace

bool SeriesChoice::includes(const SeriesKey& key) const {
    // An interpreter is known by its files.
    if (key.dimension == Dimension::Mapping && (interpreterInLibrary(key.group) || interpreterRunAs(key.group)))
        return true;
    // Splitting private memory by kind takes the size of the heap's mappings.
    if (everything || key.dimension == Dimension::Runtime || key.dimension == Dimension::Counter ||
        (key.dimension == Dimension::Mapping && key.group == kind::kHeapMapping &&
         dimensions.contains(Dimension::Kind)))
        return true;
    const auto metric = key.dimension == Dimension::Metric ? metricNamed(key.group) : std::nullopt;
    return metric ? metrics.contains(*metric) : dimensions.contains(key.dimension);
}

const Run& RunReader::refresh(const SeriesChoice& choice) try {
    SQLite::Database database = openRunFile(m_path, Access::Read);
    const SQLite::Transaction oneMoment(database);
    const bool isFirst = m_refreshes++ == 0;
    if (!m_older && isOfOlderFormat(database))
        m_older.emplace();
    readInfo(database);
    readRoles(database);
    readNames(database);
    if (!m_choice && !choice.inFull && !choice.everything && isTooLargeToHold(database, choice.mostProcesses))
        beginOverview(database, choice);
    readProcesses(database);
    // Marks are the only events that can change, so they alone are read afresh.
    std::erase_if(m_run.events, [](const Event& e) { return e.kind == event::kMark; });
    readEvents(database, fmt::format("id > {} AND kind != 'mark'", m_last.event));
    readEvents(database, "kind = 'mark'");
    m_log.read(database, m_masker, m_run);
    widenChoice(database, choice);
    readCatalogue(database, choice, fmt::format("id > {}", m_last.series));
    readPoints(database);
    holdChangedSeries();

    const auto storedAs = [this](std::int64_t id) { return processStoredAs(id); };
    if (m_older)
        m_older->convert(m_run);
    else if ((choice.censuses || choice.everything) && m_run.info.overview && !std::exchange(m_hasCensuses, true))
        m_censuses.readThoseOf(storedIdsFrom(0), database, m_masker, storedAs, m_run);
    else if (choice.censuses || choice.everything)
        m_censuses.read(database, m_masker, storedAs, m_run);
    m_weightAdded = isFirst ? 0 : m_weightAdded;
    m_outgrown = m_weightAdded > kMostWeightAdded && isTooLargeToHold(database, choice.mostProcesses);
    return m_run;
} catch (...) {
    rethrowAbout(m_path, Access::Read);
}

void RunReader::readInfo(SQLite::Database& database) {
    SQLite::Statement query(database,
                            "SELECT command, source, host, started_at_us, interval_us, duration_us, complete, "
                            "recorder, end_reason, stack_interval, ticks, axis FROM run");
    requireSound(query.executeStep(), "its description is missing");
    Row row(query);
    const RunInfo before = m_run.info;
    m_run.info = {row.text(), row.text(), row.text(),         row.optional<Time>(),
                  row.time(), row.time(), row.integer() != 0, recorderIsRunning(m_path, row.text()),
                  row.text(), row.size()};
    m_run.info.path = m_path;
    m_run.info.overview = before.overview;
    m_run.info.readWidth = before.readWidth;
    m_run.info.listedFrom = before.listedFrom;
    m_ticks = row.size().value_or(0);
    const auto* axis = std::ranges::find(kAxes, row.text(), &AxisInfo::key);
    requireSound(axis != kAxes.end(), "its axis is unknown");
    m_run.info.axis = Axis(axis - kAxes.begin());
    m_masker.mask(m_run.info);
    if (!database.tableExists("tier"))
        return;
    forEachRow(database, "SELECT until_us, width_us FROM tier ORDER BY until_us",
               [&](Row tier) { m_run.info.tiers.push_back({tier.time(), tier.time()}); });
    m_hasHoles =
        m_hasHoles ||
        database.execAndGet("SELECT count(*) FROM event WHERE process IS NULL AND kind = 'thinned'").getInt() > 0;
}

void RunReader::readRoles(SQLite::Database& database) {
    if (!isIndexed(database))
        return;
    m_run.rolledUp.clear();
    const auto read = [&](Row row) {
        Process named{.name = row.text()};
        m_masker.mask(named, m_run.info);
        const RolledUpRole& role = m_run.rolledUp.emplace_back(RolledUpRole{
            named.name, row.integer() != 0, row.size().value_or(0), row.size().value_or(0), row.size().value_or(0)});
        // A reader that has followed the run has those whole that were outlined since.
        if (const Time until = row.time(); !role.brief && m_refreshes == 1)
            m_run.info.listedFrom = std::max(m_run.info.listedFrom, until);
        m_hasHoles = true;
    };
    forEachRow(database,
               "SELECT name, brief, count, failed, peak_rss, until_us FROM role WHERE count > 0 ORDER BY count DESC",
               read);
}

void RunReader::requireUnlessHoles(bool present, const char* problem) const {
    requireSound(present || m_hasHoles, problem);
}

std::optional<ProcessId> RunReader::processStoredAs(std::int64_t id) const {
    if (id == 0)
        return ProcessId::Tree;
    const auto found = m_processes.find(id);
    return found == m_processes.end() ? std::nullopt : std::optional(found->second);
}

Series& RunReader::seriesFor(const SeriesKey& key) {
    const auto [entry, isNew] = m_run.series.try_emplace(key);
    Parts& parts = m_parts[std::size_t(key.process)];
    if (isNew)
        parts.series.emplace_back(&entry->first, &entry->second);
    parts.changedAt = m_refreshes;
    m_weightAdded += kWeightOfASeries;
    return entry->second;
}

void RunReader::adopt(const StoredProcess& stored) {
    const auto id = std::int64_t(stored.process.id);
    const auto [known, isNew] = m_processes.try_emplace(id, ProcessId(m_run.processes.size() + 1));
    requireUnlessHoles(known->second == ProcessId(id), "a process is missing");
    Process& p = isNew ? m_run.addProcess() : m_run.processes[std::size_t(known->second) - 1];
    const Time readWidth = p.readWidth;
    p = stored.process;
    p.id = known->second;
    p.readWidth = readWidth;
    if (p.id != ProcessId(id))
        p.storedAs = ProcessId(id);
    // One that was written again after it had been dropped comes after its children.
    const ProcessId parent = processStoredAs(std::int64_t(p.parent)).value_or(ProcessId::Tree);
    p.parent = parent < p.id ? parent : ProcessId::Tree;
    m_masker.mask(p, m_run.info);

    m_parts.resize(m_run.processes.size() + 1);
    m_parts[std::size_t(p.id)].changedAt = m_refreshes;
    m_weightAdded += isNew ? kWeightOfAProcess : 0;
    m_last.revision = std::max(m_last.revision, stored.revision);
    m_last.process = std::max(m_last.process, id);
    if (stored.asOfTick)
        m_readingsBeforeTicks[p.id] = p.readings - *stored.asOfTick;
    else
        m_readingsBeforeTicks.erase(p.id);
    for (const auto& [metric, points] : {std::pair(Metric::Rss, &stored.rss), {Metric::Pss, &stored.pss}})
        for (Series* series = points->empty() ? nullptr : &seriesFor(SeriesKey::of(metric, p.id));
             const Point& point : *points)
            series->append(point);
    if (isNew && stored.forked)
        m_run.events.push_back({event::kFork, {p.life.from, p.life.from}, p.id});
}

void RunReader::adopt(const StoredProcesses& found) {
    for (const auto& [id, stored] : found)
        adopt(stored);
    for (const auto& [id, readings] : m_readingsBeforeTicks) {
        Process& process = m_run.processes[static_cast<std::size_t>(id) - 1];
        process.life.to = std::max(process.life.from, m_run.info.duration);
        process.readings = readings + m_ticks;
        m_parts[std::size_t(id)].changedAt = m_refreshes;
    }
}

void RunReader::readProcesses(SQLite::Database& database) {
    StoredProcesses found;
    readWholeProcesses(database, fmt::format("revision > {}", m_last.revision), found);
    if (!m_run.rolledUp.empty()) {
        // Any of those that had not ended may have done so, and have been rolled up, since the last time.
        std::string running = "0";
        for (const Process& process : m_run.processes)
            if (!process.ended)
                running += fmt::format(",{}", int(process.storedAs.value_or(process.id)));
        readMembers(database, fmt::format("m.id > {}", m_last.process), found);
        readMembers(database, fmt::format("m.id IN ({})", running), found);
    }
    adopt(found);
    m_run.unlisted = m_last.process - std::ssize(m_run.processes);
}

void RunReader::readEvents(SQLite::Database& database, const std::string& condition) {
    const auto read = [&](Row row) {
        Event stored{row.text(),
                     {row.time(), row.time()},
                     ProcessId(row.integer()),
                     row.text(),
                     row.size(),
                     StackId(row.integer()),
                     row.integer(),
                     row.optional<Missing>()};
        m_last.event = std::max(m_last.event, stored.id);
        if (m_hasHoles) {
            const auto process = processStoredAs(std::int64_t(stored.process));
            if (!process)
                return;
            stored.process = *process;
        }
        m_masker.mask(stored);
        if (!m_older || !m_older->take(stored, m_masker))
            m_run.events.push_back(std::move(stored));
    };
    const std::string query = fmt::format(
        "SELECT kind, start_us, end_us, process, text, bytes, stack, id, {} FROM event WHERE {} ORDER BY id",
        m_older ? "NULL" : "missing", condition);
    forEachRow(database, query.c_str(), read);
}

void RunReader::readNames(SQLite::Database& database) {
    const auto readName = [&](Row row) {
        m_last.name = row.integer();
        m_names[m_last.name] = row.text();
    };
    forEachRow(database, "SELECT id, text FROM name WHERE id > ? ORDER BY id", readName, m_last.name);
}

/// The past of a series that is wanted only now has to be read too.
void RunReader::widenChoice(SQLite::Database& database, const SeriesChoice& choice) {
    if (std::exchange(m_choice, choice) == choice)
        return;
    std::vector<Slot> wanted;
    for (Slot& slot : m_slots) {
        if (!slot.wanted && slot.key && choice.includes(*slot.key)) {
            slot.wanted = true;
            wanted.push_back(slot);
        }
    }
    if (wanted.empty())
        return;
    m_last.recent = 0;
    if (m_run.info.overview)
        readPast(database, wanted);
    else
        m_last.chunk = m_storedPoints = 0;
}

void RunReader::readCatalogue(SQLite::Database& database, const SeriesChoice& choice, const std::string& condition) {
    const auto name = [&](std::int64_t id) -> const std::string& {
        requireSound(m_names.contains(id), "a name is missing");
        return m_names.at(id);
    };
    const auto readSeries = [&](Row row) {
        const std::int64_t id = row.integer();
        requireUnlessHoles(id == m_last.series + 1, "a series is missing");
        m_last.series = std::max(m_last.series, id);
        const std::string& dimensionKey = name(row.integer());
        const std::string& group = name(row.integer());
        const auto owner = processStoredAs(row.integer());
        requireUnlessHoles(owner.has_value(), "a process is missing");
        if (Series* taken = m_older && owner ? m_older->take(dimensionKey, group, *owner, m_masker) : nullptr) {
            m_slots.push_back({.id = id, .series = taken, .wanted = true});
            return;
        }
        const auto dimension = dimensionWithKey(dimensionKey);
        if (!owner || !dimension) {
            m_slots.push_back({id});
            return;
        }
        const SeriesKey key{*dimension, group, *owner};
        Series& series = seriesFor(key);
        m_slots.push_back({id, &m_run.series.find(key)->first, &series, choice.includes(key)});
    };
    forEachRow(database,
               fmt::format("SELECT id, dimension, name, process FROM series WHERE {} ORDER BY id", condition).c_str(),
               readSeries);
}

Series* RunReader::wantedSeries(std::int64_t id) {
    const auto slot = std::ranges::lower_bound(m_slots, id, {}, &Slot::id);
    const bool present = slot != m_slots.end() && slot->id == id;
    requireUnlessHoles(present, "a series is missing");
    if (!present || !slot->wanted)
        return nullptr;
    if (slot->key)
        m_parts[std::size_t(slot->key->process)].changedAt = m_refreshes;
    return slot->series;
}

void RunReader::holdChangedSeries() {
    m_parts.front().changedAt = m_refreshes;
    for (std::size_t id = 0; id < m_parts.size(); ++id) {
        const Process* process = m_run.process(ProcessId(id));
        if (m_parts[id].changedAt == m_refreshes)
            for (const auto& [key, series] : m_parts[id].series)
                series->holdUntil(process ? process->life.to : m_run.info.duration);
    }
}

void RunReader::bringUpToDate(Run& copy, Progress& progress) const {
    if (m_older || progress.refreshes == 0) {
        copy = m_run;
    } else {
        const auto extend = [](auto& items, std::size_t same, const auto& all) {
            items.resize(same);
            items.insert(items.end(), all.begin() + std::ptrdiff_t(same), all.end());
        };
        copy.info = m_run.info;
        copy.unlisted = m_run.unlisted;
        copy.rolledUp = m_run.rolledUp;
        copy.log = m_run.log;
        extend(copy.events, progress.events, m_run.events);
        extend(copy.censuses, copy.censuses.size(), m_run.censuses);
        extend(copy.objectNames.owners, copy.objectNames.owners.size(), m_run.objectNames.owners);
        extend(copy.objectNames.types, copy.objectNames.types.size(), m_run.objectNames.types);
        copy.processes.resize(m_run.processes.size());
        for (std::size_t id = 0; id < m_parts.size(); ++id) {
            if (m_parts[id].changedAt <= progress.refreshes)
                continue;
            if (id > 0)
                copy.processes[id - 1] = m_run.processes[id - 1];
            for (const auto& [key, series] : m_parts[id].series)
                copy.series[*key] = *series;
        }
    }
    // The marks come last, and may all change.
    const auto lastOther = std::find_if(m_run.events.rbegin(), m_run.events.rend(),
                                        [](const Event& each) { return each.kind != event::kMark; });
    progress = {m_refreshes, std::size_t(lastOther.base() - m_run.events.begin())};
}

// A chunk can repeat points that were read from its predecessor or as plain rows. Series::append skips those.
void RunReader::readPoints(SQLite::Database& database) {
    SQLite::Statement query(database, kChunkQuery);
    // Growing a long series step by step would need room for it twice. A count is only a hint, and a chunk takes a byte
    // for each point.
    if (m_detail == Detail::Full && m_last.chunk == 0)
        forEachRow(database,
                   "SELECT series, min(total(count), (SELECT page_count * page_size FROM pragma_page_count, "
                   "pragma_page_size)) FROM chunk GROUP BY series HAVING total(count) > 100000",
                   [&](Row row) {
                       if (Series* series = wantedSeries(row.integer()))
                           series->reserve(row.integer() / 20 * 21);
                   });
    const auto readSummary = [&](Row row) {
        m_last.chunk = row.integer();
        Series* series = wantedSeries(row.integer());
        m_storedPoints += std::min<std::int64_t>(row.integer(), 1 << 20);
        const std::vector<Point> outline = outlineOfChunk(row);
        if (!series || (!series->empty() && outline.back().time <= series->points().back().time))
            return;
        const std::size_t before = series->points().size();
        for (const Point& point : m_detail == Detail::Full ? readChunk(query, m_last.chunk) : outline)
            series->append(point);
        m_weightAdded += std::int64_t(series->points().size() - before);
    };
    forEachRow(database,
               fmt::format("SELECT id, series, count, {} FROM chunk WHERE id > ? ORDER BY id", kChunkOutline).c_str(),
               readSummary, m_last.chunk);
    const auto readRecent = [&](Row row) {
        m_last.recent = row.integer();
        if (Series* series = wantedSeries(row.integer())) {
            series->append(row.point());
            ++m_weightAdded;
        }
    };
    forEachRow(database, "SELECT id, series, time_us, bytes FROM recent WHERE id > ? ORDER BY id", readRecent,
               m_last.recent);
}

} // namespace tidemark

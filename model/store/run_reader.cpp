#include "model/store/run_reader.h"

#include "model/core/interpreters.h"
#include "model/core/kinds.h"
#include "model/core/runtime_heap.h"
#include "model/store/chunk.h"
#include "model/store/database.h"
#include "model/store/series_writer.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

constexpr std::size_t kManyProcesses = 500;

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
    if (!m_older && isOfOlderFormat(database))
        m_older.emplace();
    readInfo(database);
    m_run.info.path = m_path;
    readProcesses(database);
    readEvents(database);
    m_log.read(database, m_masker, m_run);
    readCatalogue(database, choice);
    readPoints(database);
    for (const Slot& slot : m_slots) {
        if (!slot.key)
            continue;
        const Process* process = m_run.process(slot.key->process);
        slot.series->holdUntil(process ? process->life.to : m_run.info.duration);
    }
    if (m_older)
        m_older->convert(m_run);
    else if (choice.censuses || choice.everything)
        m_censuses.read(database, m_masker, [this](std::int64_t id) { return processStoredAs(id); }, m_run);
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
    m_run.info = {row.text(), row.text(), row.text(),         row.optional<Time>(),
                  row.time(), row.time(), row.integer() != 0, recorderIsRunning(m_path, row.text()),
                  row.text(), row.size()};
    m_ticks = row.size().value_or(0);
    const auto* axis = std::ranges::find(kAxes, row.text(), &AxisInfo::key);
    requireSound(axis != kAxes.end(), "its axis is unknown");
    m_run.info.axis = Axis(axis - kAxes.begin());
    m_masker.mask(m_run.info);
    if (!database.tableExists("tier"))
        return;
    forEachRow(database, "SELECT until_us, width_us FROM tier ORDER BY until_us",
               [&](Row tier) { m_run.info.tiers.push_back({tier.time(), tier.time()}); });
    forEachRow(
        database, "SELECT 1 FROM event WHERE id > ? AND kind = ?", [&](Row) { m_thinned = true; }, m_last.event,
        std::string(event::kThinned));
}

void RunReader::requireUnlessThinned(bool present, const char* problem) const {
    requireSound(present || m_thinned, problem);
}

std::optional<ProcessId> RunReader::processStoredAs(std::int64_t id) const {
    if (id == 0)
        return ProcessId::Tree;
    const auto found = m_processes.find(id);
    return found == m_processes.end() ? std::nullopt : std::optional(found->second);
}

void RunReader::readProcesses(SQLite::Database& database) {
    const auto read = [&](Row row) {
        const std::int64_t id = row.integer();
        const auto [known, isNew] = m_processes.try_emplace(id, ProcessId(m_run.processes.size() + 1));
        requireSound(id >= 1 && id <= INT32_MAX, "a process is missing");
        requireUnlessThinned(known->second == ProcessId(id), "a process is missing");
        Process& p = isNew ? m_run.addProcess() : m_run.processes[std::size_t(known->second) - 1];
        if (p.id != ProcessId(id))
            p.storedAs = ProcessId(id);
        m_last.revision = std::max(m_last.revision, row.integer());
        const std::int64_t parent = row.integer();
        requireSound(parent >= 0 && parent < id, "a process is its own ancestor");
        // One that was written again after it had been dropped comes after its children.
        const ProcessId knownParent = processStoredAs(parent).value_or(ProcessId::Tree);
        p.parent = knownParent < p.id ? knownParent : ProcessId::Tree;
        p.pid = row.optional<int>();
        p.parentPid = row.optional<int>();
        p.name = row.text();
        p.command = row.text();
        p.life.from = row.time();
        p.life.to = std::max(p.life.from, row.time());
        p.bornInRun = row.integer() != 0;
        p.ended = row.integer() != 0;
        p.exitCode = row.optional<int>();
        p.signal = row.optional<int>();
        p.readings = row.size().value_or(0);
        if (const auto asOfTick = row.size())
            m_readingsBeforeTicks[p.id] = p.readings - *asOfTick;
        else
            m_readingsBeforeTicks.erase(p.id);
        p.peakRss = row.size();
        p.peakPss = row.size();
        p.peakUss = row.size();
        p.ageAtStart = row.time();
        m_masker.mask(p, m_run.info);
    };
    forEachRow(database,
               "SELECT id, revision, parent, pid, parent_pid, name, command, start_us, end_us, born_in_run, ended, "
               "exit_code, signal, readings, as_of_tick, peak_rss, peak_pss, peak_uss, age_at_start_us "
               "FROM process WHERE revision > ? ORDER BY id",
               read, m_last.revision);
    for (const auto& [id, readings] : m_readingsBeforeTicks) {
        Process& process = m_run.processes[static_cast<std::size_t>(id) - 1];
        process.life.to = std::max(process.life.from, m_run.info.duration);
        process.readings = readings + m_ticks;
    }
}

void RunReader::readEvents(SQLite::Database& database) {
    // Marks are the only events that can change, so they alone are read afresh.
    std::erase_if(m_run.events, [](const Event& e) { return e.kind == event::kMark; });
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
        if (m_thinned) {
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
        "SELECT kind, start_us, end_us, process, text, bytes, stack, id, {0} FROM event WHERE id > ? AND kind != "
        "'mark' "
        "UNION ALL SELECT kind, start_us, end_us, process, text, bytes, stack, id, {0} FROM event WHERE kind = 'mark'",
        m_older ? "NULL" : "missing");
    forEachRow(database, query.c_str(), read, m_last.event);
}

void RunReader::readCatalogue(SQLite::Database& database, const SeriesChoice& choice) {
    const auto readName = [&](Row row) {
        m_last.name = row.integer();
        m_names[m_last.name] = row.text();
    };
    forEachRow(database, "SELECT id, text FROM name WHERE id > ? ORDER BY id", readName, m_last.name);
    const auto name = [&](std::int64_t id) {
        requireSound(m_names.contains(id), "a name is missing");
        return m_names.at(id);
    };
    for (Slot& slot : m_slots) {
        if (!slot.wanted && slot.key && choice.includes(*slot.key)) {
            slot.wanted = true;
            m_last.chunk = m_last.recent = m_storedPoints = 0; // Its past has to be read too.
        }
    }
    const auto readSeries = [&](Row row) {
        const std::int64_t id = row.integer();
        requireUnlessThinned(id == std::ssize(m_slots) + 1, "a series is missing");
        const std::string dimensionKey = name(row.integer());
        const std::string group = name(row.integer());
        const auto owner = processStoredAs(row.integer());
        requireUnlessThinned(owner.has_value(), "a process is missing");
        const Process* process = m_run.process(owner.value_or(ProcessId::Tree));
        const bool spared = choice.sparing && m_run.processes.size() > kManyProcesses && process && process->ended &&
                            process->life.length() < kBriefLife;
        if (Series* taken =
                m_older && owner && !spared ? m_older->take(dimensionKey, group, *owner, m_masker) : nullptr) {
            m_slots.push_back({.id = id, .series = taken, .wanted = true});
            return;
        }
        const auto dimension = dimensionWithKey(dimensionKey);
        if (!owner || !dimension ||
            (spared && SeriesKey{*dimension, group, *owner} != SeriesKey::of(Metric::Rss, *owner))) {
            m_slots.push_back({id});
            return;
        }
        const SeriesKey key{*dimension, group, *owner};
        auto& [stored, series] = *m_run.series.try_emplace(key).first;
        m_slots.push_back({id, &stored, &series, choice.includes(key)});
    };
    forEachRow(database, "SELECT id, dimension, name, process FROM series WHERE id > ? ORDER BY id", readSeries,
               m_slots.empty() ? 0 : m_slots.back().id);
}

Series* RunReader::wantedSeries(std::int64_t id) {
    const auto slot = std::ranges::lower_bound(m_slots, id, {}, &Slot::id);
    const bool present = slot != m_slots.end() && slot->id == id;
    requireUnlessThinned(present, "a series is missing");
    return present && slot->wanted ? slot->series : nullptr;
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
        std::array outline{row.point(), row.point(), row.point(), row.point()};
        if (!series || (!series->empty() && outline.back().time <= series->points().back().time))
            return;
        std::ranges::sort(outline, {}, &Point::time);
        for (const Point& point :
             m_detail == Detail::Full ? readChunk(query, m_last.chunk) : std::vector(outline.begin(), outline.end()))
            series->append(point);
    };
    forEachRow(database,
               "SELECT id, series, count, first_us, first, lowest_us, lowest, highest_us, highest, last_us, last "
               "FROM chunk WHERE id > ? ORDER BY id",
               readSummary, m_last.chunk);
    const auto readRecent = [&](Row row) {
        m_last.recent = row.integer();
        if (Series* series = wantedSeries(row.integer()))
            series->append(row.point());
    };
    forEachRow(database, "SELECT id, series, time_us, bytes FROM recent WHERE id > ? ORDER BY id", readRecent,
               m_last.recent);
}

} // namespace tidemark

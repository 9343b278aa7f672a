#include "model/store/run_file.h"

#include "model/core/text.h"
#include "model/store/database.h"
#include "model/store/heap_tables.h"
#include "model/store/run_writer.h"
#include "model/store/stored_secrets.h"
#include "model/system/clock.h"

#include <filesystem>
#include <fmt/format.h>
#include <sqlite3.h>

namespace tidemark {
namespace {

template <typename... Values>
void changeRunFile(const std::string& path, const char* sql, const Values&... values) try {
    SQLite::Database database = openRunFile(path, Access::Write);
    executeSql(database, sql, values...);
} catch (...) {
    rethrowAbout(path, Access::Write);
}

} // namespace

// SQLite does the reading. Closing a descriptor of our own would drop the locks of every connection in this process.
bool hasDatabaseHeader(const std::string& path) try {
    constexpr std::string_view kHeader = "SQLite format 3";
    if (!std::filesystem::is_regular_file(path))
        return false;
    const SQLite::Database database(std::filesystem::absolute(path).string(), SQLite::OPEN_READONLY);
    sqlite3_file* file = nullptr;
    std::string header(kHeader.size(), ' ');
    return sqlite3_file_control(database.getHandle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)) ==
               SQLITE_OK &&
           file->pMethods->xRead(file, header.data(), int(header.size()), 0) == SQLITE_OK && header == kHeader;
} catch (const std::exception&) {
    return false;
}

bool isBeingRecorded(const std::string& path) try {
    if (!std::filesystem::is_regular_file(path))
        return false;
    SQLite::Database database = openRunFile(path, Access::Read);
    return recorderIsRunning(path, database.execAndGet("SELECT recorder FROM run").getString());
} catch (const std::exception&) {
    return false;
}

std::string freshRunPath(const std::string& folder, std::string_view programName) {
    std::string name(programName.substr(0, 40));
    std::ranges::replace_if(name, [](unsigned char c) { return c > 127 || !std::isalnum(c); }, '_');
    name += formatWallClock(readClock(CLOCK_REALTIME), "-%Y%m%d-%H%M%S");
    for (int copy = 1;; ++copy) {
        const auto path =
            std::filesystem::path(folder) / (name + (copy > 1 ? fmt::format("-{}", copy) : "") + ".tidemark");
        if (std::error_code unreadable; !std::filesystem::exists(path, unreadable))
            return path;
    }
}

void requireFreeForOutput(const std::string& path, Overwrite overwrite) {
    const AsInvokingUser user;
    requireReplaceable(path, overwrite);
    if (isBeingRecorded(path))
        throw Error(quote(path) + " is being recorded right now", "Stop that recording, or choose another name.");
}

Draft draftOutput(const std::string& path, Overwrite overwrite, unsigned mode) {
    return {path, mode, [=] { requireFreeForOutput(path, overwrite); }};
}

void writeOutput(const std::string& path, std::string_view bytes, Overwrite overwrite) {
    streamOutput(path, overwrite, [&](const auto& write) { write(bytes); });
}

void streamOutput(const std::string& path, Overwrite overwrite,
                  const std::function<void(const std::function<void(std::string_view)>&)>& produce) {
    constexpr std::size_t kPiece = 4 << 20; // Each is synced.
    std::optional<Draft> draft;
    if (path != "-")
        draft.emplace(path, Draft::kOrdinary, [=] { requireFreeForOutput(path, overwrite); });
    std::string waiting;
    const auto flush = [&] {
        draft ? draft->write(waiting) : writeToStandardOutput(waiting);
        waiting.clear();
    };
    produce([&](std::string_view piece) {
        if (waiting.append(piece).size() >= kPiece)
            flush();
    });
    flush();
    if (draft)
        draft->publish();
}

void saveRun(const std::string& path, const Run& run, Overwrite overwrite, const SpooledSeries& spooled) {
    Draft draft = draftOutput(path, overwrite, Draft::kPrivate);
    RunInfo info = run.info;
    info.live = false;
    RunWriter writer(draft.path(), info, path);
    Changes changes{.events = run.events, .log = *run.log, .duration = info.duration};
    for (const Process& process : run.processes)
        changes.processes[process.id] = {process};
    constexpr std::size_t kSamplesAtOnce = 1 << 16;
    std::int32_t seriesCount = 0;
    const auto addSeries = [&](const SeriesKey& key, const auto& points) {
        const auto id = SeriesId(++seriesCount);
        changes.newSeries.emplace_back(id, key);
        for (const Point& point : points) {
            changes.samples.push_back({id, point});
            if (changes.samples.size() == kSamplesAtOnce)
                writer.commit(std::exchange(changes, {.duration = info.duration}));
        }
    };
    for (const auto& [key, series] : run.series)
        addSeries(key, series.points());
    for (const auto& [key, points] : spooled)
        addSeries(key, points.items());
    if (run.heap) {
        changes.stackInterval = info.stackInterval;
        changes.frames = run.heap->stacks->frames;
        changes.stackNodes = run.heap->stacks->nodes;
        changes.threadNames = {kImportedThread};
        changes.heapSnapshots = run.heap->snapshots;
        changes.allocated = run.heap->allocated;
    }
    changes.objectNames = run.objectNames;
    for (const auto& census : run.censuses)
        changes.censuses.push_back(*census);
    writer.commit(std::move(changes));
    writer.finish(info.complete, info.endReason);
    draft.publish();
}

void copyRun(const std::string& source, const std::string& path, Overwrite overwrite) try {
    Draft draft = draftOutput(path, overwrite, Draft::kPrivate);
    SQLite::Database original = openRunFile(source, Access::Read);
    executeSql(original, "VACUUM INTO ?", std::filesystem::absolute(draft.path()).string());
    {
        SQLite::Database copy = openRunFile(draft.path(), Access::Write);
        maskStoredSecrets(copy);
    }
    draft.publish();
} catch (...) {
    rethrowAbout(path, Access::Write);
}

void sendRequest(const std::string& path, const std::string& action) {
    changeRunFile(path, "INSERT INTO request (action) VALUES (?)", action);
}

std::optional<TimeRange> lifeOfLastWithPid(const std::string& path, int pid) try {
    SQLite::Database database = openRunFile(path, Access::Read);
    std::optional<TimeRange> life;
    forEachRow(
        database,
        "SELECT start_us, end_us FROM process WHERE pid = ?1 AND ended UNION ALL "
        "SELECT start_us, start_us + length_us FROM member WHERE pid = ?1 ORDER BY 1 DESC LIMIT 1",
        [&](Row row) { life = {row.time(), row.time()}; }, pid);
    return life;
} catch (...) {
    rethrowAbout(path, Access::Read);
}

void renameRun(const std::string& path, const std::string& name) {
    changeRunFile(path, "INSERT INTO event (kind, start_us, end_us, text) VALUES (?, 0, 0, ?)",
                  std::string(event::kName), validUtf8(name));
}

void addMark(const std::string& path, Time time, const std::string& text) {
    changeRunFile(path, "INSERT INTO event (kind, start_us, end_us, text) VALUES ('mark', ?1, ?1, ?2)",
                  std::max(time, Time::zero()), validUtf8(text));
}

void renameMark(const std::string& path, std::int64_t id, const std::string& text) {
    changeRunFile(path, "UPDATE event SET text = ? WHERE id = ? AND kind = 'mark'", validUtf8(text), id);
}

void deleteMark(const std::string& path, std::int64_t id) {
    changeRunFile(path, "DELETE FROM event WHERE id = ? AND kind = 'mark'", id);
}

} // namespace tidemark

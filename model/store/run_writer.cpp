#include "model/store/run_writer.h"

#include "model/core/text.h"
#include "model/core/version.h"
#include "model/store/brief_processes.h"
#include "model/store/census_tables.h"
#include "model/store/database.h"
#include "model/store/disk_room.h"
#include "model/store/heap_tables.h"
#include "model/store/log_table.h"
#include "model/store/schema.h"
#include "model/store/size_keeper.h"
#include "model/system/live_mark.h"
#include "model/system/output_file.h"

#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/vfs.h>
#include <thread>
#include <unistd.h>

namespace tidemark {
namespace {

/// Without a WAL, a commit has to wait for every reader, and giving up would end the recording.
constexpr int kLongestWaitMs = 600'000;

} // namespace

struct RunWriter::State {
    State(const std::string& file, std::string shownAs, bool isLive)
        : path(std::filesystem::weakly_canonical(file)), name(std::move(shownAs)), live(isLive),
          place(::open(path.c_str(), O_PATH | O_CLOEXEC)), database(path, SQLite::OPEN_READWRITE, kLongestWaitMs) {}

    void shareWithViewers();
    void followRename();
    void writeProcesses(const Changes& changes);
    void writeEvents(const Changes& changes);
    void keepWithinLimits();
    void requireRoomOnDisk() const;
    void leaveWal();
    SQLite::Statement& prepared(const char* sql) { return statements.try_emplace(sql, database, sql).first->second; }

    std::string path;
    std::string name;
    bool live;
    Descriptor place; ///< Tells where the file is. Closing any other kind of descriptor would drop SQLite's locks.
    Descriptor liveMark;
    SQLite::Database database;
    NameTable names{database};
    SeriesWriter series{database, names};
    LogWriter log{database};
    RollUp rollUp{database, series};
    std::optional<BriefProcesses> briefProcesses;
    // What every commit runs is prepared once, as parsing it would cost more than running it.
    std::map<const char*, SQLite::Statement> statements;
    std::optional<SizeKeeper> sizeKeeper;
    Bytes maxSize = 0;
    Time duration{};
    std::int64_t revision = 0;
    std::int64_t lastRequest = 0;
};

void RunWriter::State::shareWithViewers() {
    struct statfs system{};
    if (live)
        liveMark = markAsLive(path);
    if (live && fstatfs(place.number(), &system) == 0 && !isNetworkFileSystem(system.f_type))
        database.exec(
            "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304; PRAGMA wal_autocheckpoint = 256");
    // Commits only append, so a larger cache would slowly fill with pages that are never read again.
    database.exec(live ? "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256" : "PRAGMA synchronous = NORMAL");
}

/// SQLite finds a WAL by its database's name. So all of it goes into the file, and a new one starts at the new name.
void RunWriter::State::followRename() {
    namespace fs = std::filesystem;
    const fs::path link = place.link();
    std::error_code problem;
    if (fs::equivalent(link, path, problem))
        return;
    statements.clear();
    series.dropStatements();
    database.setBusyTimeout(1000);
    int frames = 0;
    int copied = 0;
    sqlite3_wal_checkpoint_v2(database.getHandle(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, &frames, &copied);
    database.setBusyTimeout(kLongestWaitMs);
    const fs::path moved = fs::read_symlink(link, problem);
    if (!fs::equivalent(link, moved, problem))
        throw Error(quote(name) + " was deleted or moved to another file system while it was being recorded");
    if (copied < frames) // A reader is in the way. The old WAL serves until the next commit.
        return;
    database = SQLite::Database(moved.string(), SQLite::OPEN_READWRITE, kLongestWaitMs);
    if (!fs::exists(path, problem))
        for (const char* part : {"-wal", "-shm"})
            fs::remove(path + part, problem);
    if (!fs::equivalent(name, moved, problem))
        name = moved;
    path = moved;
    shareWithViewers();
}

RunWriter::RunWriter(const std::string& path, const RunInfo& info, const std::string& name, Bytes maxSize) try
    : m_state(std::make_unique<State>(path, name.empty() ? path : name, info.live)) {
    SQLite::Database& database = m_state->database;
    m_state->maxSize = maxSize;
    if (maxSize > 0)
        m_state->sizeKeeper.emplace(database, m_state->names, m_state->series, m_state->rollUp, info.interval);
    if (info.live)
        m_state->briefProcesses.emplace(m_state->rollUp);
    // The tables go into the file itself before the WAL exists, so that a copy without the WAL is still a run.
    database.exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = OFF");
    migrate(database);
    executeSql(database,
               "INSERT INTO run (command, source, host, written_by, started_at_us, interval_us, recorder, axis) "
               "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
               validUtf8(info.command), info.source, validUtf8(info.host), std::string("Tidemark ") + version(),
               info.startedAt, info.interval,
               info.live ? std::optional(recorderIdentity(path, getpid())) : std::nullopt,
               std::string(infoOf(info.axis).key));
    // A draft gets its WAL when it gets its name.
    if (name.empty())
        m_state->shareWithViewers();
} catch (...) {
    rethrowAbout(name.empty() ? path : name, Access::Write);
}

std::string RunWriter::path() const {
    return m_state->path;
}

RunWriter::~RunWriter() = default;

void RunWriter::State::writeProcesses(const Changes& changes) {
    if (changes.processes.empty())
        return;
    SQLite::Statement& replace = prepared("REPLACE INTO process VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
    for (const auto& [id, update] : changes.processes) {
        const Process& p = update.process;
        bound(replace, id, revision, p.parent, p.pid, p.parentPid, validUtf8(p.name), validUtf8(p.command), p.life.from,
              update.asOfTick ? std::nullopt : std::optional(p.life.to), p.bornInRun, p.ended, p.exitCode, p.signal,
              p.readings, update.asOfTick, p.peakRss, p.peakPss, p.peakUss, p.ageAtStart)
            .exec();
    }
}

void RunWriter::State::writeEvents(const Changes& changes) {
    insertEach(database, "INSERT INTO event VALUES (NULL,?,?,?,?,?,?,?,?)", changes.events, [](const Event& e) {
        return std::tuple(e.kind, e.when.from, e.when.to, e.process, validUtf8(e.text), e.bytes, e.stack, e.missing);
    });
}

void RunWriter::State::keepWithinLimits() {
    if (!sizeKeeper)
        return;
    SQLite::Statement& query = prepared("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    bound(query).executeStep();
    const Bytes size = Row(query).integer();
    query.reset();
    const auto disk = live ? diskRoomOf(place.number()) : std::nullopt;
    const Bytes limit = std::min(maxSize, (disk ? disk->limitFor(size) : std::nullopt).value_or(maxSize));
    if (!SizeKeeper::isFull(size, limit))
        return;
    if (disk && disk->free - disk->reserve() < size)
        throw Error(fmt::format("{} has reached its limit, and its disk is too full to thin it", quote(name)),
                    "Free some space, or give a smaller --max-file-size.");
    sizeKeeper->shrinkBelow(limit, duration);
}

void RunWriter::State::requireRoomOnDisk() const {
    if (const auto disk = live ? diskRoomOf(place.number()) : std::nullopt; disk && disk->isUsedUp())
        throw Error(fmt::format("the disk of {} is nearly full, and a recording leaves its last {} alone", quote(name),
                                formatSize(double(disk->reserve()))),
                    "Free some space, or record to another disk.");
}

void RunWriter::commit(Changes changes) try {
    State& state = *m_state;
    state.followRename();
    state.requireRoomOnDisk();
    SQLite::Transaction transaction(state.database, SQLite::TransactionBehavior::IMMEDIATE);
    ++state.revision;
    if (state.briefProcesses)
        state.briefProcesses->sift(changes);
    state.writeProcesses(changes);
    state.series.add(changes);
    if (!state.sizeKeeper || state.sizeKeeper->keepsStacks())
        writeHeapChanges(state.database, state.names, changes);
    if (!state.sizeKeeper || state.sizeKeeper->keepsCensuses())
        writeCensuses(state.database, state.names, changes);
    state.writeEvents(changes);
    state.log.add(changes.log);
    bound(state.prepared("UPDATE run SET duration_us = ?, ticks = ?, started_at_us = coalesce(?, started_at_us)"),
          changes.duration, changes.ticks, changes.startedAt)
        .exec();
    state.duration = std::max(state.duration, changes.duration);
    state.keepWithinLimits();
    transaction.commit();
} catch (...) {
    rethrowAbout(m_state->name, Access::Write);
}

std::vector<std::string> RunWriter::takeRequests() try {
    std::vector<std::string> actions;
    SQLite::Statement& query = m_state->prepared("SELECT id, action FROM request WHERE id > ? ORDER BY id");
    for (bound(query, m_state->lastRequest); query.executeStep();) {
        Row row(query);
        m_state->lastRequest = row.integer();
        actions.push_back(row.text());
    }
    return actions;
} catch (...) {
    rethrowAbout(m_state->name, Access::Write);
}

bool RunWriter::heldUp() {
    int frames = 0;
    int copied = 0;
    return sqlite3_wal_checkpoint_v2(m_state->database.getHandle(), nullptr, SQLITE_CHECKPOINT_PASSIVE, &frames,
                                     &copied) == SQLITE_OK &&
           copied < frames;
}

/// Leaving WAL mode needs the file to ourselves, and viewers hold it for moments only. If one never lets go,
/// the checkpoint has still put everything into the main file.
void RunWriter::State::leaveWal() {
    database.setBusyTimeout(1000);
    database.tryExec("PRAGMA wal_checkpoint(TRUNCATE)");
    for (int attempt = 0; attempt < 200 && database.tryExec("PRAGMA journal_mode = DELETE") != SQLite::OK; ++attempt)
        std::this_thread::sleep_for(10ms);
}

void RunWriter::finish(bool complete, const std::string& endReason) try {
    State& state = *m_state;
    state.followRename();
    SQLite::Transaction transaction(state.database, SQLite::TransactionBehavior::IMMEDIATE);
    if (state.briefProcesses)
        state.briefProcesses->finish();
    state.series.fold();
    state.keepWithinLimits();
    executeSql(state.database, "UPDATE run SET complete = ?, end_reason = ?, recorder = NULL", complete, endReason);
    state.database.exec("DELETE FROM request; PRAGMA incremental_vacuum");
    transaction.commit();
    state.leaveWal();
} catch (...) {
    rethrowAbout(m_state->name, Access::Write);
}

} // namespace tidemark

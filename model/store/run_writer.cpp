#include "model/store/run_writer.h"

#include "model/core/text.h"
#include "model/core/version.h"
#include "model/store/database.h"
#include "model/store/heap_tables.h"
#include "model/store/schema.h"
#include "model/store/series_writer.h"

#include <filesystem>
#include <sqlite3.h>
#include <thread>
#include <unistd.h>

namespace tidemark {
namespace {

/// A commit holds at most 64 KiB of output, so a run keeps at most the last 16 MiB.
constexpr std::int64_t kOutputRowsKept = 256;

} // namespace

struct RunWriter::State {
    explicit State(const std::string& file)
        : path(file), database(std::filesystem::absolute(file).string(), SQLite::OPEN_READWRITE, 10'000) {}

    void writeProcesses(const Changes& changes);
    void writeEvents(const Changes& changes);
    void leaveWal();
    SQLite::Statement& prepared(const char* sql) { return statements.try_emplace(sql, database, sql).first->second; }

    std::string path;
    SQLite::Database database;
    NameTable names{database};
    SeriesWriter series{database, names};
    // What every commit runs is prepared once, as parsing it would cost more than running it.
    std::map<const char*, SQLite::Statement> statements;
    std::int64_t revision = 0;
    std::int64_t lastRequest = 0;
};

RunWriter::RunWriter(const std::string& path, const RunInfo& info) try : m_state(std::make_unique<State>(path)) {
    SQLite::Database& database = m_state->database;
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
    if (info.live)
        database.exec(
            "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304; PRAGMA wal_autocheckpoint = 256");
    database.exec("PRAGMA synchronous = NORMAL");
} catch (...) {
    rethrowAbout(path, Access::Write);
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
    insertEach(database, "INSERT INTO event VALUES (NULL,?,?,?,?,?,?,?)", changes.events, [](const Event& e) {
        return std::tuple(e.kind, e.when.from, e.when.to, e.process, validUtf8(e.text), e.bytes, e.stack);
    });
    if (!changes.output.empty()) {
        executeSql(database, "INSERT INTO output (bytes) VALUES (?)", std::span<const char>(changes.output));
        executeSql(database, "DELETE FROM output WHERE id <= ?", database.getLastInsertRowid() - kOutputRowsKept);
    }
}

void RunWriter::commit(const Changes& changes) try {
    State& state = *m_state;
    SQLite::Transaction transaction(state.database, SQLite::TransactionBehavior::IMMEDIATE);
    ++state.revision;
    state.writeProcesses(changes);
    state.series.add(changes);
    writeHeapChanges(state.database, state.names, changes);
    state.writeEvents(changes);
    bound(state.prepared("UPDATE run SET duration_us = ?, ticks = ?, started_at_us = coalesce(?, started_at_us)"),
          changes.duration, changes.ticks, changes.startedAt)
        .exec();
    transaction.commit();
} catch (...) {
    rethrowAbout(m_state->path, Access::Write);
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
    rethrowAbout(m_state->path, Access::Write);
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
    SQLite::Transaction transaction(state.database, SQLite::TransactionBehavior::IMMEDIATE);
    state.series.fold();
    executeSql(state.database, "UPDATE run SET complete = ?, end_reason = ?, recorder = NULL", complete, endReason);
    state.database.exec("DELETE FROM request; PRAGMA incremental_vacuum");
    transaction.commit();
    state.leaveWal();
} catch (...) {
    rethrowAbout(m_state->path, Access::Write);
}

} // namespace tidemark

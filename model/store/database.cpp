#include "model/store/database.h"

#include "model/core/text.h"
#include "model/store/chunk.h"
#include "model/store/schema.h"
#include "model/system/live_mark.h"
#include "model/system/proc.h"

#include <filesystem>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tidemark {
namespace {

constexpr int kBusyTimeoutMs = 3000;

std::string uriOf(const std::string& path, const char* query) {
    std::string uri = "file://";
    for (const char c : std::filesystem::absolute(path).string())
        uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02x}", int(c)) : std::string(1, c);
    return uri + query;
}

/// A run from a stranger is only data: its schema may run no triggers, views or risky functions.
SQLite::Database connect(const std::string& uri, int flags, const char* firstStatement = "") {
    SQLite::Database database(uri, flags | SQLite::OPEN_URI | SQLite::OPEN_NOMUTEX, kBusyTimeoutMs);
    database.exec(firstStatement);
    sqlite3_db_config(database.getHandle(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    for (const int option :
         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW})
        sqlite3_db_config(database.getHandle(), option, 0, nullptr);
    database.exec("PRAGMA cell_size_check = ON; PRAGMA schema_version");
    return database;
}

SQLite::Database connectToRead(const std::string& path) {
    try {
        // Where we may write, closing the last connection tidies away the WAL that a killed recorder left.
        return connect(uriOf(path, ""), SQLite::OPEN_READWRITE);
    } catch (const SQLite::Exception& problem) {
        if (problem.getErrorCode() != SQLITE_CANTOPEN && problem.getErrorCode() != SQLITE_READONLY)
            throw;
    }
    // In a read-only folder, SQLite cannot make the index of a WAL. One that takes the file for its own, without
    // locks, keeps that in memory. With no WAL to read, the file has to be declared unchanging.
    std::error_code missing;
    if (access((std::filesystem::canonical(path, missing).string() + "-wal").c_str(), R_OK) == 0)
        return connect(uriOf(path, "?vfs=unix-none"), SQLite::OPEN_READONLY, "PRAGMA locking_mode = EXCLUSIVE");
    return connect(uriOf(path, "?immutable=1"), SQLite::OPEN_READONLY);
}

} // namespace

SQLite::Database openRunFile(const std::string& path, Access access) {
    if (::access(path.c_str(), access == Access::Write ? R_OK | W_OK : R_OK) != 0)
        throw Error(
            fmt::format("cannot {} {}: {}", access == Access::Write ? "change" : "read", quote(path), errnoText(errno)),
            "Check the file's name and permissions.");
    SQLite::Database database =
        access == Access::Read ? connectToRead(path) : connect(uriOf(path, ""), SQLite::OPEN_READWRITE);
    const int format = database.execAndGet("PRAGMA user_version").getInt();
    if (database.execAndGet("PRAGMA application_id").getInt() != kApplicationId || format < 1)
        throw Error(quote(path) + " is an SQLite database, but not a Tidemark run", "Choose a .tidemark file.");
    const int newest = static_cast<int>(formatSteps().size());
    if (format > newest) {
        std::string writer = "a newer Tidemark";
        if (database.execAndGet("SELECT count(*) FROM pragma_table_info('run') WHERE name = 'written_by'").getInt())
            forEachRow(database, "SELECT written_by FROM run LIMIT 1",
                       [&](Row row) { writer += " (" + printable(row.text()) + ")"; });
        throw Error(fmt::format("{} was written by {} in format version {}, and this one reads up to version {}",
                                quote(path), writer, format, newest),
                    "Upgrade Tidemark to open it.");
    }
    return database;
}

std::string recorderIdentity(const std::string& path, int pid) {
    const Proc proc;
    const auto process = proc.stat(pid);
    struct stat file{};
    if (!process || process->state == 'Z' || ::stat(path.c_str(), &file) != 0)
        return {};
    return fmt::format("{} {} {} {}", pid, process->startTicks, file.st_ino, proc.value("sys/kernel/random/boot_id"));
}

bool recorderIsRunning(const std::string& path, const std::string& identity) {
    std::string_view rest = identity;
    const auto pid = parseInteger(takeWord(rest));
    // The identity serves where the mark cannot be seen, and for a recorder of format 1, which sets none.
    return pid && (isMarkedAsLive(path) || recorderIdentity(path, static_cast<int>(*pid)) == identity);
}

void rethrowAbout(const std::string& path, Access access) {
    try {
        throw;
    } catch (const Error&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& problem) {
        const auto* sql = dynamic_cast<const SQLite::Exception*>(&problem);
        const int code = sql ? sql->getErrorCode() : SQLITE_CORRUPT;
        if (code == SQLITE_NOMEM)
            throw std::bad_alloc();
        if (code == SQLITE_FULL)
            throw Error(fmt::format("cannot write {}: the disk is full", quote(path)),
                        "Free some space, or choose another disk.");
        if (code == SQLITE_BUSY)
            throw Error(quote(path) + " is locked by another program", "Close that program and try again.");
        if (access == Access::Write)
            throw Error(fmt::format("cannot write {}: {}", quote(path), problem.what()),
                        "Check the disk's free space, the folder's permissions and the file size limit.");
        throw Error(fmt::format("{} is truncated or damaged: {}", quote(path), printable(problem.what())),
                    "Copy it again from where it was recorded, with its -wal file if it has one.");
    }
}

Time Row::time() {
    return plausible({Time(integer()), 0}).time;
}

Point Row::point() {
    const Time when(integer());
    return plausible({when, integer()});
}

std::optional<Bytes> Row::size() {
    const auto bytes = optional<Bytes>();
    return bytes && plausible({{}, *bytes}).known() ? bytes : std::nullopt;
}

} // namespace tidemark

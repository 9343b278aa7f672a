#include "model/store/database.h"

#include "model/core/text.h"
#include "model/store/chunk.h"
#include "model/store/schema.h"
#include "model/system/proc.h"

#include <SQLiteCpp/Backup.h>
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
SQLite::Database connect(const std::string& uri, int flags) {
    SQLite::Database database(uri, flags | SQLite::OPEN_URI | SQLite::OPEN_NOMUTEX, kBusyTimeoutMs);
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
        // A file still marked as WAL cannot be opened in a read-only folder unless declared unchanging.
        if (problem.getErrorCode() != SQLITE_CANTOPEN && problem.getErrorCode() != SQLITE_READONLY)
            throw;
        return connect(uriOf(path, "?immutable=1"), SQLite::OPEN_READONLY);
    }
}

/// Migrates the file itself where that is allowed, and a private copy otherwise.
SQLite::Database upgraded(SQLite::Database database) {
    try {
        migrate(database);
        return database;
    } catch (const SQLite::Exception& problem) {
        if (problem.getErrorCode() != SQLITE_READONLY && problem.getErrorCode() != SQLITE_CANTOPEN)
            throw;
    }
    SQLite::Database copy = connect("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    SQLite::Backup(copy, database).executeStep();
    migrate(copy);
    return copy;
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
    if (format < newest)
        return upgraded(std::move(database));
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
    return pid && recorderIdentity(path, static_cast<int>(*pid)) == identity;
}

void rethrowAbout(const std::string& path, Access access) {
    try {
        throw;
    } catch (const Error&) {
        throw;
    } catch (const std::exception& problem) {
        const auto* sql = dynamic_cast<const SQLite::Exception*>(&problem);
        const int code = sql ? sql->getErrorCode() : SQLITE_CORRUPT;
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

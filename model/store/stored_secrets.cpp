#include "model/store/stored_secrets.h"

#include "model/core/text.h"
#include "model/store/older_formats.h"
#include "model/store/schema.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// A member has neither text where it is its role's.
void maskCommands(SQLite::Database& database, Masker& masker, const RunInfo& info, const char* table) {
    std::vector<Process> processes;
    const auto read = [&](Row row) {
        processes.push_back({.id = ProcessId(row.integer()), .name = row.text(), .command = row.text()});
        masker.mask(processes.back(), info);
    };
    forEachRow(database,
               fmt::format("SELECT id, name, command FROM {} WHERE coalesce(name, command) NOT NULL ORDER BY id", table)
                   .c_str(),
               read);
    const std::string update = fmt::format(
        "UPDATE {} SET name = iif(name IS NULL, NULL, ?), command = iif(command IS NULL, NULL, ?) WHERE id = ?", table);
    insertEach(database, update.c_str(), processes,
               [](const Process& process) { return std::tuple(process.name, process.command, process.id); });
}

/// Formats 1 and 2 kept output in pieces, and a secret may lie across two.
void maskOlderOutput(SQLite::Database& database, Masker& masker) {
    std::string output;
    forEachRow(database, "SELECT bytes FROM output ORDER BY id", [&](Row row) { output += row.text(); });
    if (output.empty())
        return;
    std::string masked;
    for (const std::string_view line : split(output, '\n'))
        masked += masker.masked(line, Masker::Text::Log) + "\n";
    masked.pop_back();
    database.exec("DELETE FROM output");
    executeSql(database, "INSERT INTO output (bytes) VALUES (?)", std::span<const char>(masked));
}

} // namespace

void maskPaths(SQLite::Database& database, Masker& masker, const char* table, const char* column, const char* where) {
    std::map<std::string, std::string> masked;
    forEachRow(database, fmt::format("SELECT {} FROM {} WHERE {}", column, table, where).c_str(), [&](Row row) {
        const std::string path = row.text();
        if (std::string safe = masker.masked(path, Masker::Text::Path); safe != path)
            masked[path] = std::move(safe);
    });
    insertEach(database, fmt::format("UPDATE {0} SET {1} = ?2 WHERE {1} = ?1", table, column).c_str(), masked,
               std::identity());
}

void maskStoredSecrets(SQLite::Database& database) {
    Masker masker;
    SQLite::Transaction transaction(database);

    RunInfo info;
    forEachRow(database, "SELECT command, source FROM run", [&](Row row) { info = {row.text(), row.text()}; });
    masker.mask(info);
    executeSql(database, "UPDATE run SET command = ?", info.command);

    maskCommands(database, masker, info, "process");
    for (const char* table : isIndexed(database) ? std::vector{"role", "member"} : std::vector<const char*>())
        maskCommands(database, masker, info, table);

    std::vector<Event> events;
    forEachRow(database, "SELECT kind, text, id FROM event ORDER BY id", [&](Row row) {
        events.push_back({.kind = row.text(), .text = row.text(), .id = row.integer()});
        masker.mask(events.back());
    });
    insertEach(database, "UPDATE event SET text = ? WHERE id = ?", events,
               [](const Event& event) { return std::tuple(event.text, event.id); });

    std::vector<std::pair<std::string, std::int64_t>> lines;
    const auto maskLine = [&](Row row) {
        const std::string text = masker.masked(row.text(), Masker::Text::Log);
        lines.emplace_back(text, row.integer());
    };
    if (database.tableExists("log")) {
        forEachRow(database, "SELECT text, id FROM log", maskLine);
        insertEach(database, "UPDATE log SET text = ? WHERE id = ?", lines, std::identity());
    }

    if (isOfOlderFormat(database)) {
        maskOlderNames(database, masker);
        maskOlderOutput(database, masker);
    } else {
        maskPaths(database, masker, "owner", "name");
        maskPaths(database, masker, "link", "text");
    }

    transaction.commit();
    database.exec("VACUUM");
}

} // namespace tidemark

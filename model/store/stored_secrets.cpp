#include "model/store/stored_secrets.h"

#include "model/store/older_formats.h"

#include <fmt/format.h>

namespace tidemark {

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

    std::vector<Process> processes;
    forEachRow(database, "SELECT id, name, command FROM process ORDER BY id", [&](Row row) {
        processes.push_back({.id = ProcessId(row.integer()), .name = row.text(), .command = row.text()});
        masker.mask(processes.back(), info);
    });
    insertEach(database, "UPDATE process SET name = ?, command = ? WHERE id = ?", processes,
               [](const Process& process) { return std::tuple(process.name, process.command, process.id); });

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
    } else {
        maskPaths(database, masker, "owner", "name");
        maskPaths(database, masker, "link", "text");
    }

    transaction.commit();
    database.exec("VACUUM");
}

} // namespace tidemark

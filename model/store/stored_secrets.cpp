#include "model/store/stored_secrets.h"

#include "model/core/masking.h"

namespace tidemark {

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

    // Series of several dimensions may share a name, and it goes if any of them masks it.
    std::map<std::int64_t, std::string> names;
    const auto readName = [&](Row row) {
        const SeriesKey stored{row.text(), row.text()};
        SeriesKey key = stored;
        masker.mask(key);
        if (key != stored)
            names[row.integer()] = key.group;
    };
    forEachRow(database,
               "SELECT d.text, n.text, n.id FROM series s JOIN name d ON d.id = s.dimension JOIN name n ON n.id = "
               "s.name ORDER BY s.id",
               readName);
    insertEach(database, "UPDATE name SET text = ?2 WHERE id = ?1", names, std::identity());

    transaction.commit();
    database.exec("VACUUM");
}

} // namespace tidemark

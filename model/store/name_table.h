// Stores each long text once: the names of groups, functions, files and modules.
#pragma once

#include "model/core/text.h"
#include "model/store/database.h"

#include <unordered_map>

namespace tidemark {

class NameTable {
public:
    explicit NameTable(SQLite::Database& database) : m_database(database) {}

    std::int64_t idOf(const std::string& text) {
        const auto [entry, isNew] = m_ids.try_emplace(text, m_lastId + 1);
        if (isNew)
            executeSql(m_database, "INSERT INTO name VALUES (?, ?)", ++m_lastId, validUtf8(text));
        return entry->second;
    }

    void dropUnused() {
        m_database.exec(
            "DELETE FROM name WHERE id NOT IN (SELECT dimension FROM series UNION SELECT name FROM series UNION "
            "SELECT function FROM frame UNION SELECT file FROM frame UNION SELECT module FROM frame UNION "
            "SELECT name FROM line)");
        m_ids.clear();
        forEachRow(m_database, "SELECT text, id FROM name", [&](Row row) {
            const std::string text = row.text();
            m_ids[text] = row.integer();
        });
    }

private:
    SQLite::Database& m_database;
    std::unordered_map<std::string, std::int64_t> m_ids;
    std::int64_t m_lastId = 0;
};

} // namespace tidemark

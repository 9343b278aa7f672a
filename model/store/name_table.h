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
        const auto [entry, isNew] = m_ids.try_emplace(text, m_ids.size() + 1);
        if (isNew)
            executeSql(m_database, "INSERT INTO name VALUES (?, ?)", entry->second, validUtf8(text));
        return entry->second;
    }

private:
    SQLite::Database& m_database;
    std::unordered_map<std::string, std::int64_t> m_ids;
};

} // namespace tidemark

// Opening run files safely, and the small vocabulary in which the store speaks SQL.
#pragma once

#include "model/core/error.h"
#include "model/core/run.h"

#include <SQLiteCpp/SQLiteCpp.h>

namespace tidemark {

enum class Access { Read, Write };

/// Checks that `path` is a run. Throws a message that names the cause. An older format is used as it is: it may be
/// read-only, still being written, or shared with someone who has the older release.
/// Keep the connection only briefly: an open one stops a recorder from folding its WAL into the file.
SQLite::Database openRunFile(const std::string& path, Access access);

/// Names this process and the file that it writes, so that a copy of a live file does not pass for live.
std::string recorderIdentity(const std::string& path, int pid);
bool recorderIsRunning(const std::string& path, const std::string& identity);

/// Turns the exception being handled into an Error about `path`.
[[noreturn]] void rethrowAbout(const std::string& path, Access access);

inline void bindValue(SQLite::Statement& statement, int index, const std::string& text) {
    statement.bind(index, text);
}
inline void bindValue(SQLite::Statement& statement, int index, std::int64_t number) {
    statement.bind(index, number);
}
inline void bindValue(SQLite::Statement& statement, int index, Time time) {
    statement.bind(index, std::int64_t(time.count()));
}
inline void bindValue(SQLite::Statement& statement, int index, std::span<const char> bytes) {
    statement.bind(index, static_cast<const void*>(bytes.empty() ? "" : bytes.data()), static_cast<int>(bytes.size()));
}
/// An id of 0 means none, and is stored as NULL.
template <typename Id>
    requires std::is_enum_v<Id>
void bindValue(SQLite::Statement& statement, int index, Id id) {
    id == Id{} ? statement.bind(index) : statement.bind(index, static_cast<std::int64_t>(id));
}
template <typename T>
void bindValue(SQLite::Statement& statement, int index, const std::optional<T>& value) {
    value ? bindValue(statement, index, *value) : statement.bind(index);
}

/// Rewinds a statement and binds its parameters in order.
template <typename... Values>
SQLite::Statement& bound(SQLite::Statement& statement, const Values&... values) {
    statement.tryReset();
    [[maybe_unused]] int index = 0;
    (bindValue(statement, ++index, values), ...);
    return statement;
}

template <typename... Values>
void executeSql(SQLite::Database& database, const char* sql, const Values&... values) {
    SQLite::Statement statement(database, sql);
    bound(statement, values...).exec();
}

/// Runs `sql` for each item, with the tuple that `valuesOf` makes of it.
template <typename Items, typename ValuesOf>
void insertEach(SQLite::Database& database, const char* sql, const Items& items, ValuesOf valuesOf) {
    if (items.empty())
        return;
    SQLite::Statement statement(database, sql);
    for (const auto& item : items)
        std::apply([&](const auto&... values) { bound(statement, values...).exec(); }, valuesOf(item));
}

/// Reads the columns of a statement's current row from left to right.
class Row {
public:
    explicit Row(SQLite::Statement& statement) : m_statement(statement) {}

    std::string text() { return next().getString(); }
    std::int64_t integer() { return next().getInt64(); }
    /// These three refuse values that no recording could hold.
    Time time();
    Point point();
    std::optional<Bytes> size();
    template <typename T>
    std::optional<T> optional() {
        const SQLite::Column column = next();
        return column.isNull() ? std::nullopt : std::optional(T(column.getInt64()));
    }

private:
    SQLite::Column next() { return m_statement.getColumn(m_index++); }

    SQLite::Statement& m_statement;
    int m_index = 0;
};

template <typename Visit, typename... Values>
void forEachRow(SQLite::Database& database, const char* sql, Visit visit, const Values&... values) {
    SQLite::Statement statement(database, sql);
    for (bound(statement, values...); statement.executeStep();)
        visit(Row(statement));
}

} // namespace tidemark

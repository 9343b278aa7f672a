#include "model/store/log_table.h"

#include "model/core/text.h"
#include "model/store/database.h"

namespace tidemark {
namespace {

constexpr Bytes kBytesOfALogRow = 40;

Bytes roomFor(std::span<const LogLine> lines) {
    Bytes bytes = 0;
    for (const LogLine& line : lines)
        bytes += std::ssize(line.text) + kBytesOfALogRow;
    return bytes;
}

} // namespace

void LogWriter::add(std::span<const LogLine> lines) {
    if (lines.empty())
        return;
    insertEach(m_database, "INSERT INTO log VALUES (NULL,?,?)", lines,
               [](const LogLine& line) { return std::tuple(line.time, validUtf8(line.text)); });
    m_bytes += m_commits.emplace_back(m_database.getLastInsertRowid(), roomFor(lines)).second;
    for (; m_bytes > kMostLogBytes && m_commits.size() > 1; m_commits.pop_front()) {
        executeSql(m_database, "DELETE FROM log WHERE id <= ?", m_commits.front().first);
        m_bytes -= m_commits.front().second;
    }
}

void LogReader::read(SQLite::Database& database, Masker& masker, Run& run) {
    std::vector<LogLine> fresh;
    // Formats 1 and 2 kept output in pieces, without times.
    std::string output;
    const auto readPiece = [&](Row row) {
        m_lastOutput = row.integer();
        output += row.text();
    };
    forEachRow(database, "SELECT id, bytes FROM output WHERE id > ? ORDER BY id", readPiece, m_lastOutput);
    if (output.ends_with('\n'))
        output.pop_back();
    for (const std::string_view line : output.empty() ? std::vector<std::string_view>() : split(output, '\n'))
        masker.mask(fresh.emplace_back(LogLine{.text = std::string(line)}));

    const auto readLine = [&](Row row) {
        m_lastLine = row.integer();
        fresh.push_back({row.optional<Time>(), row.text()});
    };
    if (database.tableExists("log"))
        forEachRow(database, "SELECT id, time_us, text FROM log WHERE id > ? ORDER BY id", readLine, m_lastLine);
    if (fresh.empty())
        return;
    // A live run's oldest lines go, as they do from its file.
    std::span<const LogLine> older = *run.log;
    if (roomFor(older) > 2 * kMostLogBytes)
        older = older.last(older.size() / 2);
    fresh.insert(fresh.begin(), older.begin(), older.end());
    std::ranges::stable_sort(fresh, {},
                             &LogLine::time); // A line is stored when it ends, with the time of its beginning.
    run.log = std::make_shared<const std::vector<LogLine>>(std::move(fresh));
}

} // namespace tidemark

#include "model/formats/table/table_lines.h"

#include "model/core/text.h"
#include "model/formats/import/stamps.h"

#include <algorithm>

namespace tidemark {
namespace {

constexpr std::size_t kLinesShown = 10;
constexpr int kMostLinesInACell = 100;

/// Whether a cell that began with a quote is still open at the end. A quote within a cell, as in 5" disk, is text.
bool endsInQuotes(std::string_view record) {
    bool quoted = false;
    for (std::size_t at = record.find('"'); at != std::string_view::npos; at = record.find('"', at + 1))
        if (quoted || at == 0 || std::string_view(",;\t|\"").find(record[at - 1]) != std::string_view::npos)
            quoted = !quoted;
    return quoted;
}

std::string tabbed(std::string time, const Dialect::Cells& cells) {
    for (std::string cell : cells) {
        std::ranges::replace_if(cell, [](char c) { return c == '\t' || c == '"' || c == '\n'; }, ' ');
        time.append("\t").append(cell);
    }
    return time;
}

/// What `date` or `date +%s` put at the front of a line.
std::string_view takeDate(std::string_view& line) {
    std::string_view rest = line;
    if (!takeStamp(rest)) {
        const auto epoch = parseNumber(takeWord(rest));
        if (epoch < 1e9 || epoch > 4e9)
            return {};
    }
    const std::string_view date = line.substr(0, line.size() - rest.size());
    line = rest.substr(std::min(rest.find_first_not_of(" \t:,"), rest.size()));
    return date;
}

} // namespace

TableLines::TableLines(LineReader& lines, std::span<const std::string> columns)
    : m_lines(lines), m_dialect(dialectOf(asShown(lines.beginning()), columns)) {}

std::optional<std::string> TableLines::nextRecord() {
    const auto first = m_lines.next();
    if (!first)
        return {};
    std::string record = asShown(*first);
    if (m_lines.lineNumber() <= kLinesShown)
        m_firstLines += validUtf8(shortened(record, 200)) + "\n";
    for (int joined = 0; !m_dialect && joined < kMostLinesInACell && endsInQuotes(record); ++joined)
        record.append(" ").append(m_lines.next().value_or(""));
    return record;
}

std::string TableLines::rewritten(std::string_view line) {
    const bool hasClock = !m_dialect->beforeClock.empty() && line.starts_with(m_dialect->beforeClock);
    line.remove_prefix(hasClock ? m_dialect->beforeClock.size() : 0);
    // A tool's own time of day gives way to a loop's dates.
    if (const std::string_view date = takeDate(line); !date.empty() && (!hasClock || m_date.size() <= date.size()))
        m_date = date;
    const Dialect::Cells cells = m_dialect->rowOf(line);
    return cells.empty() ? "" : tabbed(m_date, cells);
}

std::optional<std::string> TableLines::next() {
    if (m_dialect && !std::exchange(m_headed, true))
        return tabbed("time of the turn", m_dialect->header);
    auto record = nextRecord();
    if (!record)
        return {};
    const std::string_view text = trimmed(*record);
    // A date may stand between rules, as in "=== 10:00:00 ===".
    const std::size_t start = std::min(text.find_first_not_of("=-#* "), text.size());
    const std::string_view bare = text.substr(start, text.find_last_not_of("=-#*: ") + 1 - start);
    // "10:00:00,139" is a row, although ISO 8601 allows a comma before a fraction.
    if (bare.size() > 5 && stampIn(bare) && bare.find(',', bare.find(':')) == std::string_view::npos) {
        m_date = bare;
        return "";
    }
    if (m_dialect)
        return rewritten(text);
    // A title may be a date too, but the rows then have their own.
    std::string_view rest = text;
    const bool dated = m_date.empty() || takeStamp(rest) || text.find_first_of(",;") != std::string_view::npos;
    return text.empty() ? "" : dated ? *record : m_date + "  " + *record;
}

} // namespace tidemark

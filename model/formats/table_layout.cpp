#include "model/formats/table_layout.h"

#include "model/core/text.h"

#include <algorithm>
#include <map>

namespace tidemark {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kMostColumns = 5000;

Cells blankSeparated(std::string_view line) {
    Cells cells;
    for (line = trimmed(line); !line.empty() && cells.size() <= kMostColumns; line = trimmed(line)) {
        std::string_view rest = line;
        if (!takeStamp(rest) || (!rest.empty() && rest[0] != ' ' && rest[0] != '\t'))
            takeWord(rest = line);
        const std::string_view cell = trimmed(line.substr(0, line.size() - rest.size()));
        // "12.5 MiB", "RSS (MiB)" and "1GiB / 8GiB" are one cell each.
        if (!cells.empty() &&
            (cell == "/" || cells.back().ends_with(" /") || cell.starts_with('(') || cell.starts_with('[') ||
             (cell.size() > 1 && unitNamed(cell, false) &&
              std::isdigit(static_cast<unsigned char>(cells.back().back())))))
            cells.back().append(" ").append(cell);
        else
            cells.emplace_back(cell);
        line = rest;
    }
    return cells;
}

/// Whether the numbers use a decimal comma. "1,234" alone decides nothing.
std::optional<bool> usesDecimalComma(const std::vector<Cells>& rows, std::string& doubtfulMarks) {
    for (const Cells& row : rows) {
        for (const std::string& cell : row) {
            const std::string_view number = std::string_view(cell).substr(0, cell.find_first_not_of("0123456789.,"));
            const std::size_t last = number.find_last_of(".,");
            if (last == std::string_view::npos || stampIn(cell) || !std::isdigit(static_cast<unsigned char>(number[0])))
                continue;
            const std::size_t first = number.find_first_of(".,");
            if (first != last)
                return number[first] == '.';
            if (number.size() - last != 4 || last > 3 || number[0] == '0')
                return number[last] == ',';
            doubtfulMarks += number[last];
        }
    }
    return {};
}

/// Also says how many of the lines it explains.
std::pair<TableLayout, std::size_t> layoutWith(char separator, std::span<const std::string> lines,
                                               std::optional<bool> decimalComma) {
    TableLayout table{separator};
    std::vector<Cells> all;
    for (const std::string& line : lines)
        all.push_back(table.cellsOf(line));
    std::string marks;
    decimalComma = decimalComma ? decimalComma : usesDecimalComma(all, marks);
    const bool commas = marks.find(',') != std::string::npos;
    table.decimalComma = decimalComma.value_or(separator == ';' && commas);
    table.decimalGuessed = !decimalComma && (separator == ';' ? !marks.empty() : commas && separator != ',');
    const auto isRow = [&](const Cells& cells) {
        return cells.size() <= kMostColumns &&
               std::ranges::count_if(cells, [&](const std::string& cell) {
                   return table.quantityOf(cell) || stampIn(cell);
               }) >= 2 - (cells.size() > 1 && stampIn(cells[0]) && isBlankCell(cells[1]));
    };
    std::map<std::size_t, std::size_t> widths;
    for (const Cells& cells : all)
        widths[cells.size()] += isRow(cells);
    table.width = std::ranges::max_element(widths, {}, [](const auto& width) { return width.second; })->first;
    std::vector<Cells> rows;
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (all[i].size() != table.width || !isRow(all[i]))
            continue;
        table.firstRow = rows.empty() ? i : table.firstRow;
        rows.push_back(all[i]);
    }
    if (rows.empty())
        return {};

    for (std::size_t i = table.firstRow; i-- > 0 && table.header.empty();) {
        const std::string_view line = trimmed(lines[i]);
        Cells names = table.cellsOf(line.substr(line.starts_with('#')));
        // A loop has no heading for its time, or dates the heading too. A command has blanks in it.
        if (names.size() > 1 && stampIn(names.front()))
            names.front() = "time";
        if (separator == ' ' && names.size() < table.width && std::ranges::find(names, "RSS") != names.end() &&
            !nameHasAny(names.front(), {"time", "date", "timestamp"}))
            names.insert(names.begin(), "time");
        if (separator == ' ' && names.size() > 2 && names.size() < table.width &&
            nameHasAny(names.back(), {"command", "cmd", "args"}))
            table.width = names.size();
        if (names.size() == table.width && !isRow(names) &&
            line.find_first_not_of("-=+|: \t") != std::string_view::npos)
            table.header = names;
    }
    table.header.resize(table.width);
    // With the width of the header, rows that have fewer words in their command are rows too.
    const auto isData = [&](const auto& cells) {
        return cells.size() >= table.width && isRow(cells) && !stampIn(cells.back());
    };
    while (table.firstRow > 0 && isData(all[table.firstRow - 1]))
        --table.firstRow;
    classifyColumns(table, rows);
    return {table, table.sizes.empty() ? 0 : rows.size()};
}

} // namespace

bool isBlankCell(std::string_view cell) {
    const std::string lower = lowerCase(cell);
    return lower.empty() || lower == "null" || lower == "nan" || lower == "undefined" || lower == "-" ||
           lower == "n/a" || lower == "na" || lower == "none";
}

std::optional<Stamp> stampIn(std::string_view cell) {
    const auto stamp = takeStamp(cell);
    return cell.empty() ? stamp : std::nullopt;
}

std::vector<std::string> TableLayout::cellsOf(std::string_view line) const {
    if (separator == ' ')
        return blankSeparated(line);
    Cells cells(1);
    bool quoted = false;
    for (std::size_t i = 0; i < line.size() && cells.size() <= kMostColumns; ++i) {
        if (line[i] == '"' && quoted && line.substr(i + 1).starts_with('"'))
            cells.back() += line[i++];
        else if (line[i] == '"' && (quoted || trimmed(cells.back()).empty()))
            quoted = !quoted;
        else if (line[i] == separator && !quoted)
            cells.emplace_back();
        else
            cells.back() += line[i];
    }
    for (std::string& cell : cells)
        cell = std::string(trimmed(cell));
    return cells;
}

std::optional<TableLayout::Quantity> TableLayout::quantityOf(std::string_view cell) const {
    cell = trimmed(cell.substr(0, cell.find(" / "))); // What follows is a limit.
    std::size_t end = cell.size();
    while (end > 0 && std::isalpha(static_cast<unsigned char>(cell[end - 1])))
        --end;
    const Bytes unit = unitNamed(cell.substr(end), false);
    std::string digits;
    for (std::size_t i = 0; i < end && end < 40; ++i) {
        const std::string_view rest = cell.substr(i, end - i);
        // Thousands are set apart by the other mark, an apostrophe, or a space of any width.
        const std::size_t mark = rest.starts_with("\u00A0") ? 2
                                 : rest.starts_with("\u202F")
                                     ? 3
                                     : rest[0] == (decimalComma ? '.' : ',') || rest[0] == '\'' || rest[0] == ' ';
        const std::size_t following = std::min(rest.find_first_not_of("0123456789", mark), rest.size()) - mark;
        if (mark > 0 && following != 3 && (mark < rest.size() || unit == 0))
            return {};
        if (mark == 0)
            digits += rest[0] == ',' ? '.' : rest[0];
        i += mark - (mark > 0);
    }
    const auto number = end == cell.size() || unit != 0 ? parseNumber(digits) : std::nullopt;
    return number ? std::optional(Quantity{*number, unit}) : std::nullopt;
}

std::string DateLines::joined(std::string_view line) {
    const std::string_view text = trimmed(line);
    // "10:00:00,139" is a row, although ISO 8601 allows a comma before a fraction.
    const bool isDate = text.size() > 5 && stampIn(text) && text.find(',', text.find(':')) == std::string_view::npos;
    if (isDate)
        m_date = std::string(text) + "  ";
    // A title may be a date too, but the rows then have their own.
    std::string_view rest = text;
    const bool dated = takeStamp(rest) || text.find_first_of(",;") != std::string_view::npos;
    return isDate || text.empty() ? "" : dated ? std::string(line) : m_date + std::string(line);
}

std::optional<TableLayout> tableLayoutOf(std::span<const std::string> lines, std::optional<bool> decimalComma) {
    std::pair<TableLayout, std::size_t> best;
    for (const char separator : lines.empty() ? "" : std::string_view(";\t|, "))
        if (auto candidate = layoutWith(separator, lines, decimalComma); candidate.second > best.second)
            best = std::move(candidate);
    const auto written = std::ranges::count_if(lines.subspan(best.first.firstRow),
                                               [](const std::string& line) { return !trimmed(line).empty(); });
    return best.second > 0 && 3 * std::int64_t(best.second) >= written ? std::optional(best.first) : std::nullopt;
}

} // namespace tidemark

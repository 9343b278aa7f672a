#include "model/formats/table_layout.h"

#include "model/core/text.h"

#include <algorithm>
#include <map>

namespace tidemark {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kMostColumns = 5000;

/// Dashboards write MB for a million bytes. A script that names a column "mb" has nearly always divided by 1024.
Bytes unitNamed(std::string_view name, bool inHeader) {
    const std::string lower = lowerCase(name);
    if (lower == "b" || lower == "bytes" || lower == "byte")
        return 1;
    const std::size_t power = lower.empty() ? std::string::npos : std::string_view("kmgt").find(lower[0]);
    const std::string_view rest = power == std::string::npos ? "?" : std::string_view(lower).substr(1);
    if (rest == "ib" || rest == "i" || (rest.empty() && !inHeader) || (rest == "b" && (inHeader || power == 0)))
        return kKiB << 10 * power;
    return rest == "b" ? std::array<Bytes, 4>{0, 1'000'000, 1'000'000'000, 1'000'000'000'000}[power] : 0;
}

Cells wordsInName(std::string name) {
    std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c) && c != '%'; }, ' ');
    Cells words;
    for (std::string_view rest = name, word; !(word = takeWord(rest)).empty();)
        words.push_back(lowerCase(word));
    return words;
}

/// Labels in braces, as in a PromQL name, say nothing about the quantity.
bool nameHasAny(const std::string& name, std::initializer_list<std::string_view> wanted) {
    const Cells words = wordsInName(name.substr(0, name.find('{')));
    return std::ranges::find_first_of(words, wanted) != words.end();
}

Cells blankSeparated(std::string_view line) {
    Cells cells;
    for (line = trimmed(line); !line.empty() && cells.size() <= kMostColumns; line = trimmed(line)) {
        std::string_view rest = line;
        if (!takeStamp(rest) || (!rest.empty() && rest[0] != ' ' && rest[0] != '\t'))
            takeWord(rest = line);
        const std::string_view cell = trimmed(line.substr(0, line.size() - rest.size()));
        // "12.5 MiB" and "RSS (MiB)" are one cell each.
        if (!cells.empty() && (cell.starts_with('(') || cell.starts_with('[') ||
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
bool usesDecimalComma(const std::vector<Cells>& rows, char separator) {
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
        }
    }
    return separator == ';' && std::ranges::any_of(rows, [](const Cells& row) {
               return std::ranges::any_of(row, [](const std::string& c) { return c.find(',') != std::string::npos; });
           });
}

void chooseTimeColumn(TableLayout& table, const std::vector<Cells>& rows) {
    const auto score = [&](std::size_t column) {
        const std::string& cell = rows.front()[column];
        const auto number = table.quantityOf(cell);
        const bool named = nameHasAny(table.header[column], {"time", "timestamp", "date", "datetime", "ts", "t",
                                                             "elapsed", "epoch", "seconds", "zeit"});
        return stampIn(cell) ? 3 : !number || number->unit != 0 ? -1 : named ? 2 : column == 0 ? 1 : -1;
    };
    for (std::size_t column = 1; column < table.width; ++column)
        table.timeColumn = score(column) > score(table.timeColumn) ? column : table.timeColumn;
    if (score(table.timeColumn) < 0)
        table.timeColumn = table.width;
    const std::size_t next = table.timeColumn + 1;
    table.dateApart = next < table.width && stampIn(rows.front()[table.timeColumn] + " " + rows.front()[next]);
    for (const auto& [word, seconds] : {std::pair("s", 1.0),
                                        {"sec", 1},
                                        {"seconds", 1},
                                        {"ms", 1e-3},
                                        {"us", 1e-6},
                                        {"min", 60},
                                        {"minutes", 60},
                                        {"h", 3600},
                                        {"hours", 3600}})
        if (next <= table.width && nameHasAny(table.header[table.timeColumn], {word}))
            table.timeUnit = seconds;
}

void classifyColumns(TableLayout& table, const std::vector<Cells>& rows) {
    std::vector<TableLayout::SizeColumn> doubtful;
    const bool fromPs =
        std::ranges::find_first_of(table.header, std::array{"PID", "%MEM", "COMMAND", "VSZ"}) != table.header.end();
    for (std::size_t column = 0; column < table.width; ++column) {
        const std::string& name = table.header[column];
        if (column == table.timeColumn || (table.dateApart && column == table.timeColumn + 1))
            continue;
        const auto count = [&](auto test) {
            return std::ranges::count_if(rows, [&](const Cells& row) { return test(row[column]); });
        };
        const auto numbers =
            count([&](const std::string& cell) { return table.quantityOf(cell) || isBlankCell(cell); });
        if (lowerCase(name) == "pid") {
            table.pidColumn = column;
        } else if (2 * numbers <= std::ssize(rows)) {
            if (count([](const std::string& cell) { return stampIn(cell) || cell.ends_with('%'); }) == 0 &&
                !nameHasAny(name, {"stat", "state", "status", "s", "time", "start", "etime"}))
                table.nameColumns.push_back(column);
        } else if (name.find('%') == std::string::npos &&
                   !nameHasAny(name,
                               {"cpu", "pcpu", "pmem", "percent", "pct", "count", "faults", "threads", "nlwp", "nproc",
                                "uid", "ppid", "fds", "elapsed", "time", "index", "read", "write", "limit"})) {
            TableLayout::SizeColumn size{column, name};
            for (const std::string& word : wordsInName(name.substr(0, name.find('{'))))
                size.unit = unitNamed(word, true) ? unitNamed(word, true) : size.unit;
            size.unit = fromPs && (name == "RSS" || name == "VSZ") ? kKiB : size.unit;
            size.metric = nameHasAny(name, {"rss", "resident", "vmrss", "res"})           ? Metric::Rss
                          : nameHasAny(name, {"vsz", "virtual", "vms", "vmsize", "virt"}) ? Metric::Virtual
                          : nameHasAny(name, {"pss"})                                     ? Metric::Pss
                          : nameHasAny(name, {"uss"})                                     ? Metric::Uss
                          : nameHasAny(name, {"swap", "vmswap"})                          ? std::optional(Metric::Swap)
                                                                                          : std::nullopt;
            const bool plainlyMemory = size.unit || size.metric ||
                                       nameHasAny(name, {"mem", "memory", "heap", "size"}) ||
                                       count([&](const std::string& cell) {
                                           return table.quantityOf(cell).value_or(TableLayout::Quantity{}).unit != 0;
                                       }) > 0;
            (plainlyMemory ? table.sizes : doubtful).push_back(size);
        }
    }
    if (table.sizes.empty())
        table.sizes = doubtful;
}

/// Also says how many of the lines it explains.
std::pair<TableLayout, std::size_t> layoutWith(char separator, std::span<const std::string> lines) {
    TableLayout table{separator};
    std::vector<Cells> all;
    for (const std::string& line : lines)
        all.push_back(table.cellsOf(line));
    table.decimalComma = usesDecimalComma(all, separator);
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
        // A command has blanks in it, and a loop over ps has no heading for its time.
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
    chooseTimeColumn(table, rows);
    if (table.timeColumn < table.width)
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

std::optional<TableLayout> tableLayoutOf(std::span<const std::string> lines) {
    std::pair<TableLayout, std::size_t> best;
    for (const char separator : lines.empty() ? "" : std::string_view(";\t|, "))
        if (auto candidate = layoutWith(separator, lines); candidate.second > best.second)
            best = std::move(candidate);
    const auto written = std::ranges::count_if(lines.subspan(best.first.firstRow),
                                               [](const std::string& line) { return !trimmed(line).empty(); });
    return best.second > 0 && 3 * std::int64_t(best.second) >= written ? std::optional(best.first) : std::nullopt;
}

} // namespace tidemark

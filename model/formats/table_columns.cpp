// Decides which of a table's columns are its times, its sizes and its names.
#include "model/core/text.h"
#include "model/formats/table_layout.h"

#include <algorithm>
#include <set>

namespace tidemark {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::vector<std::string> wordsInName(std::string name) {
    name.resize(std::min(name.size(), name.find('{')));
    std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c); }, ' ');
    std::vector<std::string> words;
    for (std::string_view rest = name, word; !(word = takeWord(rest)).empty();)
        words.push_back(lowerCase(word));
    return words;
}

Bytes unitInHeader(const std::string& name) {
    Bytes unit = 0;
    for (const std::string& word : wordsInName(name))
        if (word != "b" || !lowerCase(name).ends_with("-b")) // As in pod-b.
            unit = unitNamed(word, true) ? unitNamed(word, true) : unit;
    return name == "mem_real" || name == "mem_virtual" ? kMiB : unit; // psrecord's, saved by a spreadsheet.
}

/// Negative for a column that cannot be the time.
int likenessToTime(const TableLayout& table, const Rows& rows, std::size_t column) {
    const std::string& name = table.header[column];
    const std::string& cell = rows.front()[column];
    const auto number = table.quantityOf(cell);
    const bool advances =
        rows.size() == 1 || std::ranges::any_of(rows, [&](const auto& row) { return row[column] != cell; });
    if (const auto stamp = stampIn(cell))
        return name == "TIME" ? 1 : stamp->kind == Stamp::Clock && !advances ? 2 : 5; // ps's TIME is CPU time.
    if (!number || number->unit != 0 || metricInName(name) || nameHasAny(name, {"pid", "ppid", "uid"}))
        return -1;
    if (nameHasAny(name, {"time", "timestamp", "date", "datetime", "ts", "t", "elapsed", "etimes", "epoch", "seconds",
                          "minutes", "hours", "day", "days"}))
        return 3;
    // Unnamed, it must look like an epoch or start near 0, or it might be a size.
    return column == 0 && !unitInHeader(name) && (number->number > 1e9 || (advances && number->number < 1000)) ? 0 : -1;
}

void chooseTimeColumn(TableLayout& table, const Rows& rows) {
    for (std::size_t column = 1; column < table.width; ++column)
        if (likenessToTime(table, rows, column) > likenessToTime(table, rows, table.timeColumn))
            table.timeColumn = column;
    if (likenessToTime(table, rows, table.timeColumn) < 0)
        table.problem = "has no column of times";
    for (const std::size_t other : {table.timeColumn + 1, table.timeColumn - 1}) {
        for (const auto& [date, time] : {std::pair(table.timeColumn, other), {other, table.timeColumn}}) {
            if (other < table.width && !table.dateColumn && rows.front()[time].find(':') != std::string::npos &&
                stampIn(rows.front()[date] + " " + rows.front()[time])) {
                table.dateColumn = date;
                table.timeColumn = time;
            }
        }
    }
    for (const auto& [word, seconds] : {std::pair("s", 1.0),
                                        {"sec", 1},
                                        {"seconds", 1},
                                        {"ms", 1e-3},
                                        {"us", 1e-6},
                                        {"min", 60},
                                        {"minutes", 60},
                                        {"h", 3600},
                                        {"hours", 3600},
                                        {"day", 86400},
                                        {"days", 86400}})
        if (nameHasAny(table.header[table.timeColumn], {word}))
            table.timeUnit = seconds;
}

/// `NotYet` is a column that begins later than the rows that were looked at.
enum class Evidence { Against, NotYet, None, Name, Unit, Metric };

Evidence evidenceOfMemory(const std::string& name, bool cellsHaveUnits) {
    if (name.find('%') != std::string::npos || name.find("I/O") != std::string::npos ||
        nameHasAny(name.substr(0, name.find('/')), {"limit", "limits", "request", "requests", "peak", "hwm", "vmhwm",
                                                    "vmpeak", "max", "percent", "pct"}))
        return Evidence::Against;
    // A service may be called anything, so a unit in its cells settles it.
    if (!cellsHaveUnits && nameHasAny(name, {"cpu", "pcpu", "pmem", "count", "faults", "threads", "nlwp", "nproc",
                                             "uid", "ppid", "fds", "elapsed", "time", "index", "read", "write"}))
        return Evidence::Against;
    if (metricInName(name))
        return Evidence::Metric;
    if (cellsHaveUnits || unitInHeader(name))
        return Evidence::Unit;
    return wordsInName(name).size() <= 2 && name.find('-') == std::string::npos &&
                   nameHasAny(name, {"mem", "memory", "heap", "size", "usage"})
               ? Evidence::Name
               : Evidence::None;
}

/// In "time, api, worker" the last column is a size. In "time, worker, rss" it tells the rows apart.
bool looksLong(const TableLayout& table, const Rows& rows) {
    std::set<std::string> times;
    for (const auto& row : rows)
        times.insert(row[table.timeColumn]);
    return times.size() < rows.size() || std::ranges::any_of(
                                             table.header,
                                             [](const std::string& name) {
                                                 return evidenceOfMemory(name, false) >= Evidence::Name ||
                                                        nameHasAny(name, {"value"});
                                             });
}

/// The columns with the best evidence are read. Beside RSS, a heap's size is a part of it, and must not be added.
void keepSizes(TableLayout& table, const std::vector<std::pair<Evidence, TableLayout::SizeColumn>>& candidates) {
    Evidence best = Evidence::None;
    for (const auto& [evidence, column] : candidates)
        best = std::max(best, evidence == Evidence::Metric && column.metric != Metric::Rss ? Evidence::Name : evidence);
    for (const auto& [evidence, column] : candidates) {
        if (evidence >= best || evidence == Evidence::Metric ||
            (evidence == Evidence::NotYet && best < Evidence::Metric))
            table.sizes.push_back(column);
        else if (!column.name.empty())
            table.leftOut.push_back(quote(shortened(column.name, 40)));
    }
}

} // namespace

Bytes unitNamed(std::string_view name, bool inHeader) {
    const std::string lower = lowerCase(name);
    if (lower == "b" || lower == "bytes" || lower == "byte")
        return 1;
    // Kubernetes writes thousandths of a core as 250m.
    const std::size_t power =
        lower.empty() || name == "m" ? std::string::npos : std::string_view("kmgt").find(lower[0]);
    std::string_view rest = power == std::string::npos ? "?" : std::string_view(lower).substr(1);
    rest = rest.size() == 8 && rest.ends_with("bytes") ? "b" : rest;
    if (rest == "ib" || rest == "i" || (rest.empty() && !inHeader) || (rest == "b" && (inHeader || power == 0)))
        return kKiB << 10 * power;
    return rest == "b" ? std::array<Bytes, 4>{0, 1'000'000, 1'000'000'000, 1'000'000'000'000}[power] : 0;
}

bool nameHasAny(const std::string& name, std::initializer_list<std::string_view> wanted) {
    const std::vector<std::string> words = wordsInName(name);
    return std::ranges::find_first_of(words, wanted) != words.end();
}

std::optional<Metric> metricInName(const std::string& name) {
    if (nameHasAny(name, {"rss", "resident", "vmrss", "res"}) || name == "mem_real")
        return Metric::Rss;
    if (nameHasAny(name, {"vsz", "virtual", "vms", "vmsize", "virt"}))
        return Metric::Virtual;
    if (nameHasAny(name, {"swap", "vmswap"}))
        return Metric::Swap;
    return nameHasAny(name, {"pss"})   ? Metric::Pss
           : nameHasAny(name, {"uss"}) ? std::optional(Metric::Uss)
                                       : std::nullopt;
}

void classifyColumns(TableLayout& table, const Rows& rows) {
    chooseTimeColumn(table, rows);
    const bool fromPs =
        std::ranges::find_first_of(table.header, std::array{"PID", "%MEM", "COMMAND", "VSZ"}) != table.header.end();
    std::vector<std::pair<Evidence, TableLayout::SizeColumn>> candidates;
    bool hadUsage = false;
    const bool isLong = looksLong(table, rows);
    for (std::size_t column = 0; column < table.width; ++column) {
        const std::string& name = table.header[column];
        const auto count = [&](auto test) {
            return std::ranges::count_if(rows, [&](const auto& row) { return test(row[column]); });
        };
        const auto numbers =
            count([&](const std::string& cell) { return table.quantityOf(cell) || isBlankCell(cell); });
        const bool withUnits = count([&](const std::string& cell) {
                                   return table.quantityOf(cell).value_or(TableLayout::Quantity{}).unit != 0;
                               }) > 0;
        if (column == table.timeColumn || column == table.dateColumn)
            continue;
        if (lowerCase(name) == "pid") {
            table.pidColumn = column;
        } else if (wordsInName(name).size() == 1 && !withUnits && (isLong || nameHasAny(name, {"id"})) &&
                   nameHasAny(name, {"id", "worker", "instance", "shard", "rank", "replica", "name", "pod"})) {
            table.nameColumns.push_back(column);
        } else if (2 * numbers <= std::ssize(rows)) {
            // A short word that begins with a digit is some other figure.
            if (count([](const std::string& cell) {
                    return stampIn(cell) ||
                           (!cell.empty() && std::isdigit(static_cast<unsigned char>(cell[0])) && cell.size() < 9);
                }) == 0 &&
                !nameHasAny(name, {"stat", "state", "status", "s", "time", "start", "etime", "wchan", "tty"}))
                table.nameColumns.push_back(column);
        } else if (rows.front()[column].find(" / ") == std::string::npos ||
                   !std::exchange(hadUsage, true)) { // docker's later pairs are I/O.
            const Evidence evidence = evidenceOfMemory(name, withUnits);
            const bool late = evidence == Evidence::None && !name.empty() && count(isBlankCell) == std::ssize(rows);
            candidates.push_back({late ? Evidence::NotYet : evidence,
                                  {column, name, fromPs && (name == "RSS" || name == "VSZ") ? kKiB : unitInHeader(name),
                                   metricInName(name)}});
        }
    }
    keepSizes(table, candidates);
    if (table.sizes.size() > 1 && table.problem.empty() && std::ranges::all_of(table.header, &std::string::empty) &&
        table.quantityOf(rows.front()[table.sizes[0].index]).value_or(TableLayout::Quantity{}).unit == 0)
        table.problem = "has several columns of numbers, and no header that says which is memory";
    // Prose has numbers too, and is no table just because it lacks a time.
    if (table.problem == "has no column of times" &&
        std::ranges::none_of(table.sizes, [](const auto& size) { return size.metric || size.unit; }))
        table.sizes.clear();
}

} // namespace tidemark

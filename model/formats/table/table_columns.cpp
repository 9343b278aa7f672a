// Decides which of a table's columns are its times, its numbers and its names.
#include "model/core/text.h"
#include "model/formats/table/table_layout.h"

#include <cmath>
#include <map>
#include <set>

namespace tidemark {
namespace {

template <typename Test>
std::int64_t countCells(const TableRows& rows, std::size_t column, Test test) {
    return std::ranges::count_if(rows, [&](const auto& row) { return test(row[column]); });
}

double numberIn(const TableLayout& table, const std::string& cell) {
    return table.quantityOf(cell).value_or(TableLayout::Quantity{}).number;
}

bool isCalled(const TableLayout& table, std::size_t column, const std::string& wanted) {
    return table.header[column] == wanted ||
           (std::ranges::count(table.header, wanted) == 0 &&
            (lowerCase(table.header[column]) == lowerCase(wanted) || std::to_string(column + 1) == wanted));
}

/// Negative for a column that cannot be the time.
int likenessToTime(const TableLayout& table, const TableRows& rows, std::size_t column) {
    const std::string& name = table.header[column];
    const std::string& cell = rows.front()[column];
    const auto number = table.quantityOf(cell);
    const bool advances =
        rows.size() == 1 || countCells(rows, column, [&](const std::string& each) { return each != cell; }) > 0;
    // ps and top have columns for CPU time, and for the start.
    if (const auto stamp = stampIn(cell))
        return name == "TIME" || nameHasAny(name, {"cpu", "start", "started", "stime"}) || name.ends_with('+')
                   ? (stamp->hasSeconds && advances ? 1 : -1)
               : stamp->kind == Stamp::Clock && !advances ? 2
                                                          : 5;
    const ColumnName meaning = readColumnName(name);
    if (!number || number->unit != 0 || meaning.rank > ColumnName::NoMeasure || meaning.unit ||
        nameHasAny(name,
                   {"pid", "ppid", "uid", "cpu", "gc", "index", "unnamed", "step", "iter", "iteration", "id", "count"}))
        return -1;
    if (lowerCase(name).find("time") != std::string::npos ||
        nameHasAny(name,
                   {"date", "ts", "t", "elapsed", "seconds", "sec", "secs", "minutes", "hours", "day", "days", "ms"}) ||
        (nameHasAny(name, {"epoch"}) && number->number > 1e9))
        return 3 + (number->number > 1e9);
    // Otherwise it must look like an epoch, or start near 0 and never go back, or it might be a size.
    const bool rises = std::ranges::is_sorted(rows, {}, [&](const auto& row) { return numberIn(table, row[column]); });
    const bool isIndex = name.empty() && std::ranges::count(table.header, "") < std::ssize(table.header);
    return column == 0 && table.width > 1 && !isIndex &&
                   (number->number > 1e9 || (advances && rises && number->number < 1000))
               ? 0
               : -1;
}

void chooseTimeColumn(TableLayout& table, const TableRows& rows, const std::string& wanted) {
    int best = -1;
    for (std::size_t column = 0; column < table.width; ++column) {
        const int likeness = wanted.empty() ? likenessToTime(table, rows, column) : isCalled(table, column, wanted) - 1;
        if (likeness > best) {
            best = likeness;
            table.timeColumn = column;
        }
    }
    if (!table.timeColumn)
        return;
    const std::size_t found = *table.timeColumn;
    for (const std::size_t other : {found + 1, found - 1}) {
        for (const auto& [date, time] : {std::pair(found, other), {other, found}}) {
            if (other < table.width && !table.dateColumn && rows.front()[time].find(':') != std::string::npos &&
                stampIn(rows.front()[date] + " " + rows.front()[time])) {
                table.dateColumn = date;
                table.timeColumn = time;
            }
        }
    }
    table.compactDates = countCells(rows, found, [](const std::string& cell) {
                             const auto stamp = cell.size() == 8 ? stampIn(cell + "000000") : std::nullopt;
                             return stamp && stamp->resolve({});
                         }) == std::ssize(rows);
    for (const auto& [words, seconds] : {std::pair("s sec secs seconds", 1.0),
                                         {"ms msec millis milliseconds", 1e-3},
                                         {"us usec micros microseconds", 1e-6},
                                         {"ns nanos nanoseconds", 1e-9},
                                         {"min mins minute minutes", 60},
                                         {"h hr hour hours", 3600},
                                         {"day days", 86400}})
        for (const std::string_view word : split(words, ' '))
            if (nameHasAny(table.header[*table.timeColumn], {word}))
                table.timeUnit = seconds;
}

/// Whether a column of numbers only says the date once more, as seconds since 1970.
bool repeatsTheDate(const TableLayout& table, const TableRows& rows, std::size_t column) {
    const auto stamp =
        table.timeColumn ? stampIn(rows.front()[table.dateColumn.value_or(*table.timeColumn)]) : std::nullopt;
    const auto moment = stamp && stamp->kind != Stamp::Clock ? stamp->resolve(stamp->order()) : std::nullopt;
    return moment && std::abs(toSeconds(*moment) - numberIn(table, rows.front()[column])) < toSeconds(36h);
}

std::string timeOf(const TableLayout& table, const std::vector<std::string>& row) {
    return table.timeColumn ? row[*table.timeColumn] + row[table.dateColumn.value_or(*table.timeColumn)] : "";
}

bool timesRepeat(const TableLayout& table, const TableRows& rows) {
    return std::ranges::adjacent_find(rows, {}, [&](const auto& row) { return timeOf(table, row); }) != rows.end();
}

/// How far the size moves, on average, from one row to the next that has the same key. One process's moves little.
template <typename KeyOf>
double roughness(const TableLayout& table, const TableRows& rows, KeyOf keyOf) {
    std::map<std::string, double> last;
    double sum = 0;
    double steps = 0;
    for (const auto& row : rows) {
        const auto size = table.quantityOf(row[table.sizes.front().index]);
        if (!size)
            continue;
        const double bytes = size->number * double(std::max<Bytes>(1, size->unit));
        const auto [before, isNew] = last.try_emplace(keyOf(row), bytes);
        sum += std::abs(bytes - std::exchange(before->second, bytes));
        steps += !isNew;
    }
    return steps > 0 ? sum / steps : INFINITY;
}

/// Of the columns of words, keeps those that say whose row it is, and not those that label a moment.
void settleNames(TableLayout& table, const TableRows& rows) {
    const auto isName = [&](std::size_t column) {
        return nameHasAny(table.header[column],
                          {"name",    "names",   "pod",    "container", "process", "command", "cmd", "comm",
                           "service", "app",     "worker", "instance",  "host",    "node",    "id",  "shard",
                           "rank",    "replica", "metric", "kind",      "type",    "field"});
    };
    const auto isHash = [&](std::size_t column) {
        const std::string& cell = rows.front()[column];
        return cell.size() >= 12 && cell.find_first_not_of("0123456789abcdef") == std::string::npos;
    };
    std::vector<std::size_t>& names = table.nameColumns;
    if (!std::ranges::all_of(names, isHash))
        std::erase_if(names, isHash);
    const auto nameOf = [&](const auto& row) {
        std::string name;
        for (const std::size_t column : names)
            name += row[column] + '\n';
        return name;
    };
    const auto asOne = [](const auto&) { return std::string(); };
    std::set<std::string> different;
    for (const auto& row : rows)
        different.insert(nameOf(row));
    if (std::ranges::any_of(names, isName))
        std::erase_if(names, std::not_fn(isName));
    else if (different.size() > 1 && !(table.timeColumn && timesRepeat(table, rows)) &&
             roughness(table, rows, nameOf) >= roughness(table, rows, asOne) / 4)
        names.clear();

    std::map<std::string, int> seen;
    const auto byOrder = [&](const auto& row) {
        return nameOf(row) + std::to_string(seen[timeOf(table, row) + nameOf(row)]++);
    };
    const double apart = roughness(table, rows, byOrder);
    const double together = roughness(table, rows, nameOf);
    const auto stamp = table.timeColumn ? stampIn(rows.front()[*table.timeColumn]) : std::nullopt;
    table.repeatsAreOthers = names.empty() ? apart < together / 2 : !(stamp && !stamp->hasSeconds && together <= apart);
}

} // namespace

void classifyColumns(TableLayout& table, const TableRows& rows, const ImportOptions& options) {
    chooseTimeColumn(table, rows, options.timeColumn);
    const bool fromPs =
        std::ranges::find_first_of(table.header, std::array{"PID", "%MEM", "COMMAND", "VSZ"}) != table.header.end();
    // In "time, api, worker" the last column is a size. In "time, worker, rss" it tells the rows apart.
    const bool isLong = (table.timeColumn && timesRepeat(table, rows)) ||
                        std::ranges::any_of(table.header, [](const std::string& name) {
                            return readColumnName(name).rank > ColumnName::NoMeasure;
                        });
    std::vector<TableLayout::SizeColumn> candidates;
    bool hadUsage = false;
    for (std::size_t column = 0; column < table.width; ++column) {
        const std::string& name = table.header[column];
        const auto numbers = countCells(
            rows, column, [&](const std::string& cell) { return table.quantityOf(cell) || isBlankCell(cell); });
        const bool withUnits = countCells(rows, column, [&](const std::string& cell) {
                                   return table.quantityOf(cell).value_or(TableLayout::Quantity{}).unit != 0;
                               }) > 0;
        TableLayout::SizeColumn size{column, name, readColumnName(name, withUnits)};
        if (fromPs && (name == "RSS" || name == "VSZ"))
            size.meaning.unit = kKiB;
        table.hasUnits |= withUnits || size.meaning.unit;
        table.aboutMemory |= withUnits || (2 * numbers > std::ssize(rows) &&
                                           (size.meaning.unit || size.meaning.rank > ColumnName::NoMeasure));

        if (std::ranges::any_of(options.columns,
                                [&](const std::string& wanted) { return isCalled(table, column, wanted); })) {
            table.sizes.push_back(size);
        } else if (column == table.timeColumn || column == table.dateColumn || repeatsTheDate(table, rows, column) ||
                   (isLong && size.meaning.rank <= ColumnName::NoMeasure &&
                    countCells(rows, column, isBlankCell) == std::ssize(rows))) {
            continue;
        } else if (lowerCase(name) == "pid") {
            table.pidColumn = column;
        } else if (!withUnits && size.meaning.rank == ColumnName::NoMeasure && !size.meaning.unit &&
                   ((nameHasAny(name, {"id"}) &&
                     (2 * numbers <= std::ssize(rows) || (table.timeColumn && timesRepeat(table, rows)))) ||
                    (isLong && nameHasAny(name, {"worker", "instance", "shard", "rank", "replica", "name", "pod"})))) {
            table.nameColumns.push_back(column);
        } else if (2 * numbers <= std::ssize(rows)) {
            // A short word that begins with a digit is some other figure.
            const auto isFigure = [](const std::string& cell) {
                return stampIn(cell) ||
                       (!cell.empty() && std::isdigit(static_cast<unsigned char>(cell[0])) && cell.size() < 9);
            };
            if (countCells(rows, column, isFigure) == 0 &&
                !nameHasAny(name, {"stat", "state", "status", "s", "time", "start", "etime", "wchan", "tty"}))
                table.nameColumns.push_back(column);
        } else if (name.empty() && rows.front()[column].find(" / ") != std::string::npos &&
                   std::exchange(hadUsage, true) && rows.front()[column].find("iB") == std::string::npos) {
            table.leftOut.push_back(table.nameOf(column)); // docker's later pairs are I/O, in decimal units.
        } else {
            candidates.push_back(size);
        }
    }
    chooseSizes(table, rows, std::move(candidates));
    for (const std::size_t column : table.nameColumns)
        table.namesRss |= countCells(rows, column, [](const std::string& cell) {
                              return readColumnName(cell).metric == Metric::Rss;
                          }) > 0;
    if (!table.sizes.empty() && !table.pidColumn)
        settleNames(table, rows);
}

} // namespace tidemark

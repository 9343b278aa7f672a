// Decides which of a table's columns are its times, its numbers and its names.
#include "model/core/text.h"
#include "model/formats/table/dialects.h"
#include "model/formats/table/table_layout.h"

#include <cmath>
#include <cstring>
#include <set>

namespace tidemark {
namespace {

using SizeColumn = TableLayout::SizeColumn;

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

bool advances(const TableRows& rows, std::size_t column) {
    return countCells(rows, column, [&](const std::string& cell) { return cell != rows.front()[column]; }) > 0;
}

/// Negative for a column that cannot be the time.
int likenessToTime(const TableLayout& table, const TableRows& rows, std::size_t column) {
    const std::string& name = table.header[column];
    const std::string& cell = rows[rows.size() / 2][column];
    const auto number = table.quantityOf(cell);
    const bool moves = rows.size() == 1 || advances(rows, column);
    // ps and top have columns for CPU time, and for the start. A row's own time is better than its turn's.
    if (const auto stamp = stampIn(cell)) {
        if (name == "TIME" || nameHasAny(name, {"cpu", "start", "started", "stime"}) || name.ends_with('+'))
            return stamp->hasSeconds && moves ? 1 : -1;
        return !moves ? 2 : name == kTimeOfTheTurn ? 5 : 6;
    }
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
    const double first = numberIn(table, rows.front()[column]);
    const bool rises = std::ranges::is_sorted(rows, {}, [&](const auto& row) { return numberIn(table, row[column]); });
    const bool isIndex = name.empty() && std::ranges::count(table.header, "") < std::ssize(table.header);
    return column == 0 && table.width > 1 && !isIndex && (first > 1e9 || (moves && rises && first < 1000)) ? 0 : -1;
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
    // A day, an hour or a minute in figures alone.
    for (const std::string end : {"000000", "0000", "00"}) {
        const auto isDate = [&](const std::string& cell) {
            const auto stamp = (cell + end).size() == std::strlen("20260914100000") && parseInteger(cell)
                                   ? stampIn(cell + end)
                                   : std::nullopt;
            return stamp && stamp->resolve({});
        };
        if (countCells(rows, found, isDate) == std::ssize(rows))
            table.compactEnd = end;
    }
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

bool timesRepeat(const TableLayout& table, const TableRows& rows) {
    return table.timeColumn &&
           std::ranges::adjacent_find(rows, {}, [&](const auto& row) { return table.timeOf(row); }) != rows.end();
}

/// ps gives KiB, of whole pages. A script may print the same headings over bytes.
bool isSizeOfPs(const TableLayout& table, const SizeColumn& column) {
    constexpr std::array kOthersOfPs{"%MEM", "%CPU", "COMMAND", "CMD", "VSZ", "WCHAN", "TTY", "STAT"};
    const auto areAllOf = [&](double unit) {
        return std::ranges::all_of(
            column.cells, [&](const std::string& cell) { return std::fmod(numberIn(table, cell), unit) == 0; });
    };
    return (column.name == "RSS" || column.name == "VSZ") &&
           std::ranges::find_first_of(table.header, kOthersOfPs) != table.header.end() && !areAllOf(4096);
}

/// `label` is that of the rows that have it, if the table has a column of measures. `name` is what it goes by.
SizeColumn sizeColumnOf(const TableLayout& table, const TableRows& rows, std::size_t index, std::string name,
                        std::string label = {}) {
    SizeColumn column{.index = index, .name = std::move(name), .label = std::move(label)};
    std::string unit;
    for (const auto& row : rows) {
        if (table.isOfRow(column, row)) {
            column.cells.push_back(row[index]);
            unit = table.unitColumn ? row[*table.unitColumn] : "";
        }
    }
    const bool withUnits = std::ranges::any_of(column.cells, [&](const std::string& cell) {
        return table.quantityOf(cell).value_or(TableLayout::Quantity{}).unit != 0;
    });
    ColumnName& meaning = column.meaning = readColumnName(column.name, withUnits && column.label.empty());
    if (unit == "%" || lowerCase(unit) == "percent" || (!column.cells.empty() && column.cells.back().ends_with('%')))
        meaning = {.rank = ColumnName::NotMemory,
                   .percentage = meaning.rank > ColumnName::NotInUse || meaning.percentage};
    else if (meaning.unit == 0)
        meaning.unit = isSizeOfPs(table, column) ? kKiB : readColumnName(table.header[index]).unit;
    else if (nameHasAny(column.name, {"mb"}) && table.measureColumn &&
             nameHasAny(table.header[*table.measureColumn], {"counter"})) // As dotnet-counters has it.
        meaning.unit = 1'000'000;
    return column;
}

/// A column for each measure, in the place of those that all measures share.
std::vector<SizeColumn> byMeasure(TableLayout& table, const TableRows& rows, const std::vector<SizeColumn>& shared,
                                  std::span<const std::string> wanted) {
    std::vector<std::string> labels;
    for (const auto& row : rows)
        if (std::ranges::count(labels, row[*table.measureColumn]) == 0)
            labels.push_back(row[*table.measureColumn]);
    std::vector<SizeColumn> columns;
    for (const std::string& label : labels) {
        for (const SizeColumn& each : shared) {
            const bool saysMore = shared.size() > 1 || each.meaning.rank > ColumnName::JustMemory;
            columns.push_back(sizeColumnOf(table, rows, each.index,
                                           saysMore ? label + " " + table.nameOf(each.index) : label, label));
            table.choices.push_back(columns.back().name);
        }
    }
    // Its rows may all come after those that have been seen.
    for (const std::string& name : shared.size() == 1 ? wanted : std::span<const std::string>())
        if (!parseInteger(name) &&
            std::ranges::none_of(table.choices,
                                 [&](const std::string& each) { return lowerCase(each) == lowerCase(name); }) &&
            std::ranges::count(labels, name) == 0)
            columns.push_back(sizeColumnOf(table, rows, shared.front().index, name, name));
    return columns;
}

/// Sorts the columns other than the time into those of names and those of numbers, which it returns.
std::vector<SizeColumn> sortColumns(TableLayout& table, const TableRows& rows, std::span<const std::string> wanted) {
    // In "time, api, worker" the last column is a size. In "time, worker, rss" it tells the rows apart.
    const bool repeats = timesRepeat(table, rows);
    const bool isLong = repeats || std::ranges::any_of(table.header, [](const std::string& name) {
                            return readColumnName(name).rank > ColumnName::NoMeasure;
                        });
    const auto hasDigitFirst = [](const std::string& cell) {
        return !cell.empty() && std::isdigit(static_cast<unsigned char>(cell[0]));
    };
    std::vector<SizeColumn> numbers;
    for (std::size_t index = 0; index < table.width; ++index) {
        const std::string& name = table.header[index];
        const SizeColumn column = sizeColumnOf(table, rows, index, name);
        const auto most = [&](auto test) { return 2 * std::ranges::count_if(column.cells, test) > std::ssize(rows); };
        const bool hasNumbers =
            most([&](const std::string& cell) { return table.quantityOf(cell) || isBlankCell(cell); });
        const bool isMeasure = column.meaning.rank > ColumnName::NoMeasure || column.meaning.percentage;
        const bool isPlain = column.meaning.rank == ColumnName::NoMeasure && !hasUnit(table, column);
        const bool isWanted =
            std::ranges::any_of(wanted, [&](const std::string& each) { return isCalled(table, index, each); });
        const bool saysNothingNew = index == table.timeColumn || index == table.dateColumn ||
                                    index == table.unitColumn || repeatsTheDate(table, rows, index) ||
                                    (isLong && !isMeasure && std::ranges::all_of(column.cells, isBlankCell));
        if (saysNothingNew && !isWanted)
            continue;
        const bool isCalledAName =
            isPlain &&
            ((nameHasAny(name, {"id"}) && (!hasNumbers || repeats)) ||
             (isLong && nameHasAny(name, {"worker", "instance", "shard", "rank", "replica", "name", "pod"})));
        // A measure that cannot be read must not go unnoticed.
        const bool isOfNumbers = !isCalledAName && (hasNumbers || (isMeasure && most(hasDigitFirst)));
        const auto isFigure = [&](const std::string& cell) {
            return stampIn(cell) || (hasDigitFirst(cell) && cell.size() < 9);
        };
        const bool isState =
            nameHasAny(name, {"stat", "state", "status", "s", "time", "start", "etime", "wchan", "tty"});
        if (!isWanted && lowerCase(name) == "pid")
            table.pidColumn = index;
        else if (isWanted || isOfNumbers)
            numbers.push_back(column);
        else if (isCalledAName || !(isState || most(isFigure)))
            table.nameColumns.push_back(index);
    }
    return numbers;
}

} // namespace

void classifyColumns(TableLayout& table, const TableRows& rows, const ImportOptions& options) {
    chooseTimeColumn(table, rows, options.timeColumn);
    for (std::size_t index = 0; index < table.width; ++index) {
        table.choices.push_back(table.nameOf(index));
        if (const std::string name = lowerCase(table.header[index]); name == "unit" || name == "units")
            table.unitColumn = index;
    }
    std::vector<SizeColumn> numbers = sortColumns(table, rows, options.columns);
    findMeasureColumn(table, rows, numbers);
    if (table.measureColumn)
        numbers = byMeasure(table, rows, numbers, options.columns);
    for (const SizeColumn& column : numbers) {
        table.hasUnits |= hasUnit(table, column) || table.unitColumn;
        table.aboutMemory |=
            hasUnit(table, column) || column.meaning.rank > ColumnName::NoMeasure || column.meaning.percentage;
    }
    chooseSizes(table, std::move(numbers), options);
    if (!table.sizes.empty() && !table.pidColumn) {
        settleNames(table, rows);
        table.unexplainedColumn = unnamedColumnOfIds(table, rows);
    }
}

} // namespace tidemark

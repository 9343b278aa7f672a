// Any table of times and sizes: wide, with a column for each series, or long, with a column that names it.
#include "model/core/text.h"
#include "model/formats/import/importers.h"
#include "model/formats/import/run_builder.h"
#include "model/formats/table/table_lines.h"
#include "model/formats/table/table_times.h"

#include <fmt/ranges.h>

#include <bit>

namespace tidemark {
namespace {

using Role = TableLayout::SizeColumn::Role;

constexpr std::size_t kSampleLines = 200;
constexpr std::size_t kColumnsNamed = 12;

std::string listOfColumns(std::vector<std::string> names) {
    const std::size_t all = names.size();
    names.resize(std::min(all, kColumnsNamed));
    for (std::string& name : names)
        name = quote(shortened(name, 60));
    return fmt::format("{}{}", fmt::join(names, ", "),
                       all > names.size() ? fmt::format(" and {} more", all - names.size()) : "");
}

/// Oldest first. Readings that share a time, since the log gives it too coarsely, divide the step to the next among
/// them.
Spool<Point> timed(const Spool<Point>& readings, const std::function<Time(Time turn)>& timeOf) {
    const std::size_t count = readings.size();
    const bool newestFirst = timeOf(readings[0].time) > timeOf(readings.back().time);
    const auto at = [&](std::size_t i) {
        const Point reading = readings[newestFirst ? count - 1 - i : i];
        return Point{timeOf(reading.time), reading.value};
    };
    std::optional<Time> step;
    for (std::size_t i = 1; i < count; ++i)
        if (const Time before = at(i - 1).time; at(i).time > before)
            step = std::min(step.value_or(Time::max()), at(i).time - before);
    Spool<Point> points;
    for (std::size_t first = 0, end = 0; first < count; first = end) {
        const Time time = at(first).time;
        while (end < count && at(end).time == time)
            ++end;
        for (std::size_t i = first; i < end; ++i)
            points.append(
                {time + step.value_or(Time{}) * std::int64_t(i - first) / std::int64_t(end - first), at(i).value});
    }
    return points;
}

class TableReader {
public:
    TableReader(const TableLayout& table, const ImportOptions& options, const TableLines& lines, std::string path)
        : m_table(table), m_options(options), m_lines(lines), m_path(std::move(path)), m_times(table, options) {}

    /// Each of these throws an Ambiguity about what neither the table nor the options settle.
    void checkColumns() const;
    std::optional<Run> finish(std::vector<std::string>& notes);

    /// False if the line makes no sense.
    bool read(std::string_view line);

private:
    [[noreturn]] void doubt(const std::string& cause, const std::string& remedy) const;
    Spool<Point>& readingsFor(const std::vector<std::string>& cells, const TableLayout::SizeColumn& column);
    std::optional<std::size_t> turnOf(const std::vector<std::string>& cells);
    std::vector<std::string> columnNames() const;
    Bytes unitOf(const TableLayout::SizeColumn& column) const;
    Bytes unitOf(const TableLayout::SizeColumn& column, Bytes inCell) const;
    void describeColumns(std::vector<std::string>& notes) const;

    const TableLayout& m_table;
    const ImportOptions& m_options;
    const TableLines& m_lines;
    std::string m_path;
    TableTimes m_times;
    RunBuilder m_builder{5};
    /// Until the end, a reading's time is the number of its turn.
    std::map<std::pair<std::string, std::size_t>, Spool<Point>*> m_series;
    std::size_t m_turn = 0;
    std::size_t m_rows = 0;
    std::set<std::string> m_seenInTurn;
    std::map<std::pair<std::string, std::size_t>, int> m_namesakes; ///< Rows of one name in this turn.
    bool m_hasSize = false;
    bool m_lacksUnit = false;
    bool m_hasSmallUnit = false;
    std::optional<Bytes> m_megabyte; ///< What "MB" was taken for, if a cell has that or its kin.
};

std::vector<std::string> TableReader::columnNames() const {
    std::vector<std::string> names(m_table.width);
    for (std::size_t column = 0; column < m_table.width; ++column)
        names[column] = m_table.nameOf(column);
    return names;
}

void TableReader::doubt(const std::string& cause, const std::string& remedy) const {
    throw Ambiguity(quote(m_path) + " " + cause, remedy, m_lines.firstLines(), columnNames());
}

void TableReader::checkColumns() const {
    const bool headed = std::ranges::count(m_table.header, "") < std::ssize(m_table.header);
    const auto parts = std::ranges::count(m_table.sizes, Role::Part, &TableLayout::SizeColumn::role);
    const auto isKnown = [&](const std::string& wanted) {
        return std::ranges::any_of(m_table.sizes, [&](const auto& column) {
            return lowerCase(column.name) == lowerCase(wanted) || std::to_string(column.index + 1) == wanted;
        });
    };
    for (const std::string& wanted : m_options.columns)
        if (!isKnown(wanted))
            doubt("has no column " + quote(wanted),
                  "Give --column a number from 1, or one of " + listOfColumns(columnNames()) + ".");
    if (!m_options.timeColumn.empty() && !m_table.timeColumn)
        doubt("has no column " + quote(m_options.timeColumn),
              "Give --time-column a number from 1, or one of " + listOfColumns(columnNames()) + ".");
    // All that is known to be missing is asked for at once.
    const bool lacksTimes = !m_table.timeColumn && !m_options.every;
    const std::string unitRemedy = m_table.hasUnits || m_options.sizeUnit ? "" : " It gives no unit, so add --unit.";
    if (parts == 0)
        doubt(headed ? "has no column that is clearly the memory in use"
                     : "has several columns of numbers, and no header that says which is memory",
              "Choose with --column among " + listOfColumns(m_table.leftOut) + "." +
                  (lacksTimes ? " Give the time between its readings with --every too." : "") + unitRemedy);
    if (lacksTimes)
        doubt("has no column of times", "Give the time between its readings with --every, as in --every 5s, or name "
                                        "the column with --time-column." +
                                            unitRemedy);
}

Bytes TableReader::unitOf(const TableLayout::SizeColumn& column) const {
    // --unit is for the memory in use, and for whatever else has no unit of its own.
    return m_options.sizeUnit && (column.role <= Role::Total || !column.meaning.unit) ? m_options.sizeUnit
                                                                                      : column.meaning.unit;
}

/// A cell's "MB" is a power of 1000, unless --unit, the header or the kind of log counts in powers of 1024.
Bytes TableReader::unitOf(const TableLayout::SizeColumn& column, Bytes inCell) const {
    const Bytes given = unitOf(column);
    const bool binary = given >= 1'000'000 ? std::has_single_bit(std::uint64_t(given))
                                           : m_lines.dialect() && m_lines.dialect()->countsInPowersOfTwo;
    return inCell == 0 ? given : binary ? Bytes(std::bit_ceil(std::uint64_t(inCell))) : inCell;
}

Spool<Point>& TableReader::readingsFor(const std::vector<std::string>& cells, const TableLayout::SizeColumn& column) {
    std::string name;
    std::string other = column.role == Role::Other ? m_table.nameOf(column.index) : "";
    Metric metric = column.meaning.metric.value_or(Metric::Rss);
    for (const std::size_t index : m_table.nameColumns) {
        // In long form, a column may say which measure each row is.
        const bool ofMeasures = nameHasAny(m_table.header[index], {"metric", "kind", "type", "field"});
        const ColumnName named = ofMeasures ? readColumnName(cells[index]) : ColumnName();
        if (named.metric)
            metric = *named.metric;
        else if (named.rank == ColumnName::NotMemory || named.rank == ColumnName::NotInUse || named.total ||
                 (named.rank > 0 && m_table.namesRss))
            other = cells[index];
        else
            name += (name.empty() ? "" : " ") + cells[index];
    }
    // A PID says whose row it is, whatever else changes. Without one, rows of one name are told apart by their order.
    const auto pid = m_table.pidColumn ? parseInteger(cells[*m_table.pidColumn]) : std::nullopt;
    std::string key = pid ? std::to_string(*pid) : name;
    const std::string measure = infoOf(metric).key + other;
    key += fmt::format("\n{}", pid || !m_table.repeatsAreOthers ? 0 : m_namesakes[{key + measure, column.index}]++);
    Spool<Point>*& readings = m_series[{key + measure, column.index}];
    if (readings)
        return *readings;

    const auto sameSubject = [&](const auto& each) {
        return each.role == Role::Part && each.meaning.subject == column.meaning.subject;
    };
    const auto found =
        column.role == Role::Part ? m_table.sizes.end() : std::ranges::find_if(m_table.sizes, sameSubject);
    const TableLayout::SizeColumn& part = column.role == Role::Part      ? column
                                          : found != m_table.sizes.end() ? *found
                                                                         : m_table.sizes.front();
    if (std::ranges::count(m_table.sizes, Role::Part, &TableLayout::SizeColumn::role) > 1) {
        key += fmt::format("\n{}", part.index);
        name += (name.empty() ? "" : " ") +
                (part.name.starts_with("\\\\") ? part.meaning.subject : m_table.nameOf(part.index));
    }
    const Process process{.pid = pid > 0 && pid < INT32_MAX ? std::optional(int(*pid)) : std::nullopt,
                          .name = name.empty() ? "process" : name,
                          .bornInRun = false};
    const ProcessId id = column.role == Role::Total ? ProcessId::Tree : m_builder.processFor(key, process);
    return *(readings = &m_builder.readings(other.empty() ? SeriesKey::of(metric, id)
                                                          : SeriesKey{Dimension::Column, other, id}));
}

/// Without times, a turn ends when a name comes round again.
std::optional<std::size_t> TableReader::turnOf(const std::vector<std::string>& cells) {
    if (!m_options.every)
        return m_times.add(cells);
    std::string who = m_table.pidColumn ? cells[*m_table.pidColumn] : "";
    for (const std::size_t index : m_table.nameColumns)
        who += "\n" + cells[index];
    if (m_seenInTurn.insert(who).second)
        return m_turn;
    m_seenInTurn = {who};
    return m_turn + 1;
}

bool TableReader::read(std::string_view line) {
    std::vector<std::string> cells = m_table.cellsOf(line);
    if (m_table.separator == ' ' && nameHasAny(m_table.header.back(), {"command", "cmd", "args"}))
        cells.resize(std::min(cells.size(), m_table.width));
    if (cells.size() == m_table.width + 1 && cells.back().empty())
        cells.pop_back();
    const bool repeatsHeader = cells.size() + 1 >= m_table.width && cells.size() > 1 && m_table.width > 1 &&
                               cells.back() == m_table.header.back() && cells.end()[-2] == m_table.header.end()[-2];
    if (repeatsHeader || trimmed(line).starts_with('#') || line.starts_with("Average:") ||
        std::ranges::all_of(cells, &std::string::empty))
        return true;
    if (cells.size() != m_table.width)
        return false;

    std::vector<Bytes> sizes;
    bool lacksUnit = false;
    for (const TableLayout::SizeColumn& column : m_table.sizes) {
        const auto size = m_table.quantityOf(cells[column.index]);
        const Bytes unit = unitOf(column, size ? size->unit : 0);
        const auto bytes = size ? sizeFrom(size->number, std::max<Bytes>(unit, 1)) : std::nullopt;
        const bool needed = column.role <= Role::Total;
        if (needed && !bytes && !isBlankCell(cells[column.index]))
            return false;
        m_hasSize |= needed && bytes;
        if (needed && size && size->unit != 0 && !std::has_single_bit(std::uint64_t(size->unit)))
            m_megabyte = unitOf(column, 1'000'000);
        lacksUnit |= needed && size && size->number != 0 && unit == 0;
        m_hasSmallUnit |=
            needed && size && !size->unit && unit <= kKiB && cells[column.index].find('.') != std::string::npos;
        sizes.push_back(needed || unit != 0 ? bytes.value_or(kUnknown) : kUnknown);
    }
    const auto turn = turnOf(cells);
    if (!turn)
        return false;
    ++m_rows;
    m_lacksUnit |= lacksUnit;
    if (std::exchange(m_turn, *turn) != *turn)
        m_namesakes.clear();
    for (std::size_t i = 0; i < sizes.size(); ++i)
        readingsFor(cells, m_table.sizes[i]).append({Time(*turn), sizes[i]});
    return true;
}

void TableReader::describeColumns(std::vector<std::string>& notes) const {
    std::map<Role, std::vector<std::string>> names;
    for (const TableLayout::SizeColumn& column : m_table.sizes)
        names[column.role].push_back(m_table.nameOf(column.index));
    const TableLayout::SizeColumn& first = m_table.sizes.front();
    notes.push_back(fmt::format(
        "The memory in use is {} {}{}{}, and is shown as {}. --column chooses otherwise.",
        names[Role::Part].size() > 1 ? "the sum of the columns" : "the column", listOfColumns(names[Role::Part]),
        m_lines.dialect() ? " of " + m_lines.dialect()->tool : "",
        unitOf(first) ? ", in units of " + counted(unitOf(first), "byte") : "", infoOf(*first.meaning.metric).label));
    if (m_megabyte && !m_options.sizeUnit)
        notes.emplace_back(m_megabyte == kMiB
                               ? "Its MB and GB are taken for powers of 1024; --unit MB makes them 1000."
                               : "Its MB and GB are taken for powers of 1000; --unit MiB makes them 1024.");
    if (m_lines.dialect() && !m_lines.dialect()->otherMeasures.empty())
        notes.push_back(fmt::format("Other lines give {}, which --column reads instead.",
                                    listOfColumns(m_lines.dialect()->otherMeasures)));
    if (first.meaning.rank == ColumnName::NotInUse)
        notes.push_back(fmt::format("By its name, {} is not memory in use, so the verdict is about that column alone.",
                                    quote(first.name)));
    for (const auto& [columns, what] : {std::pair(names[Role::Total], "is their total"),
                                        {names[Role::Metric], "can be chosen as a metric"},
                                        {names[Role::Other], "can be seen with --by column"},
                                        {m_table.leftOut, "is left out"}})
        if (!columns.empty())
            notes.push_back(
                fmt::format("{}{} {}.", columns.size() > 1 ? "Each of " : "", listOfColumns(columns), what));
}

std::optional<Run> TableReader::finish(std::vector<std::string>& notes) {
    if (m_series.empty())
        return {};
    if (!m_hasSize)
        doubt("has no values in its column " + quote(m_table.nameOf(m_table.sizes.front().index)),
              "Choose another with --column among " + listOfColumns(columnNames()) + ".");
    const auto order = m_times.order(m_path);
    if (m_lacksUnit || !order)
        doubt(fmt::format("does not say {}{}{}", m_lacksUnit ? "what unit its sizes are in" : "",
                          m_lacksUnit && !order ? ", or " : "",
                          order ? "" : "whether its dates have the day or the month first"),
              fmt::format("Settle it with {}{}{}.", m_lacksUnit ? "--unit B|KiB|MiB|GiB|MB|GB" : "",
                          m_lacksUnit && !order ? " and " : "", order ? "" : "--date-order dmy|mdy"));
    if (m_table.pointsInDoubt && m_hasSmallUnit)
        doubt("has sizes such as 1.234, in which the point may set thousands apart",
              "Say which is its decimal mark with --decimal point|comma.");
    const bool named = !m_table.nameColumns.empty() || m_table.pidColumn;
    if (m_turn == 0 && !m_options.every && (named ? m_series.begin()->second->size() : m_rows) > 2)
        doubt("has the same time in every row, as when a spreadsheet has rounded them",
              "Save it with whole times, or give the time between its rows with --every.");

    const TableTimes::Resolved resolved = m_options.every ? TableTimes::Resolved() : m_times.resolve(*order);
    const auto timeOf = [&](Time turn) {
        return m_options.every ? fromSeconds(std::min(1e11, toSeconds(*m_options.every) * double(turn.count())))
                               : resolved.times[turn.count()];
    };
    for (const auto& [key, readings] : m_series)
        *readings = timed(*readings, timeOf);
    notes.insert(notes.end(), resolved.notes.begin(), resolved.notes.end());
    describeColumns(notes);
    return m_builder.finish({.command = std::string(baseName(m_path)), .source = "table"}, resolved.wallClock,
                            m_options);
}

} // namespace

std::optional<Run> importTable(LineReader& file, const ImportOptions& options) {
    if (options.every <= Time::zero() && options.every)
        throw Error("--every must be longer than 0");
    TableLines lines(file, options.columns);
    std::vector<std::string> sample;
    std::vector<std::size_t> numbers;
    for (std::optional<std::string> line; sample.size() < kSampleLines && (line = lines.next());) {
        if (line->empty())
            continue;
        sample.push_back(std::move(*line));
        numbers.push_back(file.lineNumber());
    }
    const auto table = tableLayoutOf(sample, options);
    if (!table)
        return {};
    TableReader reader(*table, options, lines, file.path());
    reader.checkColumns();
    if (table->decimalGuessed)
        options.warn(fmt::format(
            "{} has numbers that could be read either way, and is read with a decimal {}. --decimal overrides that.",
            quote(baseName(file.path())), table->decimalComma ? "comma" : "point"));

    SkippedLines skipped(file);
    constexpr const char* kBadRow = "is not a row of this table";
    // A loop prints its command's headings on every turn.
    const auto isHeading = [&](std::string_view line) {
        return std::ranges::any_of(std::span(sample).first(table->firstRow), [&](std::string_view heading) {
            takeStamp(heading);
            return trimmed(heading).size() > 2 && line.ends_with(heading);
        });
    };
    for (std::size_t i = table->firstRow; i < sample.size(); ++i)
        if (!reader.read(sample[i]) && !isHeading(sample[i]))
            skipped.add(sample[i], kBadRow, numbers[i]);
    while (const auto line = lines.next())
        if (!line->empty() && !reader.read(*line) && !isHeading(*line))
            skipped.add(*line, kBadRow);

    std::vector<std::string> notes;
    if (table->decimalGuessed)
        notes.emplace_back("Its numbers do not show whether their marks are decimal; --decimal settles it.");
    if (file.unterminated())
        notes.emplace_back("The last row has no line ending. If the file was cut there, its last number is too small.");
    auto run = reader.finish(notes);
    return skipped.conclude(std::move(run), options, notes);
}

} // namespace tidemark

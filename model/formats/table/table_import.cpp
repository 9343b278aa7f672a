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

/// The description is worked out from so many lines, or from fewer that are this long together.
constexpr std::size_t kSampleLines = 1000;
constexpr std::size_t kSampleBytes = 1 << 20;
/// No one machine has more, so a table that comes to this has been misread.
constexpr Bytes kMostMemory = 64 * 1024 * kGiB;
/// A running total falls only at a restart.
constexpr std::int64_t kRisesToAFall = 5;
constexpr std::size_t kColumnsNamed = 12;

std::string listOfColumns(std::vector<std::string> names) {
    const std::size_t all = names.size();
    names.resize(std::min(all, kColumnsNamed));
    for (std::string& name : names)
        name = quote(shortened(name, 60));
    return fmt::format("{}{}", fmt::join(names, ", "),
                       all > names.size() ? fmt::format(" and {} more", all - names.size()) : "");
}

std::string_view withoutTime(std::string_view line) {
    const std::string_view time = findStamp(line);
    return trimmed(line.substr(std::size_t(time.end() - line.begin())));
}

class TableReader {
public:
    TableReader(const TableLayout& table, const ImportOptions& options, const TableLines& lines, std::string path)
        : m_table(table), m_options(options), m_lines(lines), m_path(std::move(path)), m_times(table, options) {}

    /// Each of these throws an Ambiguity about what neither the table nor the options settle.
    void checkColumns() const;
    std::optional<Run> finish(std::vector<std::string>& notes);

    /// Returns what does not fit, or nothing.
    std::string read(std::string_view line);
    std::size_t rows() const { return m_rows; }

private:
    using Cells = std::vector<std::string>;
    using SizeColumn = TableLayout::SizeColumn;

    [[noreturn]] void doubt(const std::string& cause, const std::string& remedy) const;
    void checkReadings(bool hasOrder) const;
    /// None if its cell makes no sense.
    std::optional<Bytes> sizeIn(const Cells& cells, const SizeColumn& column);
    Spool<Point>& readingsFor(const Cells& cells, const SizeColumn& column);
    std::optional<std::size_t> turnOf(const Cells& cells);
    Bytes unitOf(const SizeColumn& column) const;
    Bytes unitOf(const SizeColumn& column, Bytes inCell) const;
    void describeColumns(std::vector<std::string>& notes) const;

    const TableLayout& m_table;
    const ImportOptions& m_options;
    const TableLines& m_lines;
    std::string m_path;
    TableTimes m_times;
    RunBuilder m_builder{5};
    /// Until the end, a reading's time is the number of its turn.
    std::map<std::pair<std::string, const SizeColumn*>, Spool<Point>*> m_series;
    Spool<Point> m_sums; ///< Of the memory in use, in each turn.
    std::size_t m_turn = 0;
    std::size_t m_rows = 0;
    Bytes m_largest = 0;
    std::int64_t m_leadOfUnbroken = 0; ///< Readings that follow one in the turn before, less those that do not.
    std::int64_t m_leadOfRises = 0;    ///< Of the counter, over its falls.
    std::set<std::string> m_seenInTurn;
    std::set<std::string> m_seenBefore;                                   ///< In the turn before.
    std::map<std::pair<std::string, const SizeColumn*>, int> m_namesakes; ///< Rows of one name in this turn.
    bool m_listsAgainInATurn = false;
    bool m_lacksUnit = false;
    bool m_hasSmallUnit = false;
    std::optional<Bytes> m_megabyte; ///< What "MB" was taken for, if a cell has that or its kin.
};

void TableReader::doubt(const std::string& cause, const std::string& remedy) const {
    throw Ambiguity(quote(m_path) + " " + cause, remedy, m_lines.firstLines(), m_table.choices);
}

void TableReader::checkColumns() const {
    const bool headed = std::ranges::count(m_table.header, "") < std::ssize(m_table.header);
    const auto parts = std::ranges::count(m_table.sizes, Role::Part, &TableLayout::SizeColumn::role);
    for (const std::string& wanted : parts == 0 ? std::span(m_options.columns) : std::span<const std::string>()) {
        const auto isIt = [&](const std::string& name) { return lowerCase(name) == lowerCase(wanted); };
        if (std::ranges::none_of(m_table.choices, isIt) &&
            std::size_t(parseInteger(wanted).value_or(0) - 1) >= m_table.choices.size())
            doubt("has no column " + quote(wanted),
                  "Give --column a number from 1, or one of " + listOfColumns(m_table.choices) + ".");
    }
    if (!m_table.percentages.empty() && (parts > 0 || !m_table.hasUnits))
        throw Error(fmt::format("{} gives memory as a percentage, in {}, and does not say of what", quote(m_path),
                                quote(m_table.percentages)),
                    "Save it with sizes." +
                        (m_table.leftOut.empty() || parts > 0
                             ? ""
                             : " If one of " + listOfColumns(m_table.leftOut) + " is a size, name it with --column."));
    if (!m_options.timeColumn.empty() && !m_table.timeColumn)
        doubt("has no column " + quote(m_options.timeColumn),
              "Give --time-column a number from 1, or one of " + listOfColumns(m_table.choices) + ".");
    if (m_table.unexplainedColumn)
        throw Error(fmt::format("{} has rows of several kinds in turn, by the numbers in its column {}", quote(m_path),
                                *m_table.unexplainedColumn + 1),
                    "If those are PIDs, add a first line of headings that calls that column pid.");
    // All that is known to be missing is asked for at once.
    const bool lacksTimes = !m_table.timeColumn && !m_options.every;
    const std::string unitRemedy = m_table.hasUnits || m_options.sizeUnit ? "" : " It gives no unit, so add --unit.";
    if (parts == 0)
        doubt(headed ? "has no column that is clearly the memory in use"
                     : "has several columns of numbers, and no header that says which is memory",
              "Choose with --column among " + listOfColumns(m_table.leftOut) + "." +
                  (lacksTimes ? " Give the time between its readings with --every too." : "") + unitRemedy);
    if (!m_options.per.empty() && m_table.sizes.back().role != Role::Counter)
        doubt("has no column of numbers called " + quote(m_options.per),
              "Give --per one of " + listOfColumns(m_table.choices) + ".");
    if (lacksTimes)
        doubt("has no column of times that can be read",
              fmt::format("Give the time between its readings with --every, as in --every 5s{}.{}",
                          m_table.leftOut.empty() && headed ? "" : ", or name a column of numbers with --time-column",
                          unitRemedy));
}

Bytes TableReader::unitOf(const TableLayout::SizeColumn& column) const {
    // --unit is for the memory in use, and for whatever else has no unit of its own.
    return m_options.sizeUnit && (column.role <= Role::Total || !column.meaning.unit) ? m_options.sizeUnit
                                                                                      : column.meaning.unit;
}

/// A cell's "MB" is a power of 1000, unless --unit, the header or the kind of log counts in powers of 1024.
Bytes TableReader::unitOf(const TableLayout::SizeColumn& column, Bytes inCell) const {
    const Bytes given = unitOf(column);
    const bool binary = given >= 1'000'000  ? std::has_single_bit(std::uint64_t(given))
                        : m_lines.dialect() ? m_lines.dialect()->countsInPowersOfTwo
                                            : m_table.separator == ' ' && column.name.empty();
    return inCell == 0 ? given : binary ? Bytes(std::bit_ceil(std::uint64_t(inCell))) : inCell;
}

Spool<Point>& TableReader::readingsFor(const Cells& cells, const SizeColumn& column) {
    std::string name = m_table.whoseRow(cells);
    const bool isTotal = column.role == Role::Total || (!name.empty() && name == m_table.totalName);
    // A PID says whose row it is, whatever else changes. Without one, rows of one name are told apart by their order.
    const auto pid = m_table.pidColumn ? parseInteger(cells[*m_table.pidColumn]) : std::nullopt;
    std::string key = pid ? std::to_string(*pid) : name;
    const int before = m_namesakes[{key, &column}]++;
    m_listsAgainInATurn |= before > 0 && !m_table.repeatsAreOthers;
    key += fmt::format("\n{}", m_table.repeatsAreOthers ? before : 0);
    Spool<Point>*& readings = m_series[{key, &column}];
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
        key += fmt::format("\n{} {}", part.index, part.label);
        name +=
            (name.empty() ? "" : " ") + (part.name.starts_with("\\\\") ? part.meaning.subject : m_table.nameOf(part));
    }
    const Process process{.pid = pid > 0 && pid < INT32_MAX ? std::optional(int(*pid)) : std::nullopt,
                          .name = name.empty() ? "process" : name,
                          .bornInRun = false};
    const ProcessId id = isTotal ? ProcessId::Tree : m_builder.processFor(key, process);
    if (column.role == Role::Counter)
        return *(readings = &m_builder.readings({Dimension::Counter, m_options.per, id}));
    return *(readings = &m_builder.readings(column.role == Role::Other
                                                ? SeriesKey{Dimension::Column, m_table.nameOf(column), id}
                                                : SeriesKey::of(*column.meaning.metric, id)));
}

/// With --every, a turn ends when a name comes round again. Namesakes can be told from that only by their time.
std::optional<std::size_t> TableReader::turnOf(const Cells& cells) {
    if (!m_options.every)
        return m_times.add(cells);
    const std::string who =
        m_table.repeatsAreOthers
            ? m_table.timeOf(cells)
            : fmt::format("{}\n{}\n{}", m_table.pidColumn ? cells[*m_table.pidColumn] : "", m_table.whoseRow(cells),
                          m_table.measureColumn ? cells[*m_table.measureColumn] : "");
    // A newcomer may have taken another's place, so it is not added to a turn that has all the rows of the last one.
    const bool isFull =
        !m_table.repeatsAreOthers && m_seenInTurn.size() == m_seenBefore.size() && !m_seenBefore.contains(who);
    if (m_seenInTurn.empty() || (!isFull && m_seenInTurn.contains(who) == m_table.repeatsAreOthers)) {
        m_seenInTurn.insert(who);
        return m_turn;
    }
    m_seenBefore = std::exchange(m_seenInTurn, {who});
    return m_turn + 1;
}

std::optional<Bytes> TableReader::sizeIn(const Cells& cells, const SizeColumn& column) {
    const std::string& cell = cells[column.index];
    auto size = m_table.quantityOf(cell);
    if (column.role == Role::Counter)
        return size ? sizeFrom(size->number, 1).value_or(kUnknown) : kUnknown;
    if (size && size->unit == 0 && m_table.unitColumn)
        size->unit = unitNamed(cells[*m_table.unitColumn], true);
    const Bytes unit = unitOf(column, size ? size->unit : 0);
    const auto bytes = size ? sizeFrom(size->number, std::max<Bytes>(unit, 1)) : std::nullopt;
    if (column.role > Role::Total)
        return unit != 0 ? bytes.value_or(kUnknown) : kUnknown;
    if (!bytes)
        return isBlankCell(cell) ? std::optional(kUnknown) : std::nullopt;
    if (size->unit != 0 && !std::has_single_bit(std::uint64_t(size->unit)))
        m_megabyte = unitOf(column, 1'000'000);
    m_lacksUnit |= size->number != 0 && unit == 0;
    m_hasSmallUnit |= !size->unit && unit <= kKiB && cell.find('.') != std::string::npos;
    return bytes;
}

std::string TableReader::read(std::string_view line) {
    const auto row = m_table.rowOf(line);
    if (trimmed(line).starts_with('#') || line.starts_with("Average:") ||
        (row && std::ranges::all_of(*row, &std::string::empty)))
        return {};
    if (!row)
        return "is not a row of this table";
    std::vector<std::pair<const SizeColumn*, Bytes>> sizes;
    for (const SizeColumn& column : m_table.sizes) {
        if (!m_table.isOfRow(column, *row))
            continue;
        const auto size = sizeIn(*row, column);
        if (!size)
            return "has no size in its column " + quote(m_table.nameOf(column));
        sizes.emplace_back(&column, *size);
    }
    const auto turn = sizes.empty() ? m_turn : turnOf(*row);
    if (!turn)
        return "has no time that can be read in its column " + quote(m_table.nameOf(*m_table.timeColumn));
    m_rows += !sizes.empty();
    if (std::exchange(m_turn, *turn) != *turn)
        m_namesakes.clear();
    for (const auto& [column, size] : sizes) {
        Spool<Point>& readings = readingsFor(*row, *column);
        if (!readings.empty())
            m_leadOfUnbroken += readings.back().time + Time(1) >= Time(*turn) ? 1 : -1;
        if (column->role == Role::Counter && size != kUnknown && !readings.empty() && readings.back().known())
            m_leadOfRises += size > readings.back().value ? 1 : size < readings.back().value ? -kRisesToAFall : 0;
        readings.append({Time(*turn), size});
        if (column->role != Role::Part || size == kUnknown)
            continue;
        if (m_sums.empty() || m_sums.back().time != Time(*turn))
            m_sums.append({Time(*turn), 0});
        m_sums.back().value = std::min(m_sums.back().value + size, kMostMemory << 12);
        m_largest = std::max(m_largest, m_listsAgainInATurn ? size : m_sums.back().value);
    }
    return {};
}

void TableReader::describeColumns(std::vector<std::string>& notes) const {
    std::map<Role, std::vector<std::string>> names;
    for (const TableLayout::SizeColumn& column : m_table.sizes)
        names[column.role].push_back(m_table.nameOf(column));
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

void TableReader::checkReadings(bool hasOrder) const {
    if (m_sums.empty())
        doubt("has no values in its column " + quote(m_table.nameOf(m_table.sizes.front())),
              "Choose another with --column among " + listOfColumns(m_table.choices) + ".");
    if (m_lacksUnit || !hasOrder)
        doubt(fmt::format("does not say {}{}{}", m_lacksUnit ? "what unit its sizes are in" : "",
                          m_lacksUnit && !hasOrder ? ", or " : "",
                          hasOrder ? "" : "whether its dates have the day or the month first"),
              fmt::format("Settle it with {}{}{}.", m_lacksUnit ? "--unit B|KiB|MiB|GiB|MB|GB" : "",
                          m_lacksUnit && !hasOrder ? " and " : "", hasOrder ? "" : "--date-order dmy|mdy"));
    if (m_table.pointsInDoubt && m_hasSmallUnit)
        doubt("has sizes such as 1.234, in which the point may set thousands apart",
              "Say which is its decimal mark with --decimal point|comma.");
    const bool isOneFrame = (m_table.pidColumn || m_lines.dialect()) && !m_listsAgainInATurn;
    if (m_turn == 0 && !m_options.every && !isOneFrame && m_rows > 2)
        doubt("has the same time in every row, as when a spreadsheet has rounded them",
              "Save it with whole times, or give the time between its rows with --every.");
    if (m_leadOfRises < 0)
        throw Error(fmt::format("{} has a column {} that goes up and down, so that is no running total", quote(m_path),
                                quote(m_options.per)),
                    "--per takes the number of requests or jobs so far. Add up a column of rates first, and put the "
                    "oldest row first.");
    if (m_largest > kMostMemory)
        doubt(fmt::format("comes to {} as it was read, which no machine has", formatSize(m_largest)),
              "Say what its sizes are in with --unit, or choose their column with --column among " +
                  listOfColumns(m_table.choices) + ".");
}

std::optional<Run> TableReader::finish(std::vector<std::string>& notes) {
    if (m_series.empty() && !m_table.measureColumn)
        return {};
    const auto order = m_times.order(m_path);
    checkReadings(order.has_value());
    const TableTimes::Resolved resolved = m_options.every ? TableTimes::Resolved() : m_times.resolve(*order);
    const auto timeOf = [&](Time turn) {
        return m_options.every ? fromSeconds(std::min(1e11, toSeconds(*m_options.every) * double(turn.count())))
                               : resolved.times[turn.count()];
    };
    const auto all = m_series | std::views::values;
    for (Spool<Point>* readings : std::set(all.begin(), all.end())) {
        *readings = timed(*readings, timeOf);
        if (!resolved.wallClock && startsAgain(*readings))
            doubt("has times that go back, in its column " + quote(m_table.nameOf(m_table.timeColumn.value_or(0))),
                  "If it has several runs, give each a file. To read its rows in their order, give the time between "
                  "them with --every.");
    }
    // A frame lists all that there was to see, so one that lacks a process does not count it.
    if (Spool<Point>& total = m_builder.readings(SeriesKey::of(*m_table.sizes.front().meaning.metric, ProcessId::Tree));
        total.empty() && m_lines.hasFrames() && m_leadOfUnbroken >= 0 && !m_listsAgainInATurn && m_rows > m_sums.size())
        total = timed(m_sums, timeOf);
    notes.insert(notes.end(), resolved.notes.begin(), resolved.notes.end());
    describeColumns(notes);
    return m_builder.finish({.command = std::string(baseName(m_path)), .source = "table"}, resolved.wallClock,
                            m_options);
}

} // namespace

std::optional<Run> importTable(LineReader& file, const ImportOptions& options) try {
    if (options.every <= Time::zero() && options.every)
        throw Error("--every must be longer than 0");
    TableLines lines(file, options.columns);
    std::vector<std::string> sample;
    std::vector<std::size_t> numbers;
    for (std::size_t bytes = 0; sample.size() < kSampleLines && bytes < kSampleBytes; bytes += sample.back().size()) {
        auto line = lines.next();
        if (!line)
            break;
        sample.push_back(std::move(line->text));
        numbers.push_back(line->number);
    }
    const auto table = tableLayoutOf(sample, lines.dialect().has_value(), options);
    if (!table)
        return {};
    TableReader reader(*table, options, lines, file.path());
    reader.checkColumns();
    if (table->decimalGuessed)
        options.warn(fmt::format(
            "{} has numbers that could be read either way, and is read with a decimal {}. --decimal overrides that.",
            quote(baseName(file.path())), table->decimalComma ? "comma" : "point"));

    SkippedLines skipped(file);
    std::string firstMisfit;
    // A loop prints its command's headings on every turn.
    const auto isHeading = [&](std::string_view line) {
        return std::ranges::any_of(std::span(sample).first(table->firstRow), [&](std::string_view heading) {
            heading = withoutTime(heading);
            return heading.size() > 2 && wordsOf(heading) == wordsOf(withoutTime(line));
        });
    };
    const auto read = [&](const std::string& line, std::size_t number) {
        if (const std::string misfit = reader.read(line); !misfit.empty() && !isHeading(line)) {
            skipped.add(line, misfit, number);
            firstMisfit = firstMisfit.empty() ? misfit : firstMisfit;
        }
    };
    for (std::size_t i = table->firstRow; i < sample.size(); ++i)
        read(sample[i], numbers[i]);
    while (const auto line = lines.next())
        read(line->text, line->number);
    if (reader.rows() == 0 && !firstMisfit.empty())
        throw Error(fmt::format("{} has no row that can be read: the first {}", quote(file.path()), firstMisfit),
                    "Choose another column with --column, or give the time between its rows with --every.");
    skipped.requireFewBeside(reader.rows());

    std::vector<std::string> notes;
    if (table->decimalGuessed)
        notes.emplace_back("Its numbers do not show whether their marks are decimal; --decimal settles it.");
    if (file.unterminated())
        notes.emplace_back("The last row has no line ending. If the file was cut there, its last number is too small.");
    auto run = reader.finish(notes);
    return skipped.conclude(std::move(run), options, notes);
} catch (const Misfit& misfit) {
    throw Error(quote(file.path()) + " " + misfit.clause, misfit.remedy);
}

} // namespace tidemark

// Any table of times and sizes: wide, with a column for each series, or long, with a column that names it.
#include "model/core/text.h"
#include "model/formats/importers.h"
#include "model/formats/run_builder.h"
#include "model/formats/table_layout.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace tidemark {
namespace {

constexpr std::size_t kSampleLines = 200;

class TableReader {
public:
    TableReader(const TableLayout& table, const ImportOptions& options) : m_table(table), m_options(options) {
        std::set<Metric> metrics;
        for (const TableLayout::SizeColumn& column : table.sizes)
            metrics.insert(column.metric.value_or(Metric::Rss));
        m_columnsAreMetrics = metrics.size() == table.sizes.size();
    }

    /// False if the line makes no sense.
    bool read(std::string_view line);
    /// Throws an Ambiguity about what neither the table nor the options settle.
    std::optional<Run> finish(const std::string& path, const std::string& firstLines, std::vector<std::string>& notes);

private:
    struct Moment {
        std::optional<Stamp> stamp;
        double number = 0;
    };

    std::vector<Point>& readingsFor(const std::vector<std::string>& cells, const TableLayout::SizeColumn& column);
    std::optional<Moment> momentIn(const std::vector<std::string>& cells) const;
    std::vector<Time> times(DateOrder order, bool& wallClock, std::vector<std::string>& notes) const;

    const TableLayout& m_table;
    const ImportOptions& m_options;
    bool m_columnsAreMetrics = false;
    RunBuilder m_builder{5};
    std::map<std::pair<std::string, std::size_t>, std::vector<Point>*> m_series;
    std::vector<Moment> m_moments; ///< Until the end, a reading's time is an index into this.
    std::set<DateOrder> m_ordersSeen;
    std::string m_lastTime;
    std::map<std::pair<std::string, std::size_t>, int> m_namesakes; ///< Rows of one name at the latest time.
    bool m_lacksUnit = false;
};

std::vector<Point>& TableReader::readingsFor(const std::vector<std::string>& cells,
                                             const TableLayout::SizeColumn& column) {
    std::string name;
    Metric metric = column.metric.value_or(Metric::Rss);
    for (const std::size_t index : m_table.nameColumns) {
        if (const auto named = nameHasAny(m_table.header[index], {"metric", "kind", "type", "field"})
                                   ? metricInName(cells[index])
                                   : std::nullopt)
            metric = *named;
        else
            name += (name.empty() ? "" : " ") + cells[index];
    }
    // A PID says whose row it is, whatever else changes. Without one, rows of one name are told apart by their order.
    const auto pid = m_table.pidColumn ? parseInteger(cells[*m_table.pidColumn]) : std::nullopt;
    std::string key = pid ? std::to_string(*pid) : name;
    key += fmt::format("\n{}", pid ? 0 : m_namesakes[{key + infoOf(metric).key, column.index}]++);
    std::vector<Point>*& readings = m_series[{key + infoOf(metric).key, column.index}];
    if (readings)
        return *readings;
    key += m_columnsAreMetrics ? "" : fmt::format("\n{}", column.index);
    if (!m_columnsAreMetrics)
        name += (name.empty() ? "" : " ") +
                (column.name.empty() ? fmt::format("column {}", column.index + 1) : column.name);
    // A column of totals must not be added to its own parts.
    const bool total = !m_columnsAreMetrics && lowerCase(name.substr(0, name.find_first_of(" _(["))) == "total";
    const Process process{.pid = pid > 0 && pid < INT32_MAX ? std::optional(int(*pid)) : std::nullopt,
                          .name = name.empty() ? "process" : name,
                          .bornInRun = false};
    return *(readings = &m_builder.readings(
                 SeriesKey::of(metric, total ? ProcessId::Tree : m_builder.processFor(key, process))));
}

/// Empty unless it is of the same kind as the first row's.
std::optional<TableReader::Moment> TableReader::momentIn(const std::vector<std::string>& cells) const {
    const std::string& cell = cells[m_table.timeColumn];
    const auto stamp = stampIn(m_table.dateColumn ? cells[*m_table.dateColumn] + " " + cell : cell);
    const auto number = stamp ? std::nullopt : m_table.quantityOf(cell);
    if (stamp ? !stamp->resolve(stamp->order()) : !number || number->number < 0 || number->unit != 0)
        return {};
    const Moment moment{stamp, number ? number->number : 0};
    const Moment& first = m_moments.empty() ? moment : m_moments.front();
    const bool alike = stamp ? first.stamp && (stamp->kind == Stamp::Clock) == (first.stamp->kind == Stamp::Clock)
                             : !first.stamp && (first.number < 1e9 || std::abs(moment.number / first.number - 1) < 0.3);
    return alike ? std::optional(moment) : std::nullopt;
}

bool TableReader::read(std::string_view line) {
    std::vector<std::string> cells = m_table.cellsOf(line);
    if (m_table.separator == ' ' && nameHasAny(m_table.header.back(), {"command", "cmd", "args"}))
        cells.resize(std::min(cells.size(), m_table.width));
    const bool repeatsHeader = cells.size() + 1 >= m_table.width && cells.size() > 1 &&
                               cells.back() == m_table.header.back() && cells.end()[-2] == m_table.header.end()[-2];
    if (repeatsHeader || trimmed(line).starts_with('#') || std::ranges::all_of(cells, &std::string::empty))
        return true;
    const auto moment = cells.size() == m_table.width ? momentIn(cells) : std::nullopt;
    if (!moment)
        return false;
    const auto& stamp = moment->stamp;
    if (std::string time = cells[m_table.timeColumn] + cells[m_table.dateColumn.value_or(m_table.timeColumn)];
        time != m_lastTime || m_table.nameColumns.empty()) {
        m_lastTime = std::move(time);
        m_namesakes.clear();
    }

    std::vector<Bytes> sizes;
    for (const TableLayout::SizeColumn& column : m_table.sizes) {
        const auto size = m_table.quantityOf(cells[column.index]);
        const Bytes unit = size && size->unit ? size->unit : m_options.sizeUnit ? m_options.sizeUnit : column.unit;
        const auto bytes = size ? sizeFrom(size->number, std::max<Bytes>(unit, 1)) : std::nullopt;
        if (!bytes && !isBlankCell(cells[column.index]))
            return false;
        m_lacksUnit |= size && size->number != 0 && unit == 0;
        sizes.push_back(bytes.value_or(kUnknown));
    }
    for (std::size_t i = 0; i < sizes.size(); ++i)
        readingsFor(cells, m_table.sizes[i]).push_back({Time(m_moments.size()), sizes[i]});
    m_moments.push_back(*moment);
    if (stamp && stamp->kind == Stamp::DateEitherWay && stamp->first != stamp->second)
        m_ordersSeen.insert(stamp->order());
    return true;
}

std::vector<Time> TableReader::times(DateOrder order, bool& wallClock, std::vector<std::string>& notes) const {
    const Moment& first = m_moments.front();
    // Since the epoch in seconds, or in a thousandth, a millionth or a billionth of one.
    double unit = 1;
    while (first.number * unit > 1e11 && unit > 1e-8)
        unit /= 1000;
    const double given = m_options.timeUnit > 0 ? m_options.timeUnit : m_table.timeUnit;
    unit = given > 0 && (m_options.timeUnit > 0 || first.number < 3e8) ? given : unit;
    wallClock =
        first.stamp ? first.stamp->kind != Stamp::Clock : first.number * unit > 3e8 && first.number * unit < 5e9;
    // A spreadsheet counts days from 1900.
    constexpr double kEpochInDays = 25569;
    const bool serial = !first.stamp && given == 0 && first.number > 36500 && first.number < 73000 &&
                        m_moments.back().number - first.number < 0.5 * double(m_moments.size()) &&
                        nameHasAny(m_table.header[m_table.timeColumn], {"date", "time", "timestamp", "datetime"}) &&
                        first.number != m_moments.back().number &&
                        std::abs(m_moments.back().number - first.number) < 400;
    if (serial)
        notes.emplace_back(
            "The table's times are taken to be a spreadsheet's days, in UTC; --time-unit overrides that.");
    wallClock |= serial;
    if (!first.stamp && !wallClock && given == 0)
        notes.emplace_back("The table's times are taken to be seconds; --time-unit overrides that.");

    std::vector<Time> resolved;
    Time days{};
    for (const Moment& moment : m_moments) {
        const Time time =
            moment.stamp
                ? moment.stamp->resolve(order).value_or(Time{})
                : fromSeconds(std::min(
                      serial ? std::round((moment.number - kEpochInDays) * 86400) : moment.number * unit, 1e11));
        if (moment.stamp && !wallClock && !resolved.empty() && time + days < resolved.back() - 12h)
            days += 24h; // Past midnight.
        resolved.push_back(time + days);
    }
    return resolved;
}

std::optional<Run> TableReader::finish(const std::string& path, const std::string& firstLines,
                                       std::vector<std::string>& notes) {
    if (m_moments.empty())
        return {};
    const bool dayFirst = m_ordersSeen.contains(DateOrder::DayFirst);
    const bool monthFirst = m_ordersSeen.contains(DateOrder::MonthFirst);
    const DateOrder order = dayFirst ? DateOrder::DayFirst : monthFirst ? DateOrder::MonthFirst : m_options.dateOrder;
    if ((dayFirst && monthFirst) || (m_options.dateOrder != DateOrder::Unknown && order != m_options.dateOrder))
        throw Error(quote(path) + " has dates that cannot be read " +
                        (dayFirst && monthFirst ? "in one order" : "in the order given"),
                    "Check its days and months.");
    if (const bool datesDoubtful = order == DateOrder::Unknown && !m_ordersSeen.empty(); m_lacksUnit || datesDoubtful)
        throw Ambiguity(path, m_lacksUnit, datesDoubtful, firstLines);

    bool wallClock = false;
    const std::vector<Time> resolved = times(order, wallClock, notes);
    for (const auto& [key, readings] : m_series)
        for (Point& point : *readings)
            point.time = resolved[point.time.count()];
    for (const TableLayout::SizeColumn& column :
         std::span(m_table.sizes).first(std::min<std::size_t>(m_table.sizes.size(), 8)))
        notes.push_back(fmt::format(
            "Column {} {} is read as {}{}.", column.index + 1, quote(shortened(column.name, 60)),
            infoOf(column.metric.value_or(Metric::Rss)).label,
            m_options.sizeUnit || column.unit
                ? fmt::format(", in units of {} bytes", m_options.sizeUnit ? m_options.sizeUnit : column.unit)
                : ""));
    if (!m_table.leftOut.empty())
        notes.push_back(
            shortened(fmt::format("These columns are left out, as they seem to be no part of the memory in use: {}.",
                                  fmt::join(m_table.leftOut, ", ")),
                      500));
    return m_builder.finish({.command = std::string(baseName(path)), .source = "table"}, wallClock);
}

} // namespace

bool isTable(std::string_view beginning) {
    std::vector<std::string> lines;
    DateLines dates;
    for (const std::string_view line : split(beginning, beginning.find('\n') == std::string_view::npos ? '\r' : '\n'))
        if (lines.size() < kSampleLines)
            lines.push_back(dates.joined(line));
    return beginning.find('\0') == std::string_view::npos && tableLayoutOf(lines);
}

Run importTable(LineReader& lines, const ImportOptions& options) {
    std::vector<std::string> sample;
    DateLines dates;
    std::string firstLines;
    for (std::optional<std::string_view> line; sample.size() < kSampleLines && (line = lines.next());) {
        sample.push_back(dates.joined(*line));
        firstLines += sample.size() <= 10 ? validUtf8(shortened(*line, 200)) + "\n" : "";
    }
    const auto table = tableLayoutOf(sample, options.decimalComma);
    SkippedLines skipped(lines);
    if (!table)
        return skipped.conclude({}, options);
    if (!table->problem.empty())
        throw Error(quote(lines.path()) + " " + table->problem, "Give it a header line, such as: time pid rss_kb.");
    if (table->decimalGuessed)
        options.warn(fmt::format(
            "{} has numbers that could be read either way, and is read with a decimal {}. --decimal overrides that.",
            quote(baseName(lines.path())), table->decimalComma ? "comma" : "point"));
    TableReader reader(*table, options);
    constexpr const char* kBadRow = "is not a row of this table";
    // A loop prints its command's headings on every turn.
    const auto isHeading = [&](std::string_view line) {
        return std::ranges::any_of(std::span(sample).first(table->firstRow), [&](std::string_view heading) {
            takeStamp(heading);
            return trimmed(heading).size() > 10 && line.ends_with(heading);
        });
    };
    for (std::size_t i = table->firstRow; i < sample.size(); ++i)
        if (!reader.read(sample[i]) && !isHeading(sample[i]))
            skipped.add(sample[i], kBadRow, i + 1);
    while (const auto line = lines.next())
        if (!reader.read(dates.joined(*line)) && !isHeading(*line))
            skipped.add(*line, kBadRow);
    std::vector<std::string> notes;
    if (table->decimalGuessed)
        notes.emplace_back("Its numbers do not show whether their marks are decimal; --decimal settles it.");
    if (lines.unterminated())
        notes.emplace_back("The last row has no line ending. If the file was cut there, its last number is too small.");
    auto run = reader.finish(lines.path(), firstLines, notes);
    return skipped.conclude(std::move(run), options, notes);
}

} // namespace tidemark

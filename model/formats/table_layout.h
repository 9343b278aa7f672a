// Works out, from its first lines, how a table of times and sizes is laid out.
#pragma once

#include "model/core/metric.h"
#include "model/formats/stamps.h"

#include <span>
#include <vector>

namespace tidemark {

struct TableLayout {
    struct SizeColumn {
        std::size_t index = 0;
        std::string name;
        Bytes unit = 0; ///< 0 unless the header gives one.
        std::optional<Metric> metric;
    };

    char separator = ','; ///< A blank stands for any run of blanks.
    bool decimalComma = false;
    bool decimalGuessed = false; ///< Every number with a mark could be read either way.
    std::size_t firstRow = 0;    ///< Among the lines that it was worked out from.
    std::size_t width = 0;
    std::vector<std::string> header;
    std::size_t timeColumn = 0;
    std::optional<std::size_t> dateColumn; ///< If it is apart from the time of day.
    double timeUnit = 0;                   ///< Seconds; 0 unless the header gives one.
    std::vector<SizeColumn> sizes;
    std::optional<std::size_t> pidColumn;
    std::vector<std::size_t> nameColumns; ///< In long form, these say whose row it is.
    std::vector<std::string> leftOut;     ///< Columns of numbers that are not read.
    std::string problem;                  ///< Why it cannot be read, although it is a table.

    std::vector<std::string> cellsOf(std::string_view line) const;

    struct Quantity {
        double number = 0;
        Bytes unit = 0; ///< 0 unless the cell gives one.
    };
    std::optional<Quantity> quantityOf(std::string_view cell) const;
};

/// Empty if they are no such table.
std::optional<TableLayout> tableLayoutOf(std::span<const std::string> lines, std::optional<bool> decimalComma = {});

/// A loop often prints the date on a line of its own. This puts it in front of the rows that follow.
class DateLines {
public:
    /// Empty for the date's own line.
    std::string joined(std::string_view line);

private:
    std::string m_date;
};

/// "rss", "VmSwap (kB)" and their like.
std::optional<Metric> metricInName(const std::string& name);

// table_columns.cpp
/// Decides what each column is, from the header and some whole rows.
void classifyColumns(TableLayout& table, const std::vector<std::vector<std::string>>& rows);
/// 0 if it is none. Dashboards write MB for a million bytes, but a script that names a column "mb" has nearly always
/// divided by 1024.
Bytes unitNamed(std::string_view name, bool inHeader);
/// Whether one of the name's words is wanted. Labels in braces, as in PromQL, do not count.
bool nameHasAny(const std::string& name, std::initializer_list<std::string_view> wanted);

/// The cell says that there was no reading.
bool isBlankCell(std::string_view cell);

/// If the whole cell is one.
std::optional<Stamp> stampIn(std::string_view cell);

} // namespace tidemark

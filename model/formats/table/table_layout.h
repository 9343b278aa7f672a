// Works out, from its first lines, how a table of times and sizes is laid out.
#pragma once

#include "model/core/metric.h"
#include "model/formats/import/import.h"
#include "model/formats/import/stamps.h"
#include "model/formats/table/column_names.h"

#include <span>
#include <vector>

namespace tidemark {

struct TableLayout {
    struct SizeColumn {
        enum class Role {
            Part,   ///< Of the memory in use, to which all such columns add up.
            Total,  ///< Of those parts.
            Metric, ///< Another metric of the same process.
            Other,
        };
        std::size_t index = 0;
        std::string name;
        ColumnName meaning;
        Role role = Role::Part;
    };

    char separator = ','; ///< A blank stands for any run of blanks.
    bool decimalComma = false;
    bool decimalGuessed = false; ///< Every number with a mark could be read either way.
    bool pointsInDoubt = false;  ///< Every point has three digits after it, as if it set thousands apart.
    std::size_t firstRow = 0;    ///< Among the lines that it was worked out from.
    std::size_t width = 0;
    std::vector<std::string> header;
    std::optional<std::size_t> timeColumn;
    bool compactDates = false;             ///< Its times are numbers such as 20260914.
    std::optional<std::size_t> dateColumn; ///< If it is apart from the time of day.
    double timeUnit = 0;                   ///< Seconds; 0 unless the header gives one.
    std::vector<SizeColumn> sizes;
    std::optional<std::size_t> pidColumn;
    std::vector<std::size_t> nameColumns; ///< In long form, these say whose row it is.
    bool repeatsAreOthers = true;         ///< Rows with one name and one time are of different processes.
    std::vector<std::string> leftOut;     ///< Columns of numbers that are not read.
    bool namesRss = false;    ///< A column of measures has rows of RSS, so its other measures are not added.
    bool aboutMemory = false; ///< A name or a unit says so.
    bool hasUnits = false;    ///< In some name or cell.

    /// Its name, or its number if it has none.
    std::string nameOf(std::size_t column) const;
    std::vector<std::string> cellsOf(std::string_view line) const;

    struct Quantity {
        double number = 0;
        Bytes unit = 0; ///< 0 unless the cell gives one.
    };
    std::optional<Quantity> quantityOf(std::string_view cell) const;
};

/// Empty if they are no such table. It has no sizes if no choice of them is clear.
std::optional<TableLayout> tableLayoutOf(std::span<const std::string> lines, const ImportOptions& options = {});

/// The cell says that there was no reading.
bool isBlankCell(std::string_view cell);

using TableRows = std::vector<std::vector<std::string>>;

// table_columns.cpp

/// Decides what each column is, from the header and some whole rows.
void classifyColumns(TableLayout& table, const TableRows& rows, const ImportOptions& options);

// table_sizes.cpp

/// Of columns of numbers, keeps those that are memory, each in its role.
void chooseSizes(TableLayout& table, const TableRows& rows, std::vector<TableLayout::SizeColumn> candidates);

} // namespace tidemark

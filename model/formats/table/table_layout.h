// The one description that a whole table must fit: the shape of its rows, its time, whose each row is, and its measure.
// It is worked out from the first lines.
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
            Counter, ///< The one that --per names. It is no size.
        };
        std::size_t index = 0;
        std::string name;
        ColumnName meaning;
        Role role = Role::Part;
        std::string label{};              ///< If the table has a column of measures: only rows with this one have it.
        std::vector<std::string> cells{}; ///< In the first rows.
    };

    char separator = ','; ///< A blank stands for any run of blanks.
    bool decimalComma = false;
    bool decimalGuessed = false; ///< Every number with a mark could be read either way.
    bool pointsInDoubt = false;  ///< Every point has three digits after it, as if it set thousands apart.
    std::size_t firstRow = 0;    ///< Among the lines that it was worked out from.
    std::size_t width = 0;
    std::size_t leastWidth = 0; ///< Most rows may lack their last cells.
    std::vector<std::string> header;
    std::optional<std::size_t> timeColumn;
    std::string compactEnd;                ///< What makes a stamp of its times, if they are numbers such as 20260914.
    std::optional<std::size_t> dateColumn; ///< If it is apart from the time of day.
    double timeUnit = 0;                   ///< Seconds; 0 unless the header gives one.
    std::vector<SizeColumn> sizes;
    std::optional<std::size_t> pidColumn;
    std::vector<std::size_t> nameColumns;     ///< In long form, these say whose row it is.
    std::optional<std::size_t> measureColumn; ///< And this says which measure it has.
    std::optional<std::size_t> unitColumn;
    std::optional<std::size_t> unexplainedColumn; ///< It tells rows apart, but nothing says as what.
    bool repeatsAreOthers = false;                ///< Rows with one name and one time are of different processes.
    std::string totalName;                        ///< Of the rows that are the sum of the others, if there are such.
    std::vector<std::string> choices;             ///< All that --column can name, in the order of their numbers.
    std::vector<std::string> leftOut;             ///< Those of them that have numbers, and are not read.
    std::string percentages;                      ///< One of them, if it gives memory as a share.
    bool aboutMemory = false;                     ///< A name or a unit says so.
    bool hasUnits = false;                        ///< In some name or cell.

    /// Its name, or its number if it has none.
    std::string nameOf(std::size_t column) const;
    std::string nameOf(const SizeColumn& column) const {
        return column.name.empty() ? nameOf(column.index) : column.name;
    }
    std::vector<std::string> cellsOf(std::string_view line) const;

    struct Quantity {
        double number = 0;
        Bytes unit = 0; ///< 0 unless the cell gives one.
    };
    std::optional<Quantity> quantityOf(std::string_view cell) const;

    /// None unless it has the shape of a row.
    std::optional<std::vector<std::string>> rowOf(std::string_view line) const;
    bool isOfRow(const SizeColumn& column, const std::vector<std::string>& row) const {
        return !measureColumn || row[*measureColumn] == column.label;
    }
    /// What its columns of names say, with a blank between them.
    std::string whoseRow(const std::vector<std::string>& row) const;
    std::string timeOf(const std::vector<std::string>& row) const;
};

/// Empty if they are no such table. It has no sizes if no choice of them is clear. With `rewritten`, the lines are
/// those of a dialect: a header, and rows with tabs.
std::optional<TableLayout> tableLayoutOf(std::span<const std::string> lines, bool rewritten,
                                         const ImportOptions& options);

/// The cell says that there was no reading.
bool isBlankCell(std::string_view cell);

using TableRows = std::vector<std::vector<std::string>>;

// table_columns.cpp

/// Decides what each column is, from the header and some whole rows.
void classifyColumns(TableLayout& table, const TableRows& rows, const ImportOptions& options);

// table_rows.cpp

/// Finds the column, if there is one, that says which measure each row has. It is then no column of names.
void findMeasureColumn(TableLayout& table, const TableRows& rows, std::span<const TableLayout::SizeColumn> numbers);
/// Of the columns of words, keeps those that say whose row it is, and not those that label a moment.
void settleNames(TableLayout& table, TableRows rows);
/// A column without a heading whose few numbers come round again and again, each with sizes of its own.
std::optional<std::size_t> unnamedColumnOfIds(const TableLayout& table, const TableRows& rows);

// table_sizes.cpp

/// In its name, or in some of its cells.
bool hasUnit(const TableLayout& table, const TableLayout::SizeColumn& column);
/// Of columns of numbers, keeps those that are memory, each in its role.
void chooseSizes(TableLayout& table, std::vector<TableLayout::SizeColumn> candidates, const ImportOptions& options);

} // namespace tidemark

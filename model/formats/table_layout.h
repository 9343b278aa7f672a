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
    std::size_t firstRow = 0; ///< Among the lines that it was worked out from.
    std::size_t width = 0;
    std::vector<std::string> header;
    std::size_t timeColumn = 0;
    bool dateApart = false; ///< The time of day is in the next column.
    double timeUnit = 0;    ///< Seconds; 0 unless the header gives one.
    std::vector<SizeColumn> sizes;
    std::optional<std::size_t> pidColumn;
    std::vector<std::size_t> nameColumns; ///< In long form, these say whose row it is.

    std::vector<std::string> cellsOf(std::string_view line) const;

    struct Quantity {
        double number = 0;
        Bytes unit = 0; ///< 0 unless the cell gives one.
    };
    std::optional<Quantity> quantityOf(std::string_view cell) const;
};

/// Empty if they are no such table.
std::optional<TableLayout> tableLayoutOf(std::span<const std::string> lines);

/// The cell says that there was no reading.
bool isBlankCell(std::string_view cell);

/// If the whole cell is one.
std::optional<Stamp> stampIn(std::string_view cell);

} // namespace tidemark

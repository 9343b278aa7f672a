// Tools whose output is no table as it stands. Each is rewritten, line by line, into rows that the table reader takes.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tidemark {

struct Dialect {
    using Cells = std::vector<std::string>;

    std::string tool;
    Cells header; ///< After the time, which a loop's `date` gives unless the rows have their own.
    /// Empty for a line that is no row. It is given each line in turn, without any date in front.
    std::function<Cells(std::string_view line)> rowOf;
    /// What stands before the time of day in a line that gives it.
    std::string_view beforeClock{};
    /// Measures that only other lines than its rows have.
    Cells otherMeasures{};
    /// A program that prints "MB" has nearly always divided by 1024 twice.
    bool countsInPowersOfTwo = false;
};

/// `columns` are those that the user asked for.
std::optional<Dialect> dialectOf(std::string_view beginning, std::span<const std::string> columns);

} // namespace tidemark

// What every importer is given.
#pragma once

#include "model/core/error.h"
#include "model/core/run.h"
#include "model/core/text.h"
#include "model/core/units.h"

#include <functional>

namespace tidemark {

enum class DateOrder { Unknown, DayFirst, MonthFirst };

/// A table does not say something that it takes to read it, and the options do not either.
struct Ambiguity : Error {
    Ambiguity(const std::string& path, bool unit, bool dates, std::string lines)
        : Error(quote(path) + " does not say " + (unit ? "what unit its sizes are in" : "") +
                    (unit && dates ? ", or " : "") + (dates ? "whether its dates have the day or the month first" : ""),
                std::string("Settle it with ") + (unit ? "--unit B|KiB|MiB|GiB|MB|GB" : "") +
                    (unit && dates ? " and " : "") + (dates ? "--date-order dmy|mdy." : ".")),
          aboutUnit(unit), aboutDates(dates), firstLines(std::move(lines)) {}

    bool aboutUnit;
    bool aboutDates;
    std::string firstLines;
};

struct ImportOptions {
    /// Whether an mprof file's MEM lines count the children too. Inferred when not given.
    std::optional<bool> memIncludesChildren;
    // For what a table does not say itself.
    Bytes sizeUnit = 0;
    double timeUnit = 0; ///< Seconds.
    DateOrder dateOrder = DateOrder::Unknown;
    std::optional<bool> decimalComma;
    /// Hears of each part of the file that had to be left out. The run carries the same text.
    std::function<void(const std::string&)> warn = [](const std::string&) {};
    /// Hears the share of the file that has been read, and may throw to cancel.
    std::function<void(double)> progress = [](double) {};
};

} // namespace tidemark

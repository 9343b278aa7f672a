// What every importer is given.
#pragma once

#include "model/core/error.h"
#include "model/core/masking.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/system/spool.h"

#include <functional>

namespace tidemark {

enum class DateOrder { Unknown, DayFirst, MonthFirst };

/// A table does not say something that it takes to read it, and the options do not either.
struct Ambiguity : Error {
    Ambiguity(const std::string& cause, const std::string& remedy, std::string lines, std::vector<std::string> names)
        : Error(cause, remedy), firstLines(std::move(lines)), columns(std::move(names)) {}

    std::string firstLines;
    std::vector<std::string> columns; ///< As --column takes them.
};

struct ImportOptions {
    /// Whether an mprof file's MEM lines count the children too. Inferred when not given.
    std::optional<bool> memIncludesChildren;
    // For what a table does not say itself.
    Bytes sizeUnit = 0;
    double timeUnit = 0; ///< Seconds.
    DateOrder dateOrder = DateOrder::Unknown;
    std::optional<bool> decimalComma;
    std::vector<std::string> columns{}; ///< By name, or by number from 1. Several are added up.
    std::string timeColumn{};
    std::optional<Time> every{}; ///< Between turns, in the place of any times.
    /// Other dumps of the same program, which make a timeline with the file.
    std::vector<std::string> furtherDumps{};
    /// Globs that say which code is the user's, in place of those that the run was recorded with.
    std::vector<std::string> own;
    std::string per{};               ///< The counter, or the table's column, by which growth is measured.
    std::vector<std::string> logs{}; ///< Files to lay along the run.
    Masking masking = Masking::On;
    std::vector<std::string> asTyped{}; ///< The options of the command line that all this came from.
    /// If given, it may get the run's series in the run's place. That is for a run which will only be saved.
    std::map<SeriesKey, Spool<Point>>* spooled = nullptr;
    /// Hears of each part of the file that had to be left out. The run carries the same text.
    std::function<void(const std::string&)> warn = [](const std::string&) {};
    /// Hears the share of the file that has been read, and may throw to cancel.
    std::function<void(double)> progress = [](double) {};
};

} // namespace tidemark

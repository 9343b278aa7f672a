#include "app/cli/reading_options.h"

#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"

#include <fmt/format.h>

namespace tidemark {

void ReadingOptions::declareImport(Options& options) {
    options.texts("--own", "GLOB", import.own, "Your own code: source paths or libraries that match; may be repeated");
    options.flag("--no-masking", noMasking, "Leave the secrets that the file holds as they are");
    options.text("--per", "NAME", import.per,
                 "Measure growth by this counter of requests or jobs, or by this column of a table");
    options.texts("--log", "FILE", import.logs,
                  "Lay this log along the run, by the times in its lines; may be repeated");
    const auto takeUnit = [this](const std::string& unit) {
        if (unit.empty() || !std::isalpha(static_cast<unsigned char>(unit[0])))
            throw Error(quote(unit) + " is not a unit", "Use B, KiB, MiB, GiB, MB or GB.");
        import.sizeUnit = unit == "bytes" ? 1 : parseSize("1" + unit);
    };
    const auto takeOrder = [this](const std::string& order) {
        if (order != "dmy" && order != "mdy")
            throw Error(quote(order) + " is not an order of dates", "Use dmy or mdy.");
        import.dateOrder = order == "dmy" ? DateOrder::DayFirst : DateOrder::MonthFirst;
    };
    options.texts("--column", "NAME", import.columns,
                  "The table's column of memory in use, by name or number; repeat it to add several");
    options.text("--time-column", "NAME", import.timeColumn, "The table's column of times, by name or number");
    options.time("--every", import.every, "The time between readings, for a log that has no times, or between dumps");
    options.value("--unit", "UNIT", takeUnit,
                  "Of a table's sizes, where its cells do not say: B, KiB, MiB, GiB, MB or GB");
    options.value(
        "--time-unit", "UNIT", [this](const std::string& unit) { import.timeUnit = toSeconds(parseTime("1" + unit)); },
        "Of a table's numeric times: us, ms, s, min or h");
    const auto takeMark = [this](const std::string& mark) {
        if (mark != "point" && mark != "comma")
            throw Error(quote(mark) + " is not a decimal mark", "Use point or comma.");
        import.decimalComma = mark == "comma";
    };
    options.value("--decimal", "point|comma", takeMark, "Of a table's numbers, where 1,234 could be read either way");
    options.value("--date-order", "dmy|mdy", takeOrder, "Of a table's dates, where they could be read either way");
    const auto take = [this](const std::string& value) {
        if (value != "included" && value != "separate" && value != "auto")
            throw Error(quote(value) + " is not a choice for --mprof-children", "Use included, separate or auto.");
        import.memIncludesChildren = value == "auto" ? std::nullopt : std::optional(value == "included");
    };
    options.value("--mprof-children", "included|separate|auto", take,
                  "Whether an mprof file's MEM lines already count the children (mprof -C)");
    // Without --no-masking, since a suggested command may be pasted into a job whose log others read.
    for (const char* name : {"--own", "--per", "--log", "--column", "--time-column", "--every", "--unit", "--time-unit",
                             "--decimal", "--date-order", "--mprof-children"})
        options.copyTo(import.asTyped, name);
}

void ReadingOptions::declareSensitivity(Options& options) {
    const auto take = [this](const std::string& value) {
        const auto* name = std::ranges::find(kSensitivityNames, value);
        if (name == kSensitivityNames.end())
            throw Error(quote(value) + " is not a sensitivity", "Use low, normal or high.");
        sensitivity = Sensitivity(name - kSensitivityNames.begin());
    };
    options.value("--sensitivity", "low|normal|high", take, "How readily a change counts as a finding");
}

ImportOptions ReadingOptions::importing() const {
    ImportOptions options = import;
    options.masking = noMasking ? Masking::Off : Masking::On;
    options.warn = [](const std::string& message) { tell(message); };
    options.progress = [](double share) { showStatus(fmt::format("Reading… {:.0f}%", 100 * share)); };
    return options;
}

Run ReadingOptions::open(const std::string& path, const SeriesChoice& choice) const {
    return openRun(path, importing(), choice);
}

} // namespace tidemark

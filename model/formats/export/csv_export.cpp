// Every series in long form. A value holds until the next row of its series, and an empty one opens a gap.
#include "model/core/text.h"
#include "model/formats/export/export.h"
#include "model/formats/export/exported_series.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

std::string csvCell(std::string_view name) {
    std::string text = printable(name);
    // A spreadsheet would run these as a formula, even in quotes.
    if (const std::string_view start = trimmed(text);
        !start.empty() && std::string_view("=+-@").find(start[0]) != std::string_view::npos)
        text.insert(0, "'");
    if (text.find_first_of(",;\"") == std::string::npos)
        return text;
    std::string quoted = "\"";
    for (const char c : text)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

} // namespace

void writeCsv(const Run& run, const TextSink& write) {
    const bool timed = run.info.axis == Axis::Seconds;
    write(fmt::format("{},pid,process,dimension,name,bytes\n", timed ? "time_s" : infoOf(run.info.axis).key));
    for (const auto& [key, series] : seriesToExport(run)) {
        const Process* process = run.process(key.process);
        const std::string columns =
            fmt::format("{},{},{},{}", process && process->pid ? std::to_string(*process->pid) : "",
                        process ? csvCell(process->name) : "", keyOf(key.dimension), csvCell(key.group));
        for (const Point& point : series.points())
            write(fmt::format("{:.{}f},{},{}\n", timed ? toSeconds(point.time) : double(point.time.count()),
                              timed ? 6 : 0, columns, point.known() ? std::to_string(point.value) : ""));
    }
}

} // namespace tidemark

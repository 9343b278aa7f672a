// Tidemark's own CSV export. It holds only the readings at which a series changed, so pauses in it are no gaps.
#include "model/core/text.h"
#include "model/formats/import/importers.h"
#include "model/formats/import/run_builder.h"
#include "model/formats/table/table_layout.h"
#include "model/store/older_formats.h"

namespace tidemark {

bool isOwnCsv(std::string_view beginning) {
    std::string header(beginning.substr(0, 80));
    std::erase(header, '"');
    return header.starts_with("time_s,pid,process,dimension,name,bytes");
}

Run importOwnCsv(LineReader& lines, const ImportOptions& options) {
    enum Column { Seconds, Pid, Name, DimensionKey, Group, Size, Width };
    RunBuilder builder(1e12);
    SkippedLines skipped(lines);
    const TableLayout csv;
    OlderObjects objects; // An export has them as series, as older runs do.
    Masker masker(options.masking);
    lines.next();
    while (const auto line = lines.next()) {
        const std::vector<std::string> cells = csv.cellsOf(*line);
        const auto seconds = cells.size() == Width ? parseNumber(cells[Seconds]) : std::nullopt;
        const auto size = !seconds              ? std::nullopt
                          : cells[Size].empty() ? kUnknown
                                                : sizeFrom(parseNumber(cells[Size]), 1);
        if (!size || seconds < 0 || seconds > 1e10) {
            if (!line->empty())
                skipped.add(*line, "is not a whole row");
            continue;
        }
        const auto pid = parseInteger(cells[Pid]);
        const ProcessId process =
            (cells[Pid] + cells[Name]).empty()
                ? ProcessId::Tree
                : builder.processFor(cells[Pid] + " " + cells[Name],
                                     {.pid = pid > 0 && pid < INT32_MAX ? std::optional(int(*pid)) : std::nullopt,
                                      .name = cells[Name],
                                      .command = cells[Name],
                                      .bornInRun = false});
        const Point point{fromSeconds(*seconds), *size};
        const auto dimension = dimensionWithKey(cells[DimensionKey]);
        if (Series* ofObjects = objects.take(cells[DimensionKey], cells[Group], process, masker))
            ofObjects->append(point);
        else if (!dimension)
            skipped.add(*line, "has an unknown dimension");
        else if (dimension == Dimension::Site) // The export does not hold the stacks behind it.
            builder.readings({Dimension::Reported, cells[Group], process}).append(point);
        else if (!isFromStacks(*dimension))
            builder.readings({*dimension, cells[Group], process}).append(point);
    }
    std::optional<Run> run =
        builder.finish({.command = std::string(baseName(lines.path())), .source = "csv"}, false, options);
    if (run)
        objects.convert(*run);
    return skipped.conclude(std::move(run), options,
                            {"A CSV export has the curves of a run, but not its stacks, its events or its date. Its "
                             "sites are under --by reported."});
}

} // namespace tidemark

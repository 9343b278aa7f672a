#include "app/cli/commands.h"
#include "app/cli/reading_options.h"
#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/dumps/dumps.h"
#include "model/formats/open_run.h"
#include "model/formats/prometheus/prometheus_import.h"
#include "model/store/run_file.h"

#include <filesystem>
#include <fmt/format.h>

namespace tidemark {

int importCommand(const Arguments& arguments) {
    Options options("import", "FILE | DUMP... | --prometheus URL --query EXPR --from WHEN [OPTIONS]",
                    "Turns another tool's file, or series in Prometheus, into a run, which can hold marks and be "
                    "queried with SQL. Several heap dumps of one program make a timeline.");
    std::string output;
    bool force = false;
    options.text("-o,--output", "OUT", output, "The run file (default: FILE with the ending .tidemark)");
    options.flag("--force", force, "Replace the file if it exists");
    ReadingOptions reading;
    reading.declareImport(options);
    PrometheusQuery query;
    std::optional<Time> patience;
    options.text("--prometheus", "URL", query.url, "The server to read from");
    options.text("--query", "EXPR", query.query, "PromQL that gives bytes");
    options.text("--from", "WHEN", query.from, "now-6h, 2026-09-14T10:00:00Z, or seconds since 1970");
    options.text("--to", "WHEN", query.to, "The end of the range (default: now)");
    options.time("--step", query.step, "Time between points (default: 1 to 15 s, and more beyond 8 days)");
    options.flag("--as-groups", query.asGroups, "The series are groups of one total, not processes");
    options.text("--token-file", "FILE", query.tokenFile,
                 fmt::format("Holds a bearer token (default: ${})", kTokenVariable));
    options.texts("--header", "'NAME: VALUE'", query.headers,
                  "Send this too, such as X-Scope-OrgID; may be repeated, and is never stored");
    options.time("--timeout", patience, "For each request (default: 60 s)");
    const Arguments words = options.parse(arguments, 0, kMostDumps);
    if (words.empty() == query.url.empty() || (query.url.empty() && !(query.query + query.from + query.to).empty()))
        throw Error("give either a file, or --prometheus with a query and a range", "See tidemark import --help.");
    query.patience = std::max<Time>(patience.value_or(query.patience), 1ms);

    if (!words.empty() && isRunFile(words.front()))
        throw Error(quote(words.front()) + " needs no import",
                    "Open it directly: it is a run, or another SQLite database.");
    if (output.empty())
        output = words.empty() ? freshRunPath("", "prometheus")
                               : std::filesystem::path(words.front()).replace_extension(".tidemark").string();
    for (const std::string& input : words)
        requireDifferentFiles(input, output);
    const Overwrite overwrite = force ? Overwrite::Yes : Overwrite::No;
    requireFreeForOutput(output, overwrite);

    SpooledSeries spooled;
    ImportOptions importing = reading.importing();
    importing.spooled = &spooled;
    importing.furtherDumps.assign(words.begin() + !words.empty(), words.end());
    if (words.empty() && !(importing.per.empty() && importing.logs.empty()))
        throw Error("--per and --log go with a file", "Import the series first, and give --log to tidemark report.");
    const Run run = words.empty() ? importPrometheus(query, importing) : openRun(words.front(), importing);
    saveRun(output, run, overwrite, spooled);
    for (const std::string& note : run.textsOf(event::kNote))
        tell(printable(note));
    tell(fmt::format("imported {}{} into {}",
                     run.dumps() > 0 ? counted(run.dumps(), "dump") : counted(std::ssize(run.processes), "process"),
                     run.isOneMoment() ? "" : " over " + formatLength(run.info.duration, run.info.axis),
                     quote(output)));
    return 0;
}

} // namespace tidemark

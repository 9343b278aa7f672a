#include "model/formats/open_run.h"

#include "model/analysis/witnesses/per_unit.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/dumps/dumps.h"
#include "model/formats/import/importers.h"
#include "model/formats/import/mprof_import.h"
#include "model/formats/import/mprof_lines.h"
#include "model/formats/log_file.h"
#include "model/store/heap_tables.h"
#include "model/store/run_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {
namespace {

struct Importer {
    bool (*recognises)(std::string_view beginning);
    Run (*read)(LineReader&, const ImportOptions&);
};

constexpr Importer kImporters[] = {
    {isHeaptrack, importHeaptrack},
    {isMassif, importMassif},
    {isPrometheusReply, importPrometheusReply},
    {isCylc, importCylc},
    {isPidstat, importPidstat},
    {isPsrecord, importPsrecord},
    {mprof::recognises, importMprof},
    {isGoGcLog, importGoGcLog},
    {isV8GcLog, importV8GcLog},
    {isGcLog, importGcLog},
    {isJstat, importJstat},
    {isOwnCsv, importOwnCsv},
};

} // namespace

bool isRunFile(const std::string& path) {
    if (hasDatabaseHeader(path))
        return true;
    // It may be one all the same, that is cut short, compressed or piped.
    const LineReader lines(path);
    const bool database =
        std::string_view("SQLite format 3").starts_with(lines.beginning().substr(0, 15)) && !lines.beginning().empty();
    if (database && lines.source().packed())
        throw Error(quote(path) + " is a compressed run", "Unpack it first: a run is read in place.");
    return database;
}

namespace {

Run readAnyFile(const std::string& path, const ImportOptions& options, const SeriesChoice& choice) try {
    if (isRunFile(path)) {
        RunReader reader(path, RunReader::Detail::Full, options.masking);
        reader.refresh(choice);
        return std::move(reader).take();
    }
    LineReader lines(path, options.progress);
    if (!options.furtherDumps.empty() || isDump(lines.beginning()))
        return importDumps(path, options);
    refuseOtherDumps(path, lines.beginning());
    const std::string beginning = asShown(lines.beginning());
    const auto* importer =
        std::ranges::find_if(kImporters, [&](const Importer& each) { return each.recognises(beginning); });
    std::optional<Run> run;
    if (importer != std::end(kImporters))
        run = importer->read(lines, options);
    else if (beginning.find('\0') == std::string_view::npos)
        run = importTable(lines, options);
    if (!run && lines.source().damaged())
        throw Error(quote(path) + " is compressed, and cut short or damaged", "Copy it again.");
    if (!run)
        throw Error(quote(path) + " is not a Tidemark run, nor in a format that can be imported",
                    "If it is a table, say how to read it with --column and --every. importing.md in the manual lists "
                    "the formats.");
    run->info.path = path;
    Masker(options.masking).mask(*run);
    if (lines.source().damaged()) {
        const std::string problem =
            fmt::format("{} is cut short or damaged; only its first {} could be unpacked.", quote(baseName(path)),
                        counted(std::int64_t(lines.lineNumber()), "line"));
        options.warn(problem);
        run->info.complete = false;
        run->events.push_back({.kind = event::kNotSeen, .text = problem});
    }
    return std::move(*run);
} catch (const std::length_error& limit) {
    throw Error(fmt::format("{} is refused: {}", quote(path), limit.what()), "No real file comes near that limit.");
}

void requireCounter(const Run& run, const std::string& name) {
    std::vector<std::string> names = run.counters();
    if (std::ranges::count(names, name) == 0) {
        std::ranges::transform(names, names.begin(), quote);
        throw Error("this run has no counter named " + quote(name),
                    names.empty() ? "The program reports one with count: see reporting.md in the manual."
                                  : fmt::format("It has {}.", fmt::join(names, ", ")));
    }
    if (workDoneIn(run, name).highest() == 0 && !run.info.live)
        throw Error("the counter " + quote(name) + " never rises", "--per takes a running total of requests or jobs.");
}

} // namespace

Run openRun(const std::string& path, const ImportOptions& options, const SeriesChoice& choice) {
    Run run = readAnyFile(path, options, choice);
    run.info.readingOptions = options.asTyped;
    if (!options.own.empty())
        std::erase_if(run.events, [](const Event& stored) { return stored.kind == event::kOwnCode; });
    for (const std::string& glob : options.own)
        run.events.push_back({.kind = event::kOwnCode, .text = glob});
    if (!options.per.empty() && !options.spooled)
        requireCounter(run, options.per);
    if (!options.per.empty())
        run.events.push_back({.kind = event::kPer, .text = options.per});
    for (const std::string& log : options.logs)
        layAlong(run, readLog(log, run.info, options));
    return run;
}

Run closeUp(Run run, TimeRange range, const ImportOptions& options) {
    range.to = std::min(range.to, run.info.duration);
    return RunReader::closeUp(std::move(run), range, {.everything = true}, options.masking);
}

StackSource stacksOf(const Run& run) {
    return {[&run, reader = std::make_shared<HeapReader>(run.info.path)](const HeapQuestion& question) {
        return reader->answer(run, question);
    }};
}

} // namespace tidemark

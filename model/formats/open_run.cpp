#include "model/formats/open_run.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/importers.h"
#include "model/formats/mprof_import.h"
#include "model/formats/mprof_lines.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

struct Importer {
    const char* name;
    bool (*recognises)(std::string_view beginning);
    Run (*read)(LineReader&, const ImportOptions&);
};

constexpr Importer kImporters[] = {
    {"heaptrack", isHeaptrack, importHeaptrack},
    {"massif", isMassif, importMassif},
    {"cylc", isCylc, importCylc},
    {"pidstat", isPidstat, importPidstat},
    {"psrecord", isPsrecord, importPsrecord},
    {"mprof", mprof::recognises, importMprof},
    {"any table of times and sizes", isTable, importTable},
};

} // namespace

bool isRunFile(const std::string& path) {
    const LineReader lines(path);
    const bool database =
        std::string_view("SQLite format 3").starts_with(lines.beginning().substr(0, 15)) && !lines.beginning().empty();
    if (database && lines.source().packed())
        throw Error(quote(path) + " is a compressed run", "Unpack it first: a run is read in place.");
    return database;
}

Run openRun(const std::string& path, const ImportOptions& options, const SeriesChoice& choice) try {
    if (isRunFile(path))
        return RunReader(path).refresh(choice);
    LineReader lines(path, options.progress);
    // As a table, its groups and the machine's figures would be added up like processes.
    if (lines.beginning().substr(0, 64).find(",pid,process,dimension,name,bytes") != std::string_view::npos)
        throw Error(quote(path) + " is Tidemark's CSV export, which is for other tools",
                    "Open the run that it was made from.");
    std::vector<const char*> known;
    for (const Importer& importer : kImporters) {
        known.push_back(importer.name);
        if (!importer.recognises(lines.beginning()))
            continue;
        Run run = importer.read(lines, options);
        if (lines.source().damaged()) {
            const std::string problem =
                fmt::format("{} is cut short or damaged; only its first {} could be unpacked.", quote(baseName(path)),
                            counted(std::int64_t(lines.lineNumber()), "line"));
            options.warn(problem);
            run.info.complete = false;
            run.events.push_back({.kind = event::kNotSeen, .text = problem});
        }
        return run;
    }
    if (lines.source().damaged())
        throw Error(quote(path) + " is compressed, and cut short or damaged", "Copy it again.");
    throw Error(quote(path) + " is not a Tidemark run, nor in a format that can be imported",
                fmt::format("Tidemark reads its own runs, and the files of {}.", fmt::join(known, ", ")));
} catch (const std::length_error& limit) {
    throw Error(fmt::format("{} is refused: {}", quote(path), limit.what()), "No real file comes near that limit.");
}

} // namespace tidemark

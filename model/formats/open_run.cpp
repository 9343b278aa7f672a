#include "model/formats/open_run.h"

#include "model/core/error.h"
#include "model/core/text.h"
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
    {"mprof .dat files", mprof::recognises, importMprof},
};

} // namespace

bool isRunFile(const std::string& path) {
    const LineReader lines(path);
    return std::string_view("SQLite format 3").starts_with(lines.beginning().substr(0, 15)) &&
           !lines.beginning().empty();
}

Run openRun(const std::string& path, const ImportOptions& options, const SeriesChoice& choice) {
    if (isRunFile(path))
        return RunReader(path).refresh(choice);
    LineReader lines(path);
    std::vector<const char*> known;
    for (const Importer& importer : kImporters) {
        if (importer.recognises(lines.beginning()))
            return importer.read(lines, options);
        known.push_back(importer.name);
    }
    throw Error(quote(path) + " is not a Tidemark run, nor in a format that can be imported",
                fmt::format("Tidemark reads its own runs and {}.", fmt::join(known, ", ")));
}

} // namespace tidemark

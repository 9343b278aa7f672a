#include "model/formats/export/export.h"

#include "app/cli/commands.h"
#include "app/cli/moment_options.h"
#include "app/cli/reading_options.h"
#include "model/analysis/holders/groups.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/store/heap_tables.h"
#include "model/store/run_file.h"
#include "model/system/output_file.h"

namespace tidemark {

int exportCommand(const Arguments& arguments) {
    Options options("export", "FILE --format FORMAT -o OUT|- [OPTIONS]",
                    "Writes a run's series, or its stacks at one moment, for other tools.");
    std::string format;
    std::string output = "-";
    bool force = false;
    std::string keys;
    for (const Exporter& exporter : kExporters)
        keys.append(keys.empty() ? "" : ", ").append(exporter.key);
    options.text("--format", "FORMAT", format, keys);
    options.text("-o,--output", "OUT", output, "The file, or - for standard output (the default)");
    options.flag("--force", force, "Replace the file if it exists");
    MomentOptions moment(options);
    ReadingOptions reading;
    reading.declareImport(options);
    const std::string path = options.parse(arguments, 1, 1).front();
    const auto* exporter = std::ranges::find(kExporters, format, &Exporter::key);
    if (exporter == std::end(kExporters))
        throw Error(quote(format) + " is not a format that can be exported", "Use --format with one of: " + keys + ".");
    if (exporter->ofRun && moment.given())
        throw Error(format + " holds the whole run", "Moments, ranges and --pid are for folded and pprof.");
    requireDifferentFiles(path, output);

    Run run = reading.open(path, {.everything = exporter->ofRun != nullptr});
    if (exporter->ofStacks) {
        requireDimension(run, Dimension::Site);
        moment.readCloser(run, {}, reading.importing());
    }
    streamOutput(output, force ? Overwrite::Yes : Overwrite::No, [&](const TextSink& write) {
        exporter->ofRun ? exporter->ofRun(run, write)
                        : write(exporter->ofStacks(HeapReader(path).answer(run, moment.questionFor(run, {}))));
    });
    return 0;
}

} // namespace tidemark

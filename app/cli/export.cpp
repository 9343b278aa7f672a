#include "app/cli/commands.h"
#include "app/cli/moment_options.h"
#include "app/cli/reading_options.h"
#include "model/analysis/groups.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/folded_stacks.h"
#include "model/store/heap_tables.h"
#include "model/system/output_file.h"

namespace tidemark {

int exportCommand(const Arguments& arguments) {
    Options options("export", "FILE --format folded -o OUT|- [OPTIONS]", "Writes a run's stacks for other tools.");
    std::string format;
    std::string output = "-";
    bool force = false;
    options.text("--format", "folded", format, "One line for each stack, as flamegraph.pl and speedscope read");
    options.text("-o,--output", "OUT", output, "The file, or - for standard output (the default)");
    options.flag("--force", force, "Replace the file if it exists");
    MomentOptions moment(options);
    const std::string path = options.parse(arguments, 1, 1).front();
    if (format != "folded")
        throw Error(quote(format) + " is not a format that can be exported", "Use --format folded.");
    requireDifferentFiles(path, output);

    const Run run = ReadingOptions().open(path);
    requireDimension(run, dimensionNamed("site"));
    writeAtomically(output, foldedStacks(HeapReader(path).answer(run, moment.questionFor(run, {}))),
                    force ? Overwrite::Yes : Overwrite::No);
    return 0;
}

} // namespace tidemark

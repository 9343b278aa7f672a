#include "app/cli/commands.h"
#include "app/cli/reading_options.h"
#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/store/run_file.h"

#include <filesystem>
#include <fmt/format.h>

namespace tidemark {

int importCommand(const Arguments& arguments) {
    Options options("import", "FILE -o OUT.tidemark [OPTIONS]",
                    "Turns another tool's file into a run, which can then hold marks and be queried with SQL.");
    std::string output;
    bool force = false;
    options.text("-o,--output", "OUT", output, "The run file (default: FILE with the ending .tidemark)");
    options.flag("--force", force, "Replace the file if it exists");
    ReadingOptions reading;
    reading.declareImport(options);
    const std::string input = options.parse(arguments, 1, 1).front();
    if (isRunFile(input))
        throw Error(quote(input) + " needs no import", "Open it directly: it is a run, or another SQLite database.");
    if (output.empty())
        output = std::filesystem::path(input).replace_extension(".tidemark");
    requireDifferentFiles(input, output);

    const Run run = reading.open(input);
    saveRun(output, run, force ? Overwrite::Yes : Overwrite::No);
    for (const std::string& note : run.textsOf(event::kNote))
        tell(printable(note));
    tell(fmt::format("imported {} over {} into {}", counted(std::ssize(run.processes), "process"),
                     formatDuration(run.info.duration), quote(output)));
    return 0;
}

} // namespace tidemark

#include "app/cli/commands.h"
#include "app/cli/reading_options.h"
#include "app/cli/terminal.h"
#include "model/analysis/compare/alignment.h"
#include "model/analysis/diagnosis/live_report.h"
#include "model/core/error.h"
#include "model/formats/export/report_json.h"
#include "model/formats/export/report_text.h"

namespace tidemark {

int reportCommand(const Arguments& arguments) {
    Options options("report", "FILE [OPTIONS]",
                    "Says what the memory did: the verdict, the findings and the processes.");
    bool json = false;
    options.flag("--json", json, "Print JSON");
    bool markdown = false;
    options.flag("--markdown", markdown, "Print Markdown, for a bug report");
    bool all = false;
    options.flag("--all", all, "List the minor and repeated findings too");
    ReadingOptions reading;
    reading.declareSensitivity(options);
    reading.declareImport(options);
    const Run run = reading.open(options.parse(arguments, 1, 1).front());
    Report report = analyse(run, reading.sensitivity, stacksOf(run));
    holdBackIfNew(run, report.verdict,
                  [&](Time end) { return analyse(sliceOf(run, {{}, end}), reading.sensitivity).verdict; });
    if (json && markdown)
        throw Error("--json and --markdown exclude each other", "Give one of them.");
    print(json       ? reportJson(run, report)
          : markdown ? reportMarkdown(run, report, stacksOf(run))
                     : reportText(run, report, all));
    return 0;
}

} // namespace tidemark

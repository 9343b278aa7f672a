#include "app/cli/commands.h"
#include "app/cli/reading_options.h"
#include "app/cli/terminal.h"
#include "model/analysis/compare/alignment.h"
#include "model/analysis/diagnosis/live_report.h"
#include "model/formats/export/html/report_html.h"
#include "model/formats/export/replica_report.h"
#include "model/formats/export/report_json.h"
#include "model/formats/export/report_text.h"
#include "model/formats/open_sides.h"
#include "model/store/run_file.h"
#include "model/system/output_file.h"

namespace tidemark {

int reportCommand(const Arguments& arguments) {
    Options options(
        "report", "FILE... [OPTIONS]",
        "Says what the memory did: the verdict, the findings and the processes. Several runs are ranked as replicas.");
    bool json = false;
    options.flag("--json", json, "Print JSON");
    bool markdown = false;
    options.flag("--markdown", markdown, "Print Markdown, for a bug report");
    bool html = false;
    options.flag("--html", html, "Print one web page that stands alone; with two files, their comparison");
    std::string output;
    options.text("-o,--output", "OUT", output, "Write to this file, and not to standard output");
    bool force = false;
    options.flag("--force", force, "Replace that file if it exists");
    bool all = false;
    options.flag("--all", all, "List the minor and repeated findings too, and all replicas");
    ReadingOptions reading;
    reading.declareSensitivity(options);
    reading.declareImport(options);
    const Arguments paths = options.parse(arguments, 1, SIZE_MAX);
    requireOneFormat(json, markdown, html);
    for (const std::string& path : output.empty() ? Arguments() : paths)
        requireDifferentFiles(path, output);
    const auto deliver = [&](const std::string& text) {
        output.empty() ? print(text) : writeOutput(output, text, force ? Overwrite::Yes : Overwrite::No);
    };

    if (paths.size() > (html ? 2 : 1)) {
        const std::vector<Replica> replicas = openReplicas(paths, reading.importing(), reading.sensitivity);
        showStatus({});
        deliver(json       ? replicasJson(replicas)
                : markdown ? replicasMarkdown(replicas, all)
                : html     ? replicasHtml(replicas)
                           : replicasText(replicas, all));
        return 0;
    }
    if (paths.size() > 1) {
        const std::array<SideRequest, 2> requests{{{paths.front()}, {paths.back()}}};
        const std::vector<Side> sides = openSides(requests, reading.importing(), {}, reading.sensitivity);
        deliver(comparisonHtml(comparisonToShare(sides, {}, {}, heapAnswersOf(requests, sides))));
        return 0;
    }
    const Run run = reading.open(paths.front());
    Report report = analyse(run, reading.sensitivity, stacksOf(run));
    holdBackIfNew(run, report.verdict,
                  [&](Time end) { return analyse(sliceOf(run, {{}, end}), reading.sensitivity).verdict; });
    deliver(json       ? reportJson(run, report)
            : markdown ? reportMarkdown(run, report, stacksOf(run))
            : html     ? reportHtml(run, report, stacksOf(run))
                       : reportText(run, report, all));
    return 0;
}

} // namespace tidemark

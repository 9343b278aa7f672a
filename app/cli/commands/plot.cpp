#include "app/cli/commands.h"
#include "app/cli/picture_options.h"
#include "model/analysis/compare/alignment.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/rules_file.h"

namespace tidemark {

int plotCommand(const Arguments& arguments) {
    Options options("plot", "FILE... -o OUT.png [OPTIONS]", "Draws a run as a picture. Several runs are overlaid.");
    PictureRequest picture(options);
    std::string rules;
    bool lines = false;
    bool change = false;
    bool clock = false;
    bool flames = false;
    bool strip = false;
    bool activity = false;
    picture.passOn(options, "by", "DIMENSION", "Break the total down, as tidemark groups does");
    picture.passOn(options, "metric", "NAME", "rss, pss, uss, anon, file, shmem, swap, virtual, heap or mapped");
    picture.passOn(options, "from", "T", "Start of the range to draw: a time into the run, or by the clock");
    picture.passOn(options, "to", "T", "End of the range to draw");
    options.text("--rules", "FILE", rules, "Merge groups by your own rules, as tidemark groups does");
    options.flag("--lines", lines, "Draw each group as a line on its own scale, instead of stacking them");
    options.flag("--change", change, "Draw the total and each group from its own level at the start of the work");
    options.flag("--clock", clock, "Show the time of day instead of elapsed time");
    options.flag("--pressure", strip, "Add tracks for swap and memory pressure");
    options.flag("--activity", activity, "Add tracks for CPU, threads and open descriptors");
    options.flag("--flames", flames, "Draw the flame graph of the peak, or of the change in a range");
    picture.passOn(options, "align", "HOW", "For several runs: start (the default), warm-up, stretch or mark:NAME");
    const Arguments paths = options.parse(arguments, 1, SIZE_MAX);
    if (paths.size() > 1 && (flames || picture.json.contains("by")))
        throw Error("--by and --flames draw one run", "Give one file, or use tidemark compare.");

    picture.json.update({{"clock", clock},
                         {"lines", lines},
                         {"change", change},
                         {"strip", strip},
                         {"activity", activity},
                         {"view", flames ? "flames" : "overlay"}});
    if (!rules.empty())
        picture.json["rules"] = validUtf8(readRulesText(rules));
    picture.draw(paths);
}

} // namespace tidemark

#include "app/cli/commands.h"
#include "app/cli/reading_options.h"
#include "app/cli/window_program.h"
#include "model/core/error.h"
#include "model/core/text.h"

#include "model/formats/rules_file.h"

#include <nlohmann/json.hpp>

namespace tidemark {
namespace {

std::pair<int, int> parsePictureSize(const std::string& text) {
    const auto parts = split(text, 'x');
    const auto width = parseInteger(parts.front()).value_or(0);
    const auto height = parts.size() == 2 ? parseInteger(parts.back()).value_or(0) : 0;
    if (width < 320 || height < 240 || width > 16000 || height > 16000)
        throw Error(quote(text) + " is not a usable picture size",
                    "Write it like 1600x900, from 320x240 to 16000x16000.");
    return {width, height};
}

} // namespace

int plotCommand(const Arguments& arguments) {
    Options options("plot", "FILE... -o OUT.png [OPTIONS]", "Draws a run as a picture. Several runs are overlaid.");
    nlohmann::json request;
    const auto passOn = [&](const char* key, const char* placeholder, const char* help) {
        options.value(
            std::string("--") + key, placeholder,
            [&request, key](const std::string& text) { request[key] = validUtf8(text); }, help);
    };
    std::string output;
    bool force = false;
    bool dark = false;
    bool fit = false;
    bool clock = false;
    std::optional<Time> from;
    std::optional<Time> to;
    options.text("-o,--output", "OUT", output, "The picture: .png, .svg or .pdf");
    options.flag("--force", force, "Replace the file if it exists");
    passOn("by", "DIMENSION", "Break the total down, as tidemark groups does");
    passOn("metric", "NAME", "rss, pss, uss, anon, file, shmem, swap, virtual, heap or mapped");
    options.time("--from", from, "Start of the range to draw");
    options.time("--to", to, "End of the range to draw");
    options.value(
        "--size", "WxH", [&](const std::string& text) { request["size"] = parsePictureSize(text); },
        "Size in pixels (default: 1600x900)");
    passOn("title", "TEXT", "Title, in place of the command");
    std::string rules;
    bool lines = false;
    options.text("--rules", "FILE", rules, "Merge groups by your own rules, as tidemark groups does");
    options.flag("--lines", lines, "Draw each group as a line on its own scale, instead of stacking them");
    options.flag("--fit", fit, "Fit the y axis to the data instead of starting at zero");
    options.flag("--clock", clock, "Show the time of day instead of elapsed time");
    options.flag("--dark", dark, "Use the dark theme");
    ReadingOptions reading;
    reading.declareSensitivity(options);
    reading.declareImport(options);
    Arguments paths = options.parse(arguments, 1, SIZE_MAX);
    if (output.empty())
        throw Error("the picture needs a name", "Give one with -o, such as -o memory.png.");
    if (from && to && *from >= *to)
        throw Error("--from must be earlier than --to");

    request.update(
        {{"force", force}, {"dark", dark}, {"fit", fit}, {"clock", clock}, {"sensitivity", reading.sensitivity}});
    request["lines"] = lines;
    if (!rules.empty())
        request["rules"] = validUtf8(readRulesText(rules));
    if (from)
        request["from"] = toSeconds(*from);
    if (to)
        request["to"] = toSeconds(*to);
    if (reading.import.memIncludesChildren)
        request["memIncludesChildren"] = *reading.import.memIncludesChildren;
    paths.insert(paths.begin(), output);
    drawPicture(request.dump(), paths);
}

} // namespace tidemark

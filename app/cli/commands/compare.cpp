#include "app/cli/commands.h"
#include "app/cli/picture_options.h"
#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/export/comparison_report.h"
#include "model/formats/export/html/report_html.h"
#include "model/formats/open_sides.h"

namespace tidemark {
namespace {

TimeRange parseRange(const std::string& text) {
    const std::size_t dots = text.find("..");
    if (dots == std::string::npos)
        throw Error(quote(text) + " is not a range", "Write it like 10..2m, or 2m.. for the rest of the run.");
    return {dots == 0 ? Time{} : parseTime(text.substr(0, dots)),
            dots + 2 == text.size() ? Time::max() : parseTime(text.substr(dots + 2))};
}

} // namespace

int compareCommand(const Arguments& arguments) {
    Options options("compare", "A B [OPTIONS]",
                    "Says what changed from run A to run B, or between two ranges of one run.");
    std::array<SideRequest, 2> sides;
    std::string by;
    std::string at;
    std::string view = "sides";
    std::string alignment = "start";
    bool json = false;
    options.text("--by", "DIMENSION", by, "The groups to compare (default: the most telling that both have)");
    options.text("--at", "peak|work-end|end", at,
                 "The moment at which groups are compared (default: where the outcome is judged)");
    options.flag("--json", json, "Print JSON");
    bool markdown = false;
    options.flag("--markdown", markdown, "Print Markdown, for a bug report");
    bool html = false;
    options.flag("--html", html, "Print one web page that stands alone");
    for (SideRequest& side : sides) {
        const std::string letter = &side == sides.data() ? "a" : "b";
        options.text("--name-" + letter, "TEXT", side.name, "What to call this side");
        options.value(
            "--range-" + letter, "FROM..TO", [&side](const std::string& text) { side.range = parseRange(text); },
            "Only this part of it");
    }
    PictureRequest picture(options);
    options.text("--view", "VIEW", view, "The picture: sides (the default), overlay, difference or flames");
    options.text("--align", "HOW", alignment, "In the picture: start (the default), warm-up, stretch or mark:NAME");
    const Arguments paths = options.parse(arguments, 1, 2);
    if (paths.size() == 1 && !(sides[0].range && sides[1].range))
        throw Error("give two runs, or one with --range-a and --range-b");
    requireOneFormat(json, markdown, html);
    const auto moment = comparedAtNamed(at);
    if (view != "sides" && view != "overlay" && view != "difference" && view != "flames")
        throw Error(quote(view) + " is not a view", "Use sides, overlay, difference or flames.");
    Alignment::parse(alignment);
    sides[0].path = paths.front();
    sides[1].path = paths.back();

    const auto dimension = dimensionIfNamed(by);
    SeriesChoice choice;
    if (dimension)
        choice.dimensions.insert(*dimension);
    const std::vector<Side> opened = openSides(sides, picture.reading.importing(), choice, picture.reading.sensitivity);
    const Comparison comparison = html || markdown
                                      ? comparisonToShare(opened, dimension, moment, heapAnswersOf(sides, opened))
                                      : compare(opened[0], opened[1], dimension, moment, heapAnswersOf(sides, opened));
    if (picture.wanted())
        picture.requireFree(paths);
    print(json       ? comparisonJson(comparison)
          : markdown ? comparisonMarkdown(comparison)
          : html     ? comparisonHtml(comparison)
                     : comparisonText(comparison));
    if (!picture.wanted())
        return 0;

    picture.json.update({{"view", view}, {"align", validUtf8(alignment)}, {"at", at}, {"quiet", true}});
    if (dimension)
        picture.json["by"] = by;
    for (const SideRequest& side : sides) {
        picture.json["names"].push_back(validUtf8(side.name));
        picture.json["ranges"].push_back(
            side.range ? nlohmann::json{toSeconds(side.range->from), toSeconds(side.range->to)} : nlohmann::json());
    }
    picture.draw({sides[0].path, sides[1].path});
}

} // namespace tidemark

#include "app/gui/picture_command.h"

#include "model/analysis/answers/shown_groups.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/clock_times.h"
#include "model/formats/export/report_text.h"
#include "model/store/heap_tables.h"
#include "model/store/run_file.h"
#include "model/system/output_file.h"
#include "ui/plot/picture.h"
#include "ui/state/qt_text.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <fmt/format.h>

namespace tidemark {
namespace {

std::string textOf(const QJsonValue& value) {
    return value.toString().toStdString();
}

SceneOptions sceneOptionsOf(const QJsonObject& request) {
    SceneOptions options{.dimension = dimensionIfNamed(textOf(request["by"])),
                         .change = request["change"].toBool(),
                         .sensitivity = Sensitivity(request["sensitivity"].toInt()),
                         .rules = parseGroupRules(textOf(request["rules"])),
                         .lines = request["lines"].toBool(),
                         .strip = request["strip"].toBool(),
                         .activity = request["activity"].toBool()};
    options.metric = metricNamed(textOf(request["metric"]));
    if (request.contains("metric") && !options.metric)
        throw Error(quote(textOf(request["metric"])) + " is not a metric", "See tidemark plot --help.");
    return options;
}

ImportOptions importOptionsOf(const QJsonObject& request) {
    ImportOptions import{.sizeUnit = request["sizeUnit"].toInteger(),
                         .timeUnit = request["timeUnit"].toDouble(),
                         .dateOrder = DateOrder(request["dateOrder"].toInt())};
    for (const QJsonValue column : request["columns"].toArray())
        import.columns.push_back(textOf(column));
    import.per = textOf(request["per"]);
    import.timeColumn = textOf(request["timeColumn"]);
    if (request.contains("every"))
        import.every = fromSeconds(request["every"].toDouble());
    for (const QJsonValue glob : request["own"].toArray())
        import.own.push_back(textOf(glob));
    import.masking = request["noMasking"].toBool() ? Masking::Off : Masking::On;
    if (!request["quiet"].toBool())
        import.warn = [](const std::string& message) { fmt::print(stderr, "tidemark: {}\n", message); };
    if (request.contains("decimalComma"))
        import.decimalComma = request["decimalComma"].toBool();
    if (request.contains("memIncludesChildren"))
        import.memIncludesChildren = request["memIncludesChildren"].toBool();
    return import;
}

TimeRange rangeWanted(const QJsonObject& request, const RunInfo& run, Time end) {
    const GivenMoment from = request.contains("from") ? momentIn(run, textOf(request["from"])) : GivenMoment();
    const Time to = request.contains("to") ? momentIn(run, textOf(request["to"]), from.byClock).time : end;
    if (request.contains("to") && from.time >= to)
        throw Error("--from must be earlier than --to");
    const TimeRange range{std::max(Time{}, from.time), std::min(end, to)};
    if (range.from >= range.to)
        throw Error("the range to draw is outside the run", "The run lasts " + formatDuration(end) + ".");
    return range;
}

Picture flamesOfRun(const QJsonObject& request, const std::string& path, const Side& side) {
    const Run& run = *side.run;
    requireDimension(run, Dimension::Site);
    const Time peak = heapPeakOf(run, ProcessId::Tree).value_or(Time{});
    const HeapQuestion question =
        request.contains("from") || request.contains("to")
            ? HeapQuestion{HeapQuestion::Kind::Changed, rangeWanted(request, run.info, heapEndOf(run, ProcessId::Tree))}
            : HeapQuestion{HeapQuestion::Kind::Live, {peak, peak}};
    return flamePicture({qs(printable(run.info.command)),
                         qs(describeQuestion(run, question, {}) + " · " + describeRun(run)),
                         {qs(summaryOf(*side.run, *side.report))}},
                        {std::make_shared<std::vector<CallNode>>(
                            callTreeOf(HeapReader(path).answer(run, question), {.own = run.ownCode()}))});
}

Picture pictureWanted(const QJsonObject& request, const std::vector<std::string>& inputs, Viewport viewport) {
    const SceneOptions options = sceneOptionsOf(request);
    std::vector<SideRequest> requests;
    for (const std::string& input : inputs) {
        const auto index = qsizetype(requests.size());
        requests.push_back({input, textOf(request["names"][index])});
        if (const QJsonValue range = request["ranges"][index]; range.isArray())
            requests.back().range = {fromSeconds(range[0].toDouble()),
                                     range[1].toDouble() > 1e12 ? Time::max() : fromSeconds(range[1].toDouble())};
    }
    std::vector<Side> sides =
        openSides(requests, importOptionsOf(request), options.seriesNeeded(), options.sensitivity);
    for (const Side& side : sides) {
        if (side.run->isOneMoment() && request["view"].toString() != "flames")
            throw Error(quote(side.name) + " is one moment, so it has no timeline to draw",
                        "Import several dumps together, or draw a profile's flame graph.");
        if (options.metric && !side.run->has(*options.metric))
            throw Error(fmt::format("{} has no {}", quote(side.name), infoOf(*options.metric).label),
                        "Leave out --metric.");
        if (options.dimension)
            requireDimension(*side.run, *options.dimension);
    }
    useShownGroups(sides);
    const Alignment alignment = Alignment::parse(textOf(request["align"].toString("start")));
    const QString view = request["view"].toString();

    if (request.contains("names")) {
        const auto comparison = std::make_shared<Comparison>(
            compare(sides[0], sides[1], options.dimension, comparedAtNamed(request["at"].toString().toStdString()),
                    heapAnswersOf(requests, sides)));
        if (view == "flames" && comparison->flames.empty())
            throw Error("both runs need stacks for a flame graph", kNeedsStacks);
        if (view == "difference" && !comparison->alike)
            throw Error("there is no difference to draw", comparison->warnings.front());
        const auto mode = view == "sides"     ? CompareMode::SideBySide
                          : view == "overlay" ? CompareMode::Overlay
                                              : CompareMode::Difference;
        return view == "flames"
                   ? flamePicture(headingOf(*comparison), flamesOf(comparison))
                   : comparisonPicture(comparison, comparedScenes(sides, options, alignment, mode), viewport);
    }
    if (view == "flames")
        return flamesOfRun(request, inputs.front(), sides.front());
    GroupColours colours;
    if (Side& only = sides.front();
        sides.size() == 1 && only.run->info.overview && (request.contains("from") || request.contains("to"))) {
        const TimeRange range = rangeWanted(request, only.run->info, only.run->info.duration);
        const auto closer = std::make_shared<Run>(closeUp(*only.run, range, importOptionsOf(request)));
        const auto wider = std::make_shared<Report>(*only.report);
        foldFurtherProcesses(*closer, wider->lanes);
        only = {only.name, closer, wider, stacksOf(*closer)};
    }
    const auto& [name, run, report, stacks, groups] = sides.front();
    const auto scene = sides.size() > 1
                           ? comparedScenes(sides, options, alignment, CompareMode::Overlay).scenes.front()
                           : std::make_shared<Scene>(
                                 sceneOf(*run, *report, options, groupsShown(*run, *report, stacks, options), colours));
    viewport.zoom = rangeWanted(request, run->info, scene->extent().to);
    return timelinePicture(scene, viewport);
}

} // namespace

void drawPicture(const std::string& request, const std::string& output, const std::vector<std::string>& inputs) {
    const QJsonObject wanted = QJsonDocument::fromJson(QByteArray::fromStdString(request)).object();
    Picture picture = pictureWanted(
        wanted, inputs,
        {.fitY = wanted["fit"].toBool(), .clockTime = wanted["clock"].toBool() ? std::optional(true) : std::nullopt});
    if (wanted.contains("title")) {
        picture.heading.subtitle = picture.heading.title + " · " + picture.heading.subtitle;
        picture.heading.title = qs(printable(textOf(wanted["title"])));
    }
    PictureOptions options{.scale = wanted["scale"].toDouble(1), .dark = wanted["dark"].toBool()};
    if (wanted.contains("size"))
        options.size = {wanted["size"][0].toInt(), wanted["size"][1].toInt()};
    const QByteArray bytes = encodePicture(output, picture, options);
    writeOutput(output, {bytes.data(), std::size_t(bytes.size())},
                wanted["force"].toBool() ? Overwrite::Yes : Overwrite::No);
}

} // namespace tidemark

#include "app/gui/picture_command.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/open_run.h"
#include "ui/plot/picture.h"
#include "ui/state/qt_text.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <fmt/format.h>

namespace tidemark {
namespace {

Scene sceneOfFile(const std::string& path, const QJsonObject& request) {
    SceneOptions options{.dimension = request["by"].toString().toStdString(),
                         .sensitivity = Sensitivity(request["sensitivity"].toInt())};
    options.rules = parseGroupRules(request["rules"].toString().toStdString());
    options.lines = request["lines"].toBool();
    if (request.contains("metric")) {
        const std::string key = request["metric"].toString().toStdString();
        options.metric = metricNamed(key);
        if (!options.metric)
            throw Error(quote(key) + " is not a metric", "See tidemark plot --help.");
    }
    const Dimension* dimension = request.contains("by") ? &dimensionNamed(options.dimension) : nullptr;
    ImportOptions import{.warn = [](const std::string& message) { fmt::print(stderr, "tidemark: {}\n", message); }};
    if (request.contains("memIncludesChildren"))
        import.memIncludesChildren = request["memIncludesChildren"].toBool();

    const Run run = openRun(path, import, options.seriesNeeded());
    if (options.metric && !run.has(*options.metric))
        throw Error(fmt::format("{} has no {}", quote(path), infoOf(*options.metric).label), "Leave out --metric.");
    const Report report = analyse(run, options.sensitivity);
    if (dimension)
        requireDimension(run, *dimension);
    const std::vector<Group> groups = groupsShown(run, report, options);
    GroupColours colours;
    return sceneOf(run, report, options, groups, colours);
}

} // namespace

void drawPicture(const std::string& request, const std::string& output, const std::vector<std::string>& inputs) {
    const QJsonObject wanted = QJsonDocument::fromJson(QByteArray::fromStdString(request)).object();
    const Overwrite overwrite = wanted["force"].toBool() ? Overwrite::Yes : Overwrite::No;
    requirePictureName(output);
    requireReplaceable(output, overwrite);
    if (inputs.size() > 1 && wanted.contains("by"))
        throw Error("--by draws one run", "Give one file, or leave out --by to overlay several.");
    std::vector<Scene> scenes;
    QStringList names;
    for (const std::string& input : inputs) {
        requireDifferentFiles(input, output);
        scenes.push_back(sceneOfFile(input, wanted));
        const bool ambiguous = std::ranges::count(inputs, baseName(input), baseName) > 1;
        names.append(qs(printable(ambiguous ? input : baseName(input))));
    }
    auto scene = std::make_shared<Scene>(scenes.size() == 1 ? scenes.front() : overlayOf(scenes, names));
    if (wanted.contains("title")) {
        scene->subtitle = scene->title + " · " + scene->subtitle;
        scene->title = qs(printable(wanted["title"].toString().toStdString()));
    }

    PictureOptions options{.dark = wanted["dark"].toBool(),
                           .viewport = {.fitY = wanted["fit"].toBool(), .clockTime = wanted["clock"].toBool()}};
    if (wanted.contains("size"))
        options.size = {wanted["size"][0].toInt(), wanted["size"][1].toInt()};
    const TimeRange range{
        fromSeconds(wanted["from"].toDouble()),
        std::min(scene->extent().to, fromSeconds(wanted["to"].toDouble(toSeconds(scene->extent().to))))};
    if (range.from >= range.to)
        throw Error("the range to draw is outside the run", "The run lasts " + formatDuration(scene->duration) + ".");
    options.viewport.zoom = range;
    const QByteArray bytes = encodePicture(output, scene, options);
    writeAtomically(output, {bytes.data(), std::size_t(bytes.size())}, overwrite);
}

} // namespace tidemark

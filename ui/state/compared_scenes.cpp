#include "ui/state/compared_scenes.h"

#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

/// Both lists in one order and under one name, so that a group has the same colour and place on either side.
std::array<std::vector<Group>, 2> alignedGroups(std::span<const Side> sides, const SceneOptions& options) {
    std::array<std::vector<Group>, 2> groups;
    if (!options.dimension)
        return groups;
    for (GroupPair& pair : matchGroups(*options.dimension, sides[0], sides[1])) {
        if (pair.a.apart || pair.b.apart)
            continue;
        groups[0].push_back({pair.name(), pair.a.series});
        groups[1].push_back({pair.name(), pair.b.series});
    }
    return groups;
}

Scene overlayOf(const std::vector<Scene>& scenes, const std::vector<TimeMap>& maps) {
    Scene overlay{.metricLabel = scenes.front().metricLabel, .axis = scenes.front().axis};
    QStringList names;
    QStringList subtitles;
    for (const Scene& scene : scenes) {
        const TimeMap& map = maps[overlay.curves.size()];
        QStringList facts{scene.metricLabel};
        if (scene.peak)
            facts << "peak " + qs(formatSize(scene.peak->at.value));
        if (map.offset != Time::zero())
            facts << "moved by " + qs(formatLength(map.offset, scene.axis));
        if (map.stretch != 1)
            facts << QString("stretched %1×").arg(map.stretch, 0, 'g', 3);
        names << scene.title;
        subtitles << scene.subtitle;
        overlay.curves.push_back({scene.title + " (" + facts.join(", ") + ")",
                                  Curve::Style::Run,
                                  int(overlay.curves.size()),
                                  {mapped(scene.mainSeries(), map)}});
        overlay.verdicts.append(scene.title + ": " + scene.verdicts.front());
        for (Marker marker : scene.markers) {
            marker.time = map(marker.time);
            marker.text = scene.title + ": " + marker.text;
            marker.subject.reset();
            if (!marker.kind || !isJump(*marker.kind)) // A jump would sit on the wrong curve.
                overlay.markers.push_back(marker);
        }
        overlay.duration = std::max(overlay.duration, map(scene.duration));
        overlay.interval = std::max(overlay.interval, scene.interval);
        overlay.steady = {std::max(overlay.steady.from, map(scene.steady.from)), overlay.duration};
        if (scene.metric != scenes.front().metric)
            overlay.metricLabel = "Memory, in unlike metrics";
    }
    std::ranges::stable_sort(overlay.markers, {}, &Marker::time);
    overlay.title = names.join(" vs ");
    overlay.subtitle = subtitles.join("   |   ");
    return overlay;
}

/// Wherever both have a reading. Sizes cannot be negative, so all are raised by `zero`.
void subtract(Scene& overlay, const QString& name, bool alike) {
    const Series& a = overlay.curves[0].pieces.front();
    const Series& b = overlay.curves[1].pieces.front();
    overlay.zero = a.highest() + 1;
    Series difference;
    const Time end = std::min(a.end(), b.end());
    const auto [first, second] = std::pair(a.points(), b.points());
    for (std::size_t i = 0, j = 0; alike && (i < first.size() || j < second.size());) {
        const Time time =
            std::min(i < first.size() ? first[i].time : Time::max(), j < second.size() ? second[j].time : Time::max());
        i += i < first.size() && first[i].time == time;
        j += j < second.size() && second[j].time == time;
        if (i > 0 && j > 0 && time <= end)
            difference.append({time, first[i - 1].known() && second[j - 1].known()
                                         ? *overlay.zero + second[j - 1].value - first[i - 1].value
                                         : kUnknown});
    }
    difference.holdUntil(end);
    overlay.curves = {{alike ? name : "Unlike metrics are not subtracted", Curve::Style::Run, 0, {difference}}};
    overlay.metricLabel = alike ? "Difference in " + overlay.metricLabel : overlay.metricLabel;
}

} // namespace

Viewport ComparedScenes::viewportFor(std::size_t scene, Viewport common) const {
    for (auto* range : {&common.zoom, &common.selection})
        *range = *range ? std::optional(maps[scene].back(**range)) : std::nullopt;
    return common;
}

Viewport ComparedScenes::commonViewport(std::size_t scene, Viewport own) const {
    for (auto* range : {&own.zoom, &own.selection})
        *range = *range ? std::optional(maps[scene](**range)) : std::nullopt;
    return own;
}

ComparedScenes comparedScenes(std::span<const Side> sides, const SceneOptions& options, const Alignment& alignment,
                              CompareMode mode) {
    sides = sides.first(mode == CompareMode::Overlay ? sides.size() : 2);
    const bool apart = mode == CompareMode::SideBySide;
    const std::vector<TimeMap> maps = align(sides, alignment);
    const auto groups = apart ? alignedGroups(sides, options) : std::array<std::vector<Group>, 2>();
    std::vector<Scene> scenes;
    Time end = 1ms;
    GroupColours colours;
    for (const Side& side : sides) {
        SceneOptions own = options;
        own.dimension = apart ? own.dimension : std::nullopt;
        own.change = apart && own.change;
        own.keepsThinBands = !own.change;
        end = std::max(end, maps[scenes.size()](side.run->info.duration));
        Scene& scene = scenes.emplace_back(sceneOf(*side.run, *side.report, own, groups[scenes.size() % 2], colours));
        scene.subtitle = scene.title + " · " + scene.subtitle.section(" · ", 0, 0);
        scene.title = qs(side.name);
        scene.dated = false; // Both count from their start.
    }
    if (!apart) {
        const auto overlay = std::make_shared<Scene>(overlayOf(scenes, maps));
        if (mode == CompareMode::Difference)
            subtract(*overlay, scenes[1].title + " minus " + scenes[0].title, scenes[0].metric == scenes[1].metric);
        return {{overlay}, {{}}};
    }

    ComparedScenes result{.maps = maps};
    for (const std::size_t i : {0, 1}) {
        const auto scene = std::make_shared<Scene>(scenes[i]);
        scene->span = maps[i].back(TimeRange{{}, end});
        scene->peer = std::make_shared<Scene>(scenes[1 - i]);
        scene->peer->span = maps[1 - i].back(TimeRange{{}, end});
        scene->paired = scene->peer->paired = true;
        result.scenes.push_back(scene);
    }
    return result;
}

} // namespace tidemark

// All that a timeline draws, as plain values. The window and exported pictures are drawn from the same scene.
#pragma once

#include "model/analysis/answers/chart.h"
#include "model/analysis/answers/subject.h"
#include "model/analysis/diagnosis/explanation.h"
#include "model/analysis/diagnosis/report.h"
#include "model/analysis/holders/group_rules.h"
#include "model/analysis/policy/policy.h"
#include "model/store/run_reader.h"

#include <QStringList>

#include <set>

namespace tidemark {

/// The choices that need data to be loaded or worked out.
struct SceneOptions {
    std::optional<Metric> metric; ///< The headline metric if not given.
    ProcessId process = ProcessId::Tree;
    std::optional<Dimension> dimension{}; ///< Empty for no breakdown.
    bool change = false;                  ///< Draws each generation of each series from its own baseline.
    Sensitivity sensitivity = Sensitivity::Normal;

    GroupRules rules;
    std::set<std::string> hidden;
    std::string isolated;  ///< A group that is drawn alone, in the place of the total.
    bool lines = false;    ///< Each group is a line on its own scale, and not a band.
    bool strip = false;    ///< Toggles the tracks of swap and pressure, which appear by themselves under pressure.
    bool activity = false; ///< Adds the tracks of CPU, threads and descriptors.
    Policy policy;
    std::shared_ptr<const std::vector<LogLine>> log{}; ///< Laid along the run, beside its own.

    bool keepsThinBands = false; ///< So that both sides of a comparison have the same ones.
    bool followsVerdict = false; ///< `dimension` and `change` are whatever explains the verdict.

    SeriesChoice seriesNeeded() const;
    bool operator==(const SceneOptions&) const = default;
};

/// The choices that only need a redraw.
struct Viewport {
    std::optional<TimeRange> zoom;
    std::optional<TimeRange> selection; ///< One moment if it has no length.
    bool fitY = false;
    std::optional<bool> clockTime{}; ///< Unless the user has chosen, a run with dates shows them.
    // Groups by their printable names.
    QString hovered{};
    QString chosen{};
    std::optional<Subject> event{}; ///< Whose marker is selected.

    bool operator==(const Viewport&) const = default;
};

struct Curve {
    enum class Style { Total, Part, Heap, Mapped, Run };

    QString name;
    Style style = Style::Total;
    int colour = 0;
    std::vector<Series> pieces; ///< One for each generation.
};

struct Band {
    QString name;
    int colour = 0;
    Series series;
};

struct Marker {
    std::optional<FindingKind> kind; ///< None for a user's mark.
    Time time{};
    Bytes size = 0;
    QString text;
    std::int64_t markId = 0;
    QStringList labels{}; ///< For its pill, from the longest to the shortest.
    std::optional<Subject> subject{};
};

struct LabelledSpan {
    TimeRange when;
    QString text;
};

struct LaneBar {
    TimeRange life;
    ProcessId process{};
    QString label;
    QString details;
    bool killed = false;
};

/// One lane, or several that share a row.
struct LaneRow {
    QString name;
    int colour = 0;
    std::vector<std::size_t> lanes;
    std::vector<LaneBar> bars{};
    QString trend{};
    bool standsOut = false;
    Series profile{}; ///< Its mean gain, each generation from its baseline; or its size, if no lane grows.
    Bytes scale = 1;  ///< What the row's height stands for.
};

/// A horizontal line: a limit, or a policy's baseline or threshold.
struct Level {
    QString name;
    TimeRange when;
    Bytes bytes = 0;
    bool alarming = true;
};

/// A thin curve below the plot, from 0 to its own peak.
struct Track {
    QString name;
    QString note;
    Series series;
    bool telling = true; ///< If not, it shares a row where there is little room.
};

struct Scene {
    QString title;
    QString subtitle;
    QStringList verdicts;
    QString metricLabel;
    Metric metric = Metric::Rss;
    std::optional<Dimension> dimension{};
    ProcessId process = ProcessId::Tree;
    Time duration{};
    Time interval{};
    std::optional<Time> startedAt;
    TimeRange steady;          ///< Start-up and shutdown lie outside it, and do not count when the y axis is fitted.
    std::vector<Curve> curves; ///< The first is the main one.
    std::vector<Band> bands;   ///< Stacked from the bottom.
    bool bandsAsLines = false;
    bool bandsUnderLine = false; ///< As in a Chart.
    Time slantsOver{};           ///< For slantedAt().
    Whole whole;                 ///< The main curve's sizes, where that is drawn as a change.
    std::vector<Stage> stages;
    std::vector<Time> censuses; ///< In rising order.
    bool dated = false;
    std::vector<Marker> markers; ///< In order of time.
    std::vector<LabelledSpan> spans;
    std::vector<LabelledSpan> gaps;
    std::vector<TrendLine> trends;
    std::vector<LaneRow> lanes;
    std::optional<Peak> peak;
    bool peakIsTheAnswer = false;
    std::optional<Forecast> limitAtPeak; ///< Then, with the room that was left.

    std::vector<Level> levels;
    std::vector<Track> tracks;
    bool showsPressure = false;
    Axis axis = Axis::Seconds;
    std::optional<Bytes> zero;     ///< Set for a difference or a change, whose curves are raised by this.
    std::optional<TimeRange> span; ///< In the place of the run's own, to match another scene.
    bool paired = false;           ///< It is one of two that stand side by side.
    std::shared_ptr<Scene> peer;   ///< Shares the y axis. Its span is this one's in its own time.

    /// Never of zero length.
    TimeRange extent() const {
        if (span)
            return *span;
        return {{}, std::max<Time>(duration, std::max<Time>(interval, 1ms))};
    }
    const Series& mainSeries() const;
};

/// The metric that these options come to for this run.
Metric metricShown(const Run& run, const Report& report, const SceneOptions& options);

/// The groups of the options' dimension, after the user's rules.
std::vector<Group> groupsShown(const Run& run, const Report& report, const StackSource& stacks,
                               const SceneOptions& options);

/// With the breakdown and the view that show what the verdict speaks of.
SceneOptions explainingOptions(const Run& run, const Report& report, SceneOptions options);

/// Remembers the colour of each group, so that it keeps it as the ranking changes.
class GroupColours {
public:
    std::vector<int> assign(std::span<const Group> shown);

private:
    std::map<std::string, int> m_colours;
};

/// `groups` are those of the options' dimension.
Scene sceneOf(const Run& run, const Report& report, const SceneOptions& options, const std::vector<Group>& groups,
              GroupColours& colours);

// scene_lanes.cpp

/// `withCurves` adds a curve for each row.
void addLanes(Scene& scene, const Run& run, const Report& report, bool withCurves);

// scene_limits.cpp

/// The limit that applies, and what a policy would do.
void addLimits(Scene& scene, const Run& run, const Report& report, const SceneOptions& options);

// scene_tracks.cpp

void addTracks(Scene& scene, const Run& run, const Report& report, const SceneOptions& options);

} // namespace tidemark

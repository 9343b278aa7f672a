#include "ui/plot/frame.h"

#include "model/core/activity.h"
#include "ui/plot/band_labels.h"
#include "ui/state/fitted_names.h"
#include "ui/state/qt_text.h"

#include <QDateTime>
#include <QFontMetrics>
#include <cmath>
#include <set>

namespace tidemark {
namespace {

/// Of two plots side by side, each names only its largest bands.
constexpr std::size_t kMostInPeerLegend = 3;
/// With its pills and its axis. Tracks that tell little get a row each if they leave it this much.
constexpr int kLinesOfARoomyPlot = 17;

Bytes highestStack(std::span<const Band> bands, TimeRange range) {
    constexpr int kSteps = 200;
    std::vector<Time> times(kSteps + 1);
    for (int step = 0; step <= kSteps; ++step)
        times[step] = range.from + range.length() / kSteps * step;
    std::vector<Bytes> stacked(times.size());
    for (const Band& band : bands)
        std::ranges::transform(stacked, band.series.valuesAt(times), stacked.begin(), std::plus());
    return std::ranges::max(stacked);
}

Extremes sizesShown(const Scene& scene, TimeRange range, bool fit) {
    const TimeRange steady{std::max(range.from, scene.steady.from), std::min(range.to, scene.steady.to)};
    if (fit && steady.length() > range.length() / 2)
        range = steady;
    Extremes seen;
    for (const Curve& curve : scene.curves)
        if (!fit || curve.style == Curve::Style::Total || curve.style == Curve::Style::Run)
            for (const Series& piece : curve.pieces)
                seen.include(piece.extremes(range));
    if (scene.peak && range.contains(scene.peak->at.time))
        seen.include(scene.peak->at.value);
    // Allocated memory that was never touched can stack up above the resident total.
    if (!scene.bands.empty() && !scene.bandsAsLines && !scene.bandsUnderLine)
        seen.include(highestStack(scene.bands, range) + scene.zero.value_or(0));
    // In a change, start-up and shutdown lie far below the rest, and so may a level before a step.
    if (scene.zero && !scene.stages.empty()) {
        Bytes lowest = *scene.zero;
        for (const Stage& stage : scene.stages)
            if (stage.work.overlaps(range))
                lowest = std::min(lowest, scene.mainSeries()
                                              .extremes(TimeRange{std::max(range.from, stage.work.from),
                                                                  std::min(range.to, stage.work.to)})
                                              .lowest);
        if (seen.highest > *scene.zero)
            seen.lowest = std::max(lowest, *scene.zero - (seen.highest - *scene.zero) / 2);
    }
    // A limit far above would flatten the curve, and is only named in the legend.
    const Bytes highest = seen.highest;
    for (const Level& level : scene.levels)
        if (!fit && level.when.overlaps(range) && level.bytes / 3 < highest)
            seen.include(level.bytes);
    return seen;
}

Extremes shifted(Extremes seen, Bytes distance) {
    return seen.known() ? Extremes{seen.lowest + distance, seen.highest + distance} : seen;
}

/// Bands and curves are named beside the plot, except where two plots share the width or the names are long.
bool labelsBeside(const Scene& scene) {
    return !scene.curves.empty() && scene.curves.front().style == Curve::Style::Total && !scene.bandsAsLines &&
           !scene.paired;
}

void fitSizes(Frame& frame) {
    const Scene& scene = *frame.scene;
    const bool fit = (frame.viewport.fitY && scene.bands.empty()) || scene.zero;
    Extremes seen = sizesShown(scene, frame.time, fit && frame.viewport.fitY);
    if (scene.peer) {
        const TimeRange own = scene.extent();
        const TimeRange other = scene.peer->extent();
        const auto inPeer = [&](Time time) {
            return other.from +
                   fromSeconds(toSeconds(time - own.from) / toSeconds(own.length()) * toSeconds(other.length()));
        };
        seen.include(shifted(
            sizesShown(*scene.peer, {inPeer(frame.time.from), inPeer(frame.time.to)}, fit && frame.viewport.fitY),
            scene.zero.value_or(0) - scene.peer->zero.value_or(0)));
    }
    seen.include(scene.zero.value_or(kUnknown));
    const double top = seen.known() ? double(seen.highest) : double(kMiB);
    const double bottom = fit && seen.known() ? double(seen.lowest) : 0;
    const double height = std::max(top - bottom, 16.0 * kKiB);
    frame.lowest = scene.zero ? bottom : std::max(0.0, bottom - 0.06 * height);
    frame.highest = bottom + 1.1 * height;
}

std::vector<LegendEntry> legendOf(const Frame& frame) {
    using Symbol = LegendEntry::Symbol;
    const Scene& scene = *frame.scene;
    std::vector<LegendEntry> entries;
    entries.reserve(scene.curves.size() + scene.bands.size());
    for (const Curve& curve : labelsBeside(scene) ? std::span<const Curve>() : scene.curves)
        entries.push_back({curve.name, Symbol::Line, frame.colourOf(curve)});
    for (const Band& band : scene.bands)
        if (!band.series.empty() && !labelsBeside(scene) &&
            (!scene.paired || &band < &scene.bands.front() + kMostInPeerLegend))
            entries.push_back(
                {band.name +
                     (scene.bandsAsLines ? " (own scale, to " + qs(formatSize(band.series.highest())) + ")" : ""),
                 Symbol::Area, frame.theme->series(band.colour)});
    for (const Level& level : scene.levels)
        if (std::ranges::find(entries, level.name, &LegendEntry::text) == entries.end())
            entries.push_back({level.name, Symbol::Dashes, level.alarming ? frame.theme->warning : frame.theme->good});
    if (!scene.trends.empty())
        entries.push_back({"growth", Symbol::Dashes, frame.theme->alarm});
    std::set<FindingKind> kinds;
    for (const Marker& marker : scene.markers)
        if (marker.kind && isJump(*marker.kind) && frame.standalone) // The others have their pills.
            kinds.insert(*marker.kind);
    for (const FindingKind kind : kinds)
        entries.push_back({QString(keyOf(kind)).replace('_', ' '), Symbol::Marker, frame.theme->of(kind), kind});
    return entries;
}

/// Flows the entries into rows from `area`'s top, and returns where they end. What does not fit is left out.
int placeLegend(Frame& frame, const QRect& area) {
    const QFontMetrics metrics(frame.font);
    QPoint next = area.topLeft();
    int bottom = area.top();
    for (LegendEntry entry : legendOf(frame)) {
        const int longest = entry.symbol == LegendEntry::Symbol::Area
                                ? std::max(area.width() / 3 - 3 * frame.line, 10 * frame.line)
                                : area.width() - 2 * frame.line;
        entry.text = fitted(entry.text, metrics, longest);
        const QSize size(metrics.horizontalAdvance(entry.text) + frame.line * 3 / 2, frame.line + 2);
        if (next.x() > area.left() && next.x() + size.width() > area.right())
            next = {area.left(), next.y() + size.height()};
        if (next.y() + size.height() > area.bottom())
            break;
        entry.box = {next, size};
        next.rx() += size.width() + frame.line;
        bottom = entry.box.bottom();
        frame.legend.push_back(entry);
    }
    return bottom;
}

/// As many as there are spans at one time.
std::size_t spanRowsOf(const Scene& scene) {
    constexpr std::size_t kMostSpanRows = 3;
    std::vector<Time> ends;
    for (const LabelledSpan& span : scene.spans) {
        const auto free = std::ranges::find_if(ends, [&](Time end) { return end <= span.when.from; });
        if (free != ends.end())
            *free = span.when.to;
        else if (ends.size() < kMostSpanRows)
            ends.push_back(span.when.to);
    }
    return ends.size();
}

/// Lanes come before tracks, and together they get up to two fifths of the height.
void chooseRows(Frame& frame, int height) {
    const Scene& scene = *frame.scene;
    const auto room = std::size_t(std::max(2, height * 2 / 5 / frame.laneHeight()));
    const auto telling = std::size_t(std::ranges::count(scene.tracks, true, &Track::telling));
    const std::size_t lanes = std::min(scene.lanes.size(), std::max(room - std::min(room, telling), room / 2));
    frame.shownLanes.clear();
    for (const LaneRow& lane : std::span(scene.lanes).first(lanes))
        frame.shownLanes.push_back(&lane);
    if (lanes < scene.lanes.size()) {
        LaneRow more{.colour = Theme::kOther};
        for (const LaneRow& lane : std::span(scene.lanes).subspan(lanes - 1)) {
            more.lanes.insert(more.lanes.end(), lane.lanes.begin(), lane.lanes.end());
            more.bars.insert(more.bars.end(), lane.bars.begin(), lane.bars.end());
        }
        more.name = QString("%1 more").arg(more.lanes.size());
        frame.moreLanes = std::make_shared<LaneRow>(std::move(more));
        frame.shownLanes.back() = frame.moreLanes.get();
    }
    frame.shownTracks.clear();
    const bool roomy = frame.standalone || height - int(lanes + scene.tracks.size()) * frame.laneHeight() >=
                                               kLinesOfARoomyPlot * frame.line;
    for (const Track& track : scene.tracks)
        // Those that tell little share a row where there is little room.
        if (track.telling || roomy || frame.shownTracks.empty() || frame.shownTracks.back().front()->telling)
            frame.shownTracks.push_back({&track});
        else
            frame.shownTracks.back().push_back(&track);
}

} // namespace

QString nameOf(const TrackRow& tracks) {
    QStringList names;
    for (const Track* track : tracks)
        names << track->name;
    return tracks.size() > 1 ? names.join(", ").replace(activity::kDescriptors, "fds") : names.front();
}

QString noteOn(const TrackRow& tracks) {
    QStringList notes;
    for (const Track* track : tracks)
        notes << track->note;
    return notes.join("; ");
}

QColor Frame::colourOf(const Curve& curve) const {
    // Overlaid runs start with blue and vermilion, the pair that is easiest to tell apart.
    static constexpr int kRunColours[] = {4, 5, 2, 3, 0, 7, 1, 6, 8};
    const bool alone =
        scene->bands.empty() && std::ranges::count(scene->curves, Curve::Style::Part, &Curve::style) == 0;
    switch (curve.style) {
    case Curve::Style::Total:
        return alone ? theme->accent : theme->text;
    case Curve::Style::Heap:
        return theme->series(8);
    case Curve::Style::Mapped:
        return theme->series(2);
    case Curve::Style::Run:
        return theme->series(kRunColours[curve.colour % std::ssize(kRunColours)]);
    default:
        return theme->series(curve.colour);
    }
}

QColor Frame::colourOf(const Band& band) const {
    const bool outshone =
        band.name != viewport.hovered && std::ranges::count(scene->bands, viewport.hovered, &Band::name) > 0;
    return theme->tint(theme->series(band.colour), outshone ? 0.45 : 1);
}

QString Frame::sizeText(Bytes value) const {
    return qs(scene->zero ? formatChange(value - *scene->zero) : formatSize(value));
}

QString Frame::timeText(Time moment, Time resolution) const {
    if (!showsClock())
        return qs(scene->duration > 24h && resolution >= 1min
                      ? RunInfo{.duration = scene->duration, .axis = scene->axis}.moment(moment)
                      : formatPosition(moment, scene->axis, resolution));
    const QDateTime clock = QDateTime::fromMSecsSinceEpoch((*scene->startedAt + moment + 500us) / 1ms);
    const char* ofDay = resolution < 1s ? "HH:mm:ss.zzz" : resolution < 1min ? "HH:mm:ss" : "HH:mm";
    return QLocale::c().toString(clock, resolution >= 24h       ? "MMM d"
                                        : scene->duration > 24h ? "MMM d " + QString(ofDay)
                                                                : ofDay);
}

Frame Frame::ofOverview() const {
    Frame whole = *this;
    whole.plot = overview;
    whole.time = scene->extent();
    whole.lowest = 0;
    whole.highest = 1.05 * double(std::max<Bytes>(1, scene->mainSeries().extremes(whole.time).highest));
    return whole;
}

TimeRange keptWithin(const Scene& scene, TimeRange range) {
    const TimeRange extent = scene.extent();
    const Time length = std::clamp<Time>(range.length(), std::min<Time>(extent.length(), 2ms), extent.length());
    const Time from = std::clamp(range.from, extent.from, extent.to - length);
    return {from, from + length};
}

Frame layOut(const Scene& scene, const Viewport& viewport, const Theme& theme, const QFont& font, QSize size,
             bool standalone) {
    const QFontMetrics metrics(font);
    Frame frame{&scene,           &theme,   font,
                metrics.height(), viewport, keptWithin(scene, viewport.zoom.value_or(scene.extent()))};
    frame.standalone = standalone;
    const int line = frame.line;
    fitSizes(frame);
    chooseRows(frame, size.height());

    // Scenes that share a y axis make room for each other's rows and legend, so that their plots are level.
    Frame other = frame;
    other.scene = scene.peer ? scene.peer.get() : &scene;
    chooseRows(other, size.height());
    int left = (standalone ? 9 : 8) * line / 2;
    int notes = 0;
    for (const Frame* each : {&frame, &other}) {
        const auto fit = [&](const QString& name, const QString& note) {
            left = std::max(left, std::min(QFontMetrics(scaled(font, 1, true)).horizontalAdvance(name) + line * 3 / 2,
                                           size.width() / (scene.peer ? 4 : 6)));
            notes = std::max(notes, QFontMetrics(scaled(font, 1, true)).horizontalAdvance(note) + line);
        };
        for (const LaneRow* lane : each->shownLanes)
            fit(lane->name, lane->trend);
        for (const TrackRow& tracks : each->shownTracks)
            fit(nameOf(tracks), noteOn(tracks));
    }
    frame.margin = labelsBeside(scene) ? std::max(notes, labelWidthOf(frame, size.width()))
                                       : std::max(scene.peer ? 0 : notes, 3 * line / 2);
    const int width = std::max(1, size.width() - left - frame.margin);
    const QRect legend(left, line / 4, width, std::max(line + 4, size.height() / 5));
    const int top = std::max(placeLegend(other, legend), placeLegend(frame, legend));
    frame.markers = QRect(left, top, width, line + 6);

    int bottom = size.height() - line / 3;
    if (!standalone && viewport.zoom) {
        frame.overview = QRect(left, bottom - line * 7 / 4, width, line * 7 / 4);
        bottom = frame.overview.top() - line / 3;
    }
    const auto rows = [&](std::size_t own, std::size_t others) {
        bottom -= int(std::max(own, others)) * frame.laneHeight();
        const QRect box(left, bottom, width, int(own) * frame.laneHeight());
        bottom -= own + others > 0 ? line / 4 : 0;
        return box;
    };
    frame.lanes = rows(frame.shownLanes.size(), other.shownLanes.size());
    frame.tracks = rows(frame.shownTracks.size(), other.shownTracks.size());
    frame.spans = rows(spanRowsOf(scene), spanRowsOf(*other.scene));
    bottom -= line * (standalone ? 11 : 6) / 4;
    frame.plot = QRect(left, frame.markers.bottom() + 1, width, std::max(1, bottom - frame.markers.bottom()));
    if (labelsBeside(scene))
        frame.labels = placeBandLabels(frame);
    return frame;
}

AxisTicks timeTicks(const Frame& frame) {
    const bool clock = frame.showsClock();
    const bool timed = frame.scene->axis == Axis::Seconds;
    const Time step =
        roundStep(fromSeconds(toSeconds(frame.time.length()) * frame.line * (clock ? 6.5 : 4.2) / frame.plot.width()),
                  frame.scene->axis);
    // Clock ticks fall on round times of the local day.
    Time origin{};
    if (clock)
        origin = *frame.scene->startedAt +
                 std::chrono::seconds(QDateTime::fromSecsSinceEpoch(*frame.scene->startedAt / 1s).offsetFromUtc());
    AxisTicks ticks{.title = !timed                ? infoOf(frame.scene->axis).title
                             : clock               ? (step >= 24h ? "Date" : "Time of day")
                             : frame.time.to >= 1h ? "Elapsed time (h:min:s)"
                                                   : "Elapsed time (min:s)"};
    for (Time tick = (frame.time.from + origin + step - 1us) / step * step - origin; tick <= frame.time.to;
         tick += step) {
        if (tick < Time::zero())
            continue;
        ticks.positions.append(toSeconds(tick));
        ticks.labels.append(frame.timeText(tick, step));
    }
    return ticks;
}

AxisTicks sizeTicks(const Frame& frame) {
    const auto zero = double(frame.scene->zero.value_or(0));
    const SizeUnit unit = unitFor(std::max({(frame.highest - zero) / 2, (zero - frame.lowest) / 2, 1.0 * kKiB}));
    const double lineShare = double(frame.line) / frame.plot.height();
    const double step = roundStep((frame.highest - frame.lowest) / double(unit.size) *
                                  std::min({0.4, 3.2 * lineShare, std::max(0.17, 1.4 * lineShare)}));
    const int decimals = std::max(0, -int(std::floor(std::log10(step) + 1e-9)));
    AxisTicks ticks{.title =
                        frame.standalone ? QString("%1 (%2)").arg(frame.scene->metricLabel, unit.name) : unit.name};
    for (auto count = std::int64_t(std::ceil((frame.lowest - zero) / double(unit.size) / step));
         zero + double(count) * step * double(unit.size) <= frame.highest; ++count) {
        ticks.positions.append(zero + double(count) * step * double(unit.size));
        ticks.labels.append((frame.scene->zero && count > 0 ? "+" : "") +
                            QString::number(double(count) * step, 'f', count == 0 ? 0 : decimals).replace('-', u'−'));
    }
    return ticks;
}

} // namespace tidemark

#include "ui/plot/frame.h"

#include "ui/plot/band_labels.h"
#include "ui/state/qt_text.h"

#include <QDateTime>
#include <QFontMetrics>
#include <cmath>

namespace tidemark {
namespace {

/// Of two plots side by side, each names only its largest bands.
constexpr std::size_t kMostInPeerLegend = 3;

/// 1, 2 or 5 times a power of ten, and at least `least`.
double roundStep(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (const double factor : {1, 2, 5})
        if (power * factor >= least)
            return power * factor;
    return power * 10;
}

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
    if (!scene.bands.empty() && !scene.bandsAsLines)
        seen.include(highestStack(scene.bands, range) + scene.zero.value_or(0));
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

/// Bands that are stacked are named beside the plot, except where two plots share the width.
bool labelsBeside(const Scene& scene) {
    return !scene.bands.empty() && !scene.bandsAsLines && !scene.peer;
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
    frame.lowest = scene.zero ? bottom - 0.02 * height : std::max(0.0, bottom - 0.06 * height);
    frame.highest = bottom + 1.12 * height;
}

std::vector<LegendEntry> legendOf(const Frame& frame) {
    using Symbol = LegendEntry::Symbol;
    const Scene& scene = *frame.scene;
    std::vector<LegendEntry> entries;
    entries.reserve(scene.curves.size() + scene.bands.size());
    for (const Curve& curve : scene.curves)
        entries.push_back({curve.name, Symbol::Line, frame.colourOf(curve)});
    for (const Band& band : scene.bands)
        if (!band.series.empty() && !labelsBeside(scene) &&
            (!scene.peer || &band < &scene.bands.front() + kMostInPeerLegend))
            entries.push_back(
                {band.name + (scene.bandsAsLines ? " (own scale, to " +
                                                       qs(formatSize(band.series.peak().value_or(Point{}).value)) + ")"
                                                 : ""),
                 Symbol::Area, frame.theme->series(band.colour)});
    if (labelsBeside(scene))
        entries.push_back({kNotAttributed, Symbol::Area, frame.theme->series(Theme::kUnattributed)});
    for (const Level& level : scene.levels)
        if (std::ranges::find(entries, level.name, &LegendEntry::text) == entries.end())
            entries.push_back({level.name, Symbol::Dashes, level.alarming ? frame.theme->warning : frame.theme->good});
    if (!scene.trends.empty())
        entries.push_back({"growth", Symbol::Dashes, frame.theme->alarm});
    std::set<FindingKind> kinds;
    for (const Marker& marker : scene.markers)
        if (marker.kind)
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

} // namespace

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
    const QString& marked = viewport.hovered.isEmpty() ? viewport.chosen : viewport.hovered;
    const bool outshone = band.name != marked && std::ranges::count(scene->bands, marked, &Band::name) > 0;
    return faded(theme->series(band.colour), !outshone ? 1 : viewport.hovered.isEmpty() ? 0.72 : 0.3);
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
    const int line = frame.line;
    fitSizes(frame);

    // Scenes that share a y axis make room for each other's lanes and legend, so that their plots are level.
    int laneRows = 0;
    int left = 4 * line + line / 2;
    for (const Scene* each : {&scene, scene.peer ? scene.peer.get() : &scene}) {
        const int rows = std::min<int>(each->lanes.size(), size.height() / 4 / frame.laneHeight());
        laneRows = std::max(laneRows, rows);
        for (int row = 0; row < rows; ++row)
            left = std::max(left, std::min(metrics.horizontalAdvance(each->lanes[row].name) + line, size.width() / 6));
    }
    const bool trends =
        !scene.peer && std::ranges::any_of(scene.lanes, [](const LaneRow& lane) { return !lane.trend.isEmpty(); });
    frame.margin = std::max((trends ? 7 : 2) * line, labelsBeside(scene) ? labelWidthOf(frame, size.width()) : 0);
    const int width = std::max(1, size.width() - left - frame.margin);
    const QRect legend(left, line / 4, width, std::max(line + 4, size.height() / 5));
    int top = 0;
    if (scene.peer) {
        Frame other = frame;
        other.scene = scene.peer.get();
        top = placeLegend(other, legend);
    }
    top = std::max(top, placeLegend(frame, legend));
    frame.markers = QRect(left, top + 2, width, line + 4);

    int bottom = size.height() - line / 2;
    if (!standalone && viewport.zoom) {
        frame.overview = QRect(left, bottom - line * 7 / 4, width, line * 7 / 4);
        bottom = frame.overview.top() - line / 3;
    }
    frame.lanes = QRect(left, bottom - laneRows * frame.laneHeight(), width, laneRows * frame.laneHeight());
    const int stripHeight = scene.strip.empty() ? 0 : std::min(3 * line, size.height() / 6);
    frame.strip = QRect(left, frame.lanes.top() - stripHeight - (stripHeight ? line / 4 : 0), width, stripHeight);
    bottom = frame.strip.top() - line * (standalone ? 11 : 7) / 4;
    frame.lanes.setHeight(std::min<int>(laneRows, scene.lanes.size()) * frame.laneHeight());
    frame.plot = QRect(left, frame.markers.bottom() + 1, width, std::max(1, bottom - frame.markers.bottom()));
    if (labelsBeside(scene))
        frame.labels = placeBandLabels(frame);
    return frame;
}

AxisTicks timeTicks(const Frame& frame) {
    static constexpr Time kSteps[] = {1s,    2s,    5s,    10s, 15s, 30s, 1min, 2min, 5min,
                                      10min, 15min, 30min, 1h,  2h,  3h,  6h,   12h,  24h};
    const bool clock = frame.showsClock();
    const double least = toSeconds(frame.time.length()) * frame.line * (clock ? 7.5 : 5.5) / frame.plot.width();
    const auto* fitting = std::ranges::lower_bound(kSteps, fromSeconds(least));
    const bool timed = frame.scene->axis == Axis::Seconds;
    const Time step = !timed                        ? Time(std::llround(roundStep(std::max(1.0, least * 1.6e6))))
                      : least < 0.5                 ? fromSeconds(roundStep(std::max(least, 1e-3)))
                      : fitting != std::end(kSteps) ? *fitting
                                                    : fromSeconds(roundStep(least / 86400) * 86400);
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
                                  std::min({0.4, 2.6 * lineShare, std::max(0.2, 1.4 * lineShare)}));
    const int decimals = std::max(0, -int(std::floor(std::log10(step) + 1e-9)));
    AxisTicks ticks{.title = QString("%1 (%2)").arg(frame.scene->metricLabel, unit.name)};
    for (auto count = std::int64_t(std::ceil((frame.lowest - zero) / double(unit.size) / step));
         zero + double(count) * step * double(unit.size) <= frame.highest; ++count) {
        ticks.positions.append(zero + double(count) * step * double(unit.size));
        ticks.labels.append((frame.scene->zero && count > 0 ? "+" : "") +
                            QString::number(double(count) * step, 'f', decimals));
    }
    return ticks;
}

} // namespace tidemark

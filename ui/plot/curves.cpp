#include "ui/plot/curves.h"

#include "model/analysis/curve/polyline.h"
#include "ui/plot/areas.h"

#include <QPainter>
#include <cmath>

namespace tidemark {
namespace {

int columnsOf(const QPainter& painter, const Frame& frame) {
    return std::max(1, int(frame.plot.width() * std::max(1.0, painter.deviceTransform().m11())));
}

/// Calls visit(from, to) for each straight piece, in pixels and cut off at the sides of the plot.
template <typename Visit>
void forEachSegment(const Frame& frame, const Series& series, int columns, Visit visit) {
    std::vector<Point> line = polylineOf(series, frame.time, columns);
    // A change that is far below its baseline runs along the floor.
    for (Point& point : frame.scene->zero ? std::span(line) : std::span<Point>())
        point.value = point.known() ? std::max(point.value, Bytes(frame.lowest)) : kUnknown;
    const double left = frame.plot.left() - 2;
    const double right = frame.plot.right() + 3;
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (!line[i].known())
            continue;
        const bool joined = i + 1 < line.size() && line[i + 1].known();
        if (!joined && i > 0 && line[i - 1].known())
            continue;
        const QPointF from(frame.x(line[i].time), frame.y(line[i].value));
        const QPointF to =
            joined ? QPointF(frame.x(line[i + 1].time), frame.y(line[i + 1].value)) : from + QPointF(1.5, 0);
        const auto at = [&](double x) { return from + (to - from) * ((x - from.x()) / (to.x() - from.x())); };
        if (to.x() >= left && from.x() <= right)
            visit(from.x() < left ? at(left) : from, to.x() > right ? at(right) : to);
    }
}

void paintLine(QPainter& painter, const Frame& frame, const Series& series, const QColor& colour, double width) {
    const int columns = columnsOf(painter, frame);
    const double column = double(frame.plot.width()) / columns;
    // What stays within one column is a vertical bar, which needs no smoothing and so costs next to nothing.
    QList<QLineF> slanted;
    std::vector<std::tuple<int, double, double>> bars;
    const bool dense = series.countUntil(frame.time.to) - series.countUntil(frame.time.from) > std::size_t(columns);
    forEachSegment(frame, series, columns, [&](QPointF from, QPointF to) {
        if (!dense || to.x() - from.x() > 1.01 * column) {
            slanted.append({from, to});
            return;
        }
        if (const int index = int(std::floor(to.x() / column)); bars.empty() || std::get<0>(bars.back()) != index)
            bars.emplace_back(index, to.y(), to.y());
        auto& [index, top, bottom] = bars.back();
        top = std::min({top, from.y(), to.y()});
        bottom = std::max({bottom, from.y(), to.y()});
    });
    painter.setRenderHint(QPainter::Antialiasing, false);
    for (const auto& [index, top, bottom] : bars)
        painter.fillRect(QRectF(index * column, top - width / 2, column, bottom - top + width), colour);
    painter.setRenderHint(QPainter::Antialiasing, true);
    painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::SquareCap));
    painter.drawLines(slanted);
}

/// Each from zero to its own peak, so that the shapes of large and small groups can be compared.
void paintBandsAsLines(QPainter& painter, const Frame& frame) {
    for (const Band& band : frame.scene->bands) {
        Frame own = frame;
        own.lowest = 0;
        own.highest = 1.12 * double(std::max<Bytes>(1, band.series.highest()));
        paintLine(painter, own, band.series, frame.colourOf(band), 1.5);
    }
}

/// The topmost first. `line` is the area under the main curve.
std::vector<Area> stackedBands(const Frame& frame, int columns, const Area& line) {
    const Scene& scene = *frame.scene;
    std::vector<Time> times(columns);
    for (int column = 0; column < columns; ++column)
        times[column] = frame.timeAt(frame.plot.left() + (column + 0.5) * frame.plot.width() / columns);
    std::vector<double> stacked(columns, double(scene.zero.value_or(0)));
    std::vector<Area> areas;
    for (const Band& band : scene.bands) {
        Area& area = *areas.insert(areas.begin(), {frame.colourOf(band), std::vector<double>(columns)});
        const std::vector<Bytes> values = slantedAt(band.series, times, scene.slantsOver);
        for (int column = 0; column < columns; ++column) {
            stacked[column] += double(std::max<Bytes>(0, values[column]));
            area.tops[column] = std::max(frame.y(stacked[column]), scene.bandsUnderLine ? line.tops[column] : 0);
        }
    }
    return areas;
}

Area areaUnder(const Frame& frame, int columns, const Series& series, const QColor& colour) {
    const double scale = double(columns) / frame.plot.width();
    std::vector<double> tops(columns, frame.plot.bottom() + 1);
    forEachSegment(frame, series, columns, [&](QPointF from, QPointF to) {
        const double first = (from.x() - frame.plot.left()) * scale;
        const double last = (to.x() - frame.plot.left()) * scale;
        for (int column = std::max(0, int(first)); column <= std::min(columns - 1, int(last)); ++column) {
            const double share = last > first ? std::clamp((column + 0.5 - first) / (last - first), 0.0, 1.0) : 0;
            tops[column] = std::min(tops[column], std::lerp(from.y(), to.y(), share));
        }
    });
    return {colour, std::move(tops)};
}

void paintFills(QPainter& painter, const Frame& frame) {
    const Scene& scene = *frame.scene;
    const int columns = columnsOf(painter, frame);
    if (scene.curves.empty() || scene.curves.front().style != Curve::Style::Total)
        return;
    const Area line =
        areaUnder(frame, columns, scene.mainSeries(),
                  scene.bands.empty() ? faded(frame.theme->accent, 0.10) : frame.theme->series(Theme::kUnattributed));
    std::vector<Area> areas = stackedBands(frame, columns, line);
    areas.insert(areas.begin(), line);
    if (scene.zero) // A change is filled only down to its zero.
        areas.push_back({Qt::transparent, std::vector<double>(columns, frame.y(double(*scene.zero)))});
    paintAreas(painter, frame.plot, areas);
}

void paintCensuses(QPainter& painter, const Frame& frame) {
    int last = -frame.line;
    for (const Time time : frame.scene->censuses)
        if (const int x = int(frame.x(std::clamp(time, frame.time.from, frame.time.to)));
            frame.time.contains(time) && x > last + 3)
            painter.fillRect(last = x, frame.plot.bottom() + 1 - frame.line / 3, 1, frame.line / 3,
                             faded(frame.theme->text, 0.75));
}

} // namespace

void paintArea(QPainter& painter, const Frame& frame, const Series& series, const QColor& colour) {
    paintAreas(painter, frame.plot, std::array{areaUnder(frame, columnsOf(painter, frame), series, colour)});
}

void paintThinLine(QPainter& painter, const Frame& frame, const Series& series, const QColor& colour) {
    paintLine(painter, frame, series, colour, 1);
}

void paintData(QPainter& painter, const Frame& frame) {
    const Scene& scene = *frame.scene;
    painter.setClipRect(frame.plot);
    for (const LabelledSpan& gap : scene.gaps) {
        if (!gap.when.overlaps(frame.time))
            continue;
        const QRectF box(QPointF(frame.x(std::max(gap.when.from, frame.time.from)), frame.plot.top()),
                         QPointF(frame.x(std::min(gap.when.to, frame.time.to)), frame.plot.bottom() + 1));
        painter.fillRect(box, QBrush(frame.theme->border, Qt::BDiagPattern));
        painter.setPen(frame.theme->muted);
        if (box.width() > 6 * frame.line)
            painter.drawText(box, Qt::AlignCenter, "no readings");
    }
    scene.bandsAsLines ? paintBandsAsLines(painter, frame) : paintFills(painter, frame);
    paintCensuses(painter, frame);
    const double weight = std::max(1.0, frame.line / 16.0);
    for (auto curve = scene.curves.rbegin(); curve != scene.curves.rend(); ++curve)
        for (const Series& piece : curve->pieces)
            paintLine(painter, frame, piece, frame.colourOf(*curve),
                      weight * (curve->style == Curve::Style::Part || !scene.bands.empty() ? 1.2 : 1.6));

    painter.setPen(frame.theme->muted);
    if (scene.zero > frame.lowest)
        painter.drawLine(QLineF(frame.plot.left(), frame.y(*scene.zero), frame.plot.right(), frame.y(*scene.zero)));
    for (const Level& level : scene.levels) {
        painter.setPen(QPen(level.alarming ? frame.theme->warning : frame.theme->good, 1.3 * weight, Qt::DashLine));
        if (level.when.overlaps(frame.time) && double(level.bytes) < frame.highest &&
            double(level.bytes) > frame.lowest)
            painter.drawLine(QLineF(frame.x(std::max(level.when.from, frame.time.from)), frame.y(level.bytes),
                                    frame.x(std::min(level.when.to, frame.time.to)), frame.y(level.bytes)));
    }
    painter.setPen(QPen(frame.theme->alarm, 1.6 * weight, Qt::DashLine));
    for (const TrendLine& trend : scene.trends) {
        const TimeRange shown{std::max(trend.from.time, frame.time.from), std::min(trend.to.time, frame.time.to)};
        const auto at = [&](Time time) {
            const double share = toSeconds(time - trend.from.time) / toSeconds(trend.to.time - trend.from.time);
            return QPointF(frame.x(time), frame.y(std::lerp(double(trend.from.value), double(trend.to.value), share)));
        };
        if (shown.from < shown.to)
            painter.drawLine(at(shown.from), at(shown.to));
    }
}

} // namespace tidemark

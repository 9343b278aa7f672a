#include "ui/plot/cursor.h"

#include "ui/plot/markers.h"
#include "ui/plot/surroundings.h"
#include "ui/state/qt_text.h"

#include <QLocale>
#include <QPainter>

namespace tidemark {
namespace {

constexpr std::size_t kMostReadoutLines = 16;

/// The moment of a stored reading if one is about as near as readings get; otherwise the value is simply held.
Time snapped(const Frame& frame, Time time) {
    const Series& series = frame.scene->mainSeries();
    const auto points = series.points();
    const std::size_t after = series.countUntil(time);
    Time nearest = time;
    Time distance = frame.scene->interval;
    for (std::size_t i = after - std::min<std::size_t>(after, 1); i < std::min(after + 1, points.size()); ++i) {
        if (points[i].known() && std::chrono::abs(points[i].time - time) < distance) {
            nearest = points[i].time;
            distance = std::chrono::abs(nearest - time);
        }
    }
    return nearest;
}

void addWrapped(std::vector<ReadoutLine>& lines, const QString& text) {
    constexpr int kWidth = 56;
    for (const QString& paragraph : text.split('\n')) {
        lines.emplace_back();
        for (const QString& word : paragraph.split(' ')) {
            if (!lines.back().name.isEmpty() && lines.back().name.size() + word.size() > kWidth)
                lines.emplace_back();
            lines.back().name += word + ' ';
        }
    }
}

void addValues(Readout& readout, const Frame& frame) {
    const Scene& scene = *frame.scene;
    const Time time = *readout.time;
    const auto main = scene.mainSeries().valueAt(time);
    readout.lines.push_back({frame.timeText(time, scene.interval < 100ms || frame.time.length() < 10s ? 1ms : 100ms),
                             !main        ? "no reading"
                             : scene.zero ? ""
                                          : QLocale().toString(qlonglong(*main)) + " bytes"});
    for (const Curve& curve : scene.curves) {
        std::optional<Bytes> sum;
        for (const Series& piece : curve.pieces)
            if (const auto value = piece.valueAt(time))
                sum = sum.value_or(0) + *value;
        if (sum)
            readout.lines.push_back({curve.name, frame.sizeText(*sum), frame.colourOf(curve)});
    }
    for (auto band = scene.bands.rbegin(); band != scene.bands.rend(); ++band)
        if (const auto value = band->series.valueAt(time); value > 0)
            readout.lines.push_back({band->name, qs(scene.zero ? formatChange(*value) : formatSize(*value)),
                                     frame.theme->series(band->colour)});
    for (const LabelledSpan& span : scene.spans)
        if (span.when.contains(time) && readout.lines.size() < kMostReadoutLines)
            readout.lines.push_back({"in " + span.text});
}

} // namespace

Readout readoutAt(const Frame& frame, QPoint position) {
    Readout readout;
    if (const LaneBar* bar = laneBarAt(frame, position))
        addWrapped(readout.lines, bar->details);
    if (!frame.plot.united(frame.markers).contains(position))
        return readout;
    const auto cluster = clusterAt(frame, position);
    readout.time = snapped(frame, cluster ? cluster->largest->time : frame.timeAt(position.x()));
    addValues(readout, frame);
    if (cluster)
        addWrapped(readout.lines,
                   cluster->largest->text +
                       (cluster->count > 1 ? QString(" (and %1 more here)").arg(cluster->count - 1) : ""));
    return readout;
}

void paintSelection(QPainter& painter, const Frame& frame) {
    const auto& selection = frame.viewport.selection;
    if (!selection || !selection->overlaps(frame.time))
        return;
    const int bottom = std::max({frame.plot.bottom(), frame.spans.isEmpty() ? 0 : frame.spans.bottom() - 2,
                                 frame.tracks.isEmpty() ? 0 : frame.tracks.bottom() - 2,
                                 frame.lanes.isEmpty() ? 0 : frame.lanes.bottom() - 2});
    const QRectF box(QPointF(std::round(frame.x(std::max(selection->from, frame.time.from))), frame.plot.top()),
                     QPointF(std::round(frame.x(std::min(selection->to, frame.time.to))), bottom + 1));
    painter.fillRect(box, faded(frame.theme->accent, 0.09));
    painter.setPen(faded(frame.theme->accent, frame.viewport.event ? 0.45 : 1));
    painter.drawLines({QLineF(box.topLeft(), box.bottomLeft()), QLineF(box.topRight(), box.bottomRight())});
    if (frame.viewport.event) // Its marker says what it is.
        return;

    const bool isChange = frame.scene->zero && !frame.scene->whole.series.empty();
    const Series& sizes = isChange ? frame.scene->whole.series : frame.scene->mainSeries();
    const auto before = sizes.valueAt(selection->from);
    const auto after = sizes.valueAt(selection->to);
    const bool moment = selection->from == selection->to;
    const Time resolution = frame.time.length() < 30s ? 100ms : frame.time.length() < 24h ? Time(1s) : 1min;
    QString text = frame.timeText(selection->from, resolution) +
                   (moment ? "" : " to " + frame.timeText(selection->to, resolution));
    if (before && after)
        text += " · " + (!moment    ? qs(formatChange(*after - *before))
                         : isChange ? qs(formatSize(*after))
                                    : frame.sizeText(*after));
    painter.setRenderHint(QPainter::Antialiasing);
    const bool hasPills = std::ranges::any_of(
        frame.scene->markers, [](const Marker& marker) { return !marker.kind || !isJump(*marker.kind); });
    QRectF heading =
        labelBox(frame, {box.center().x(), frame.markers.center().y() + 1.0 + (hasPills ? frame.markers.height() : 0)},
                 text)
            .adjusted(-6, -1, 6, 2);
    heading |= QRectF(box.left(), heading.top(), box.width(), heading.height());
    painter.setPen(Qt::NoPen);
    painter.setBrush(frame.theme->tint(frame.theme->accent, 0.18));
    painter.drawRoundedRect(heading, 4, 4);
    painter.setPen(frame.theme->accent);
    painter.setFont(scaled(frame.font, 1, true));
    painter.drawText(heading, Qt::AlignCenter | Qt::TextDontClip, text);
    painter.setFont(frame.font);
}

void paintCursor(QPainter& painter, const Frame& frame, QPoint position) {
    const Readout readout = readoutAt(frame, position);
    if (readout.lines.empty())
        return;
    painter.setRenderHint(QPainter::Antialiasing);
    if (readout.time) {
        const double x = frame.x(*readout.time);
        painter.setPen(faded(frame.theme->muted, 0.8));
        painter.drawLine(QLineF(x, frame.plot.top(), x, frame.plot.bottom()));
        painter.setBrush(frame.theme->accent);
        if (const auto value = frame.scene->mainSeries().valueAt(*readout.time);
            value && frame.plot.contains(frame.plot.center().x(), int(frame.y(*value))))
            painter.drawEllipse(QPointF(x, frame.y(*value)), 3, 3);
    }
    const QFontMetrics metrics(frame.font);
    const int longest = 28 * frame.line;
    int width = 0;
    for (const ReadoutLine& line : readout.lines)
        width = std::max(width, std::min(longest, metrics.horizontalAdvance(line.name)) +
                                    metrics.horizontalAdvance(line.value) + 2 * frame.line);
    QRect box(position + QPoint(frame.line, frame.line),
              QSize(width + 16, int(readout.lines.size()) * (frame.line + 1) + 12));
    if (box.right() > frame.plot.right())
        box.moveRight(std::max(box.width(), position.x() - frame.line));
    box.moveBottom(std::max(box.height(), std::min(box.bottom(), frame.lanes.bottom())));
    painter.setPen(Qt::NoPen);
    painter.setBrush(faded(Theme::named(true).grid, 0.96));
    painter.drawRoundedRect(QRectF(box).translated(0.5, 0.5), 5, 5);
    QRect row(box.left() + 8, box.top() + 6, width, frame.line + 1);
    for (const ReadoutLine& line : readout.lines) {
        if (line.colour.isValid())
            painter.fillRect(row.left(), row.center().y() - frame.line / 4, frame.line / 2 + 1, frame.line / 2 + 1,
                             line.colour == frame.theme->text ? Theme::named(true).text : line.colour);
        painter.setPen(Theme::named(true).text);
        painter.drawText(row.adjusted(line.colour.isValid() ? frame.line : 0, 0, 0, 0), Qt::AlignVCenter,
                         metrics.elidedText(line.name, Qt::ElideMiddle, longest + 1));
        painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, line.value);
        row.translate(0, frame.line + 1);
    }
}

} // namespace tidemark

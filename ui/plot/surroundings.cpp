#include "ui/plot/surroundings.h"

#include "ui/plot/band_labels.h"
#include "ui/plot/curves.h"
#include "ui/plot/markers.h"

#include <QPainter>

namespace tidemark {
namespace {

void paintStrip(QPainter& painter, const Frame& frame) {
    painter.setClipRect(frame.strip);
    painter.fillRect(frame.strip, frame.theme->panel);
    Frame own = frame;
    own.plot = frame.strip;
    own.lowest = 0;
    for (const StripLine& line : frame.scene->strip) {
        own.highest = 1.1 * double(std::max<Bytes>(1, line.series.peak().value_or(Point{}).value));
        paintArea(painter, own, line.series, faded(frame.theme->series(line.colour), 0.45));
    }
    QRect label = frame.strip.adjusted(5, 2, 0, 0);
    for (const StripLine& line : frame.scene->strip) {
        painter.fillRect(label.left(), label.top() + frame.line / 4, frame.line / 2, frame.line / 2,
                         frame.theme->series(line.colour));
        painter.setPen(frame.theme->text);
        painter.drawText(label.adjusted(frame.line * 3 / 4, 0, 0, 0), Qt::TextSingleLine, line.name);
        label.setLeft(label.left() + painter.fontMetrics().horizontalAdvance(line.name) + 2 * frame.line);
    }
    painter.setClipping(false);
}

void paintLegend(QPainter& painter, const Frame& frame) {
    using Symbol = LegendEntry::Symbol;
    for (const LegendEntry& entry : frame.legend) {
        const QPointF centre(entry.box.left() + frame.line / 2.0, entry.box.center().y() + 1);
        const QPointF half(frame.line / 2.0, 0);
        painter.setPen(QPen(entry.colour, 2, entry.symbol == Symbol::Dashes ? Qt::DotLine : Qt::SolidLine));
        if (entry.symbol == Symbol::Marker)
            paintSymbol(painter, entry.kind, centre, frame.line * 0.28, entry.colour);
        else if (entry.symbol == Symbol::Area)
            painter.fillRect(QRectF(centre - QPointF(0.35, 0.35) * frame.line, QSizeF(0.7, 0.7) * frame.line),
                             entry.colour);
        else
            painter.drawLine(centre - half, centre + half);
        painter.setPen(frame.theme->muted);
        painter.drawText(entry.box.adjusted(frame.line * 5 / 4, 0, 4, 0), Qt::AlignVCenter, entry.text);
    }
}

QRectF boxOf(const Frame& frame, int row, const LaneBar& bar) {
    const double left = frame.x(std::max(bar.life.from, frame.time.from));
    const double right = frame.x(std::min(bar.life.to, frame.time.to));
    return {left, double(frame.lanes.top() + row * frame.laneHeight() + 1), std::max(1.5, right - left - 1),
            frame.laneHeight() - 3.0};
}

/// Each process's curve fills its bar, from 0 to its own peak, so that one sees which of them grows.
void paintProfile(QPainter& painter, const Frame& frame, const LaneBar& bar, const QRectF& box, QColor colour) {
    Frame own = frame;
    own.plot = box.toRect();
    own.time = {std::max(bar.life.from, frame.time.from), std::min(bar.life.to, frame.time.to)};
    own.lowest = 0;
    own.highest = double(std::max<Bytes>(1, bar.size.peak().value_or(Point{}).value));
    painter.save();
    paintArea(painter, own, bar.size, colour);
    painter.restore();
}

void paintLane(QPainter& painter, const Frame& frame, int row) {
    const LaneRow& lane = frame.scene->lanes[row];
    const QRect nameBox(0, frame.lanes.top() + row * frame.laneHeight(), frame.lanes.left() - frame.line / 2,
                        frame.laneHeight() - 1);
    painter.setPen(frame.theme->muted);
    painter.drawText(nameBox, Qt::AlignVCenter | Qt::AlignRight,
                     painter.fontMetrics().elidedText(lane.name, Qt::ElideMiddle, nameBox.width()));
    if (!frame.scene->peer)
        painter.drawText(QRect(frame.lanes.right() + frame.line / 2, nameBox.top(), frame.margin, nameBox.height()),
                         Qt::AlignVCenter, lane.trend);
    // With a breakdown, colours stand for groups and not for lanes.
    const QColor colour = frame.scene->bands.empty() && frame.scene->lanes.size() > 1 ? frame.theme->series(lane.colour)
                                                                                      : frame.theme->accent;
    double labelsFrom = 0;
    double paintedUntil = 0;
    for (const LaneBar& bar : lane.bars) {
        const QRectF box = boxOf(frame, row, bar);
        const bool picked = bar.process == frame.scene->process;
        if (!bar.life.overlaps(frame.time) || (box.right() < paintedUntil + 0.5 && !picked && !bar.killed))
            continue;
        paintedUntil = std::max(paintedUntil, box.right());
        painter.setPen(picked ? QPen(frame.theme->text, 1.5) : QPen(Qt::NoPen));
        painter.setBrush(faded(colour, box.width() < 4 ? 0.7 : 0.12));
        painter.drawRoundedRect(box, 2, 2);
        if (box.width() >= 4)
            paintProfile(painter, frame, bar, box, faded(colour, 0.3));
        if (bar.killed && bar.life.to <= frame.time.to)
            painter.fillRect(QRectF(box.right() - 2, box.top(), 3, box.height()), frame.theme->alarm);
        const int width = painter.fontMetrics().horizontalAdvance(bar.label) + 8;
        if (width < box.width() && box.left() >= labelsFrom && lane.colour != Theme::kOther) {
            painter.setPen(frame.theme->text);
            painter.drawText(box.adjusted(4, 0, 0, 0), Qt::AlignVCenter, bar.label);
            labelsFrom = box.right() - 2;
        }
    }
}

void paintOverview(QPainter& painter, const Frame& frame) {
    const Frame whole = frame.ofOverview();
    paintArea(painter, whole, frame.scene->mainSeries(), faded(frame.theme->muted, 0.3));
    painter.setBrush(Qt::NoBrush);
    painter.setPen(frame.theme->border);
    painter.drawRect(frame.overview.adjusted(0, 0, -1, 0));
    if (frame.time == whole.time)
        return;
    painter.setPen(frame.theme->accent);
    painter.setBrush(faded(frame.theme->accent, 0.18));
    painter.drawRect(QRectF(whole.x(frame.time.from), frame.overview.top(),
                            std::max(2.0, whole.x(frame.time.to) - whole.x(frame.time.from)), frame.overview.height()));
}

} // namespace

void paintSurroundings(QPainter& painter, const Frame& frame) {
    painter.setClipping(false);
    if (!frame.strip.isEmpty())
        paintStrip(painter, frame);
    painter.setRenderHint(QPainter::Antialiasing);
    paintLegend(painter, frame);
    paintBandLabels(painter, frame);
    for (int row = 0; row < frame.lanes.height() / frame.laneHeight(); ++row)
        paintLane(painter, frame, row);
    if (!frame.overview.isEmpty())
        paintOverview(painter, frame);
}

const LaneBar* laneBarAt(const Frame& frame, QPoint position) {
    if (!frame.lanes.contains(position))
        return nullptr;
    const int row = (position.y() - frame.lanes.top()) / frame.laneHeight();
    const LaneBar* found = nullptr;
    for (const LaneBar& bar : frame.scene->lanes[row].bars)
        if (bar.life.overlaps(frame.time) && boxOf(frame, row, bar).adjusted(-2, -2, 2, 2).contains(position) &&
            (!found || bar.life.length() < found->life.length()))
            found = &bar;
    return found;
}

} // namespace tidemark

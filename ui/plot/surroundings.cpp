#include "ui/plot/surroundings.h"

#include "ui/plot/band_labels.h"
#include "ui/plot/curves.h"
#include "ui/plot/markers.h"

#include <QPainter>

namespace tidemark {
namespace {

QRect rowOf(const Frame& frame, const QRect& rows, std::size_t row) {
    return {rows.left(), rows.top() + int(row) * frame.laneHeight(), rows.width(), frame.laneHeight() - 2};
}

/// The name to the left of a row, and the note to its right.
void paintCaptions(QPainter& painter, const Frame& frame, const QRect& row, const QString& name, const QString& note,
                   bool standsOut) {
    painter.setFont(scaled(frame.font, 1, standsOut));
    painter.setPen(standsOut ? frame.theme->text : frame.theme->muted);
    const QRect before(4, row.top(), row.left() - frame.line / 2 - 4, row.height());
    painter.drawText(before, Qt::AlignVCenter | Qt::AlignRight,
                     painter.fontMetrics().elidedText(name, Qt::ElideLeft, before.width()));
    painter.setPen(standsOut ? frame.theme->alarm : frame.theme->muted);
    if (!frame.scene->peer)
        painter.drawText(QRect(row.right() + frame.line / 2, row.top(), frame.margin, row.height()), Qt::AlignVCenter,
                         note);
    painter.setFont(frame.font);
}

void paintProfile(QPainter& painter, const Frame& frame, const QRect& row, const Series& series, Bytes scale,
                  const QColor& colour) {
    static const Scene plain;
    Frame own{.scene = &plain,
              .theme = frame.theme,
              .line = frame.line,
              .time = frame.time,
              .highest = 1.1 * double(std::max<Bytes>(1, scale))};
    own.plot = row;
    painter.save();
    painter.setClipRect(row);
    paintArea(painter, own, series, faded(colour, 0.3));
    paintThinLine(painter, own, series, faded(colour, 0.8));
    painter.restore();
}

void paintTrack(QPainter& painter, const Frame& frame, std::size_t index) {
    const TrackRow& tracks = frame.shownTracks[index];
    const QRect row = rowOf(frame, frame.tracks, index);
    QRect part(row.topLeft(), QSize(row.width(), (row.height() + 1) / int(tracks.size()) - 1));
    for (const Track* track : tracks) {
        painter.fillRect(part, frame.theme->panel);
        paintProfile(painter, frame, part, track->series, track->series.highest() * (track->telling ? 1 : 2),
                     QColor("#7f9cc0"));
        part.translate(0, part.height() + 1);
    }
    paintCaptions(painter, frame, row, nameOf(tracks), noteOn(tracks), false);
}

void paintSpans(QPainter& painter, const Frame& frame) {
    const int height = frame.laneHeight() - 2;
    std::vector<double> rowEnds(std::size_t(frame.spans.height() / frame.laneHeight()));
    if (!rowEnds.empty())
        paintCaptions(painter, frame, rowOf(frame, frame.spans, 0), "spans", "", false);
    for (const LabelledSpan& span : frame.scene->spans) {
        if (!span.when.overlaps(frame.time))
            continue;
        const double left = frame.x(std::max(span.when.from, frame.time.from));
        const double right = std::max(left + 1, frame.x(std::min(span.when.to, frame.time.to)));
        // Nested spans stack. Ones too narrow to label all share the first row.
        const auto row = right - left < 3 ? rowEnds.begin()
                                          : std::ranges::find_if(rowEnds, [&](double end) { return end <= left + 1; });
        if (row == rowEnds.end() || *row >= right)
            continue;
        *row = right;
        const QRectF box(left, frame.spans.top() + double(row - rowEnds.begin()) * frame.laneHeight(),
                         std::max(1.0, right - left - 1), height);
        painter.fillRect(box, faded(frame.theme->muted, 0.22));
        if (box.width() < 3 * frame.line)
            continue;
        painter.setPen(frame.theme->text);
        painter.drawText(box.adjusted(4, 0, 0, 0), Qt::AlignVCenter,
                         painter.fontMetrics().elidedText(span.text, Qt::ElideLeft, int(box.width()) - 6));
    }
}

/// What the axes show, in the corners of the plot.
void paintCorners(QPainter& painter, const Frame& frame) {
    const Scene& scene = *frame.scene;
    painter.setPen(frame.theme->muted);
    if (!frame.standalone)
        painter.drawText(QRect(0, frame.markers.top(), frame.plot.left() - frame.line / 3, frame.line), Qt::AlignRight,
                         sizeTicks(frame).title);
    if (frame.labels.empty())
        return;
    const QRect margin(frame.plot.right() + frame.line * 11 / 8, frame.markers.top(), frame.margin - frame.line * 3 / 2,
                       frame.markers.height());
    if (scene.zero && !frame.standalone)
        painter.drawText(margin, Qt::AlignVCenter,
                         painter.fontMetrics().elidedText(scene.metricLabel, Qt::ElideRight, margin.width()));
    if (scene.censuses.empty())
        return;
    const QRect below(margin.left() + frame.line * 3 / 4, frame.plot.bottom() + frame.line / 3, margin.width(),
                      frame.line);
    for (int tick = 0; tick < 2; ++tick)
        painter.fillRect(margin.left() + 2 + tick * frame.line / 4, below.top() + frame.line / 3, 1, frame.line / 3 + 1,
                         frame.theme->text);
    painter.drawText(below, Qt::AlignVCenter, "counted");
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

QRectF boxOf(const Frame& frame, const QRect& row, const LaneBar& bar) {
    const double left = frame.x(std::max(bar.life.from, frame.time.from));
    const double right = frame.x(std::min(bar.life.to, frame.time.to));
    return {left, double(row.top()), std::max(1.5, right - left - 1.5), double(row.height())};
}

void paintLane(QPainter& painter, const Frame& frame, std::size_t index) {
    const LaneRow& lane = *frame.shownLanes[index];
    const QRect row = rowOf(frame, frame.lanes, index);
    // With one lane, the plot is its profile already.
    const bool namesGenerations =
        frame.scene->lanes.size() == 1 && lane.lanes.size() == 1 && lane.colour != Theme::kOther;
    double paintedUntil = 0;
    for (const LaneBar& bar : lane.bars) {
        const QRectF box = boxOf(frame, row, bar);
        const bool picked = bar.process == frame.scene->process;
        if (!bar.life.overlaps(frame.time) || (box.right() < paintedUntil + 0.5 && !picked && lane.lanes.size() == 1))
            continue;
        paintedUntil = std::max(paintedUntil, box.right());
        painter.setPen(picked ? QPen(frame.theme->accent) : QPen(Qt::NoPen));
        painter.setBrush(box.width() < 4 ? frame.theme->series(Theme::kOther)
                         : picked        ? frame.theme->selected
                                         : frame.theme->grid);
        painter.drawRoundedRect(box, 3, 3);
        painter.setPen(frame.theme->text);
        for (const QString& label :
             namesGenerations ? QStringList{bar.label, bar.label.section(" · ", 0, 0)} : QStringList()) {
            if (painter.fontMetrics().horizontalAdvance(label) + frame.line < box.width()) {
                painter.drawText(box.adjusted(frame.line / 2.0, 0, 0, 0), Qt::AlignVCenter, label);
                break;
            }
        }
    }
    // With a breakdown, colours stand for groups and not for lanes.
    const bool hasCurve = std::ranges::count(frame.scene->curves, lane.name, &Curve::name) > 0;
    if (!namesGenerations)
        paintProfile(painter, frame, row, lane.profile, lane.scale,
                     hasCurve         ? frame.theme->series(lane.colour)
                     : lane.standsOut ? frame.theme->alarm
                                      : frame.theme->muted);
    for (const LaneBar& bar : lane.bars)
        if (bar.killed && frame.time.contains(bar.life.to))
            painter.fillRect(QRectF(frame.x(bar.life.to) - 2, row.top(), 2, row.height()), frame.theme->alarm);
    paintCaptions(painter, frame, row, lane.name, lane.trend, lane.standsOut && !namesGenerations);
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
    painter.setRenderHint(QPainter::Antialiasing);
    paintLegend(painter, frame);
    paintBandLabels(painter, frame);
    paintCorners(painter, frame);
    paintSpans(painter, frame);
    for (std::size_t track = 0; track < frame.shownTracks.size(); ++track)
        paintTrack(painter, frame, track);
    for (std::size_t lane = 0; lane < frame.shownLanes.size(); ++lane)
        paintLane(painter, frame, lane);
    if (!frame.overview.isEmpty())
        paintOverview(painter, frame);
}

const LaneRow* laneAt(const Frame& frame, QPoint position) {
    const bool inRows = position.y() >= frame.lanes.top() && position.y() <= frame.lanes.bottom();
    return inRows ? frame.shownLanes[(position.y() - frame.lanes.top()) / frame.laneHeight()] : nullptr;
}

const LaneBar* laneBarAt(const Frame& frame, QPoint position) {
    const LaneRow* lane = laneAt(frame, position);
    if (!lane || lane->lanes.size() > 1)
        return nullptr;
    if (!frame.lanes.contains(position)) // On its name or its rate.
        return lane->colour == Theme::kOther ? nullptr : &lane->bars.back();
    const LaneBar* found = nullptr;
    for (const LaneBar& bar : lane->bars)
        if (bar.life.overlaps(frame.time) && boxOf(frame, frame.lanes, bar).adjusted(-2, -2, 2, 2).contains(position) &&
            (!found || bar.life.length() < found->life.length()))
            found = &bar;
    return found;
}

} // namespace tidemark

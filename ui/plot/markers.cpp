#include "ui/plot/markers.h"

#include "ui/state/qt_text.h"

#include <QPainter>
#include <QPainterPath>

namespace tidemark {
namespace {

bool sitsOnCurve(std::optional<FindingKind> kind) {
    return kind == FindingKind::Notch || kind == FindingKind::Step || kind == FindingKind::Spike;
}

/// Each gets the longest label that fits between its neighbours.
void placePills(const Frame& frame, std::vector<Cluster>& clusters) {
    const QFontMetrics metrics(frame.font);
    const double icon = frame.line * 1.3;
    double left = frame.plot.left();
    for (auto cluster = clusters.begin(); cluster != clusters.end(); ++cluster) {
        if (cluster->onCurve)
            continue;
        const double x = cluster->centre.x();
        const auto next = std::find_if(cluster + 1, clusters.end(), [](const Cluster& each) { return !each.onCurve; });
        const double right = next == clusters.end() ? frame.plot.right() + icon / 2
                                                    : std::max(x + icon / 2, (x + next->centre.x()) / 2 - 1);
        left = std::min(left, x - icon / 2);
        const QString more = cluster->count > 1 ? (cluster->alike ? QString("×%1").arg(cluster->count)
                                                                  : QString("+%1").arg(cluster->count - 1))
                                                : "";
        const int room = int(right - left - icon - frame.line / 2.0);
        QStringList labels = cluster->largest->labels;
        for (QString& label : labels)
            label = (label + " " + more).trimmed();
        if (!cluster->largest->kind && room > 3 * frame.line)
            labels << metrics.elidedText(labels.value(0), Qt::ElideRight, room);
        labels << more;
        const auto fitting = std::ranges::find_if(
            labels, [&](const QString& label) { return metrics.horizontalAdvance(label) <= room; });
        cluster->text = fitting == labels.end() ? "" : *fitting;
        const double width =
            icon + (cluster->text.isEmpty() ? 0 : metrics.horizontalAdvance(cluster->text) + frame.line / 2.0);
        cluster->box = QRectF(std::max(left, std::min(x - width / 2, right - width)), frame.markers.top() + 1, width,
                              frame.line + 3);
        left = cluster->box.right() + 3;
    }
}

void paintPill(QPainter& painter, const Frame& frame, const Cluster& cluster, const QColor& colour, bool selected) {
    const double x = std::floor(cluster.centre.x()) + 0.5;
    QPen dashes(faded(colour, 0.85), 1);
    dashes.setDashPattern({3, 3});
    painter.setPen(dashes);
    painter.drawLine(QLineF(x, cluster.box.bottom(), x, frame.plot.bottom()));
    painter.setPen(Qt::NoPen);
    painter.setBrush(selected ? colour : frame.theme->tint(colour));
    painter.drawRoundedRect(cluster.box, cluster.box.height() / 2, cluster.box.height() / 2);
    const QColor ink = selected ? frame.theme->background : colour;
    paintSymbol(painter, cluster.largest->kind, {cluster.box.left() + frame.line * 0.65, cluster.box.center().y()},
                frame.line * 0.25, ink);
    painter.setPen(ink);
    painter.drawText(cluster.box.adjusted(frame.line * 1.25, 0, 0, 0), Qt::AlignVCenter | Qt::TextSingleLine,
                     cluster.text);
}

void paintJump(QPainter& painter, const Frame& frame, const Cluster& cluster, const QColor& colour, bool selected) {
    const Marker& marker = *cluster.largest;
    if (!selected) {
        // Changes too small to see at this scale get a quieter marker.
        const bool slight = double(marker.size) < 0.03 * (frame.highest - frame.lowest);
        return paintSymbol(painter, marker.kind, cluster.centre, frame.line * (slight ? 0.24 : 0.36),
                           slight ? faded(colour, 0.65) : colour);
    }
    painter.setPen(QPen(frame.theme->background, 2));
    painter.setBrush(colour);
    painter.drawEllipse(cluster.centre, frame.line * 0.62, frame.line * 0.62);
    paintSymbol(painter, marker.kind, cluster.centre, frame.line * 0.28, frame.theme->background);
    QRectF box =
        labelBox(frame, cluster.centre - QPointF(0, 1.6 * frame.line), marker.labels.value(0)).adjusted(-3, -2, 3, 2);
    box.moveTop(std::max<double>(box.top(), frame.markers.top()));
    painter.setPen(Qt::NoPen);
    painter.setBrush(frame.theme->text);
    painter.drawRoundedRect(box, 5, 5);
    painter.setPen(frame.theme->background);
    painter.drawText(box, Qt::AlignCenter, marker.labels.value(0));
}

/// For a job: a line down to the time axis, a pill, and the room up to the limit where that is in sight.
void paintPeakOfJob(QPainter& painter, const Frame& frame, QPointF at, Bytes size) {
    const Theme& theme = *frame.theme;
    painter.setPen(QPen(theme.text, 1, Qt::DashLine));
    painter.drawLine(at, QPointF(at.x(), frame.plot.bottom()));
    const QString text = "Peak " + qs(formatSize(size));
    QRectF pill = labelBox(frame, at - QPointF(0, 1.3 * frame.line), text).adjusted(-5, -2, 5, 2);
    pill.moveTop(std::max<double>(pill.top(), frame.markers.top()));
    if (const auto& limit = frame.scene->limitAtPeak;
        limit && double(limit->limit) < frame.highest && frame.y(double(limit->limit)) < pill.top() - frame.line) {
        const double top = frame.y(double(limit->limit));
        painter.setPen(theme.muted);
        painter.drawLine(QLineF(at.x(), top, at.x(), pill.top()));
        painter.drawText(QRectF(frame.plot.left(), top, at.x() - frame.plot.left() - 6, pill.top() - top),
                         Qt::AlignRight | Qt::AlignVCenter, qs(formatSize(limit->room)) + " to spare");
    }
    painter.setPen(QPen(theme.background, 1.5));
    painter.setBrush(theme.accent);
    painter.drawEllipse(at, frame.line / 4.0, frame.line / 4.0);
    painter.drawRoundedRect(pill, pill.height() / 2, pill.height() / 2);
    painter.drawText(pill, Qt::AlignCenter, text);
}

void paintPeak(QPainter& painter, const Frame& frame, const std::vector<Cluster>& clusters) {
    const auto& peak = frame.scene->peak;
    if (!peak || !frame.time.contains(peak->at.time) || double(peak->at.value) > frame.highest)
        return;
    const QPointF at(frame.x(peak->at.time), frame.y(peak->at.value));
    if (frame.scene->peakIsTheAnswer)
        return paintPeakOfJob(painter, frame, at, peak->at.value);
    const bool read = peak->source == Peak::Source::Reading;
    painter.setPen(QPen(frame.theme->text, 1, Qt::DotLine));
    if (const auto below = frame.scene->mainSeries().valueAt(peak->at.time); below && !read)
        painter.drawLine(at, QPointF(at.x(), frame.y(*below)));
    painter.setPen(QPen(frame.theme->text, 1.3));
    painter.setBrush(frame.theme->background);
    painter.drawEllipse(at, frame.line / 5.0, frame.line / 5.0);

    const QString text = QString("peak %1%2%3")
                             .arg(peak->source == Peak::Source::Estimate ? "about " : "",
                                  qs(formatSize(peak->at.value)), read ? "" : ", between readings");
    const double reach = labelBox(frame, at, text).width() / 2 + frame.line * 0.8;
    const double y = std::max(at.y() - frame.line * 0.8, frame.plot.top() + frame.line * 0.6);
    const auto clashes = [&](const QRectF& box) {
        return box.adjusted(-4, -9, 4, 9).contains(at) || std::ranges::any_of(clusters, [&](const Cluster& c) {
                   return box.adjusted(-4, -4, 4, 4).contains(c.centre);
               });
    };
    const QRectF left = labelBox(frame, {at.x() - reach, y}, text);
    const QRectF right = labelBox(frame, {at.x() + reach, y}, text);
    paintLabel(painter, frame, clashes(left) && !clashes(right) ? right : left, text, frame.theme->text);
}

} // namespace

QRectF labelBox(const Frame& frame, QPointF centre, const QString& text) {
    QRectF box(0, 0, QFontMetrics(frame.font).horizontalAdvance(text) + 10, frame.line + 2);
    box.moveCenter(centre);
    box.moveRight(std::min<double>(box.right(), frame.plot.right()));
    box.moveLeft(std::max<double>(box.left(), frame.plot.left() + 2));
    return box;
}

void paintLabel(QPainter& painter, const Frame& frame, const QRectF& box, const QString& text, const QColor& colour) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(faded(frame.theme->background, 0.85));
    painter.drawRoundedRect(box, 3, 3);
    painter.setPen(colour);
    painter.drawText(box, Qt::AlignCenter, text);
}

std::vector<Cluster> clustersOf(const Frame& frame) {
    std::vector<Cluster> clusters;
    std::map<int, std::pair<std::size_t, double>> open; // For each row, its last cluster and where that began.
    for (const Marker& marker : frame.scene->markers) {
        if (!frame.time.contains(marker.time))
            continue;
        const bool onCurve = sitsOnCurve(marker.kind);
        const double x = frame.x(marker.time);
        const int row = onCurve ? 0 : 1;
        const auto last = open.find(row);
        if (last == open.end() ||
            x - std::max(last->second.second, clusters[last->second.first].centre.x() - frame.line / 2.0) >
                frame.line * (onCurve ? 0.9 : 1.4)) {
            open[row] = {clusters.size(), x};
            clusters.push_back({&marker, 0, {x, frame.markers.center().y() + 1.0}, onCurve});
        }
        Cluster& cluster = clusters[open[row].first];
        ++cluster.count;
        cluster.alike &= marker.kind == cluster.largest->kind;
        // The selected one speaks for its cluster; else the largest jump, or the gravest event.
        const auto weightOf = [&](const Marker& each) {
            return std::pair(each.subject && each.subject == frame.viewport.event,
                             onCurve ? each.size : -Bytes(each.kind.value_or(FindingKind::Notch)));
        };
        if (weightOf(marker) > weightOf(*cluster.largest)) {
            cluster.largest = &marker;
            cluster.centre.rx() = x;
        }
    }
    for (Cluster& cluster : clusters) {
        if (!cluster.onCurve)
            continue;
        const Extremes near = frame.scene->mainSeries().extremes(
            TimeRange{frame.timeAt(cluster.centre.x() - 3), frame.timeAt(cluster.centre.x() + 3)});
        cluster.centre.ry() = std::clamp<double>(frame.y(near.highest) - frame.line * 0.7, frame.plot.top(),
                                                 frame.plot.bottom() - frame.line / 2.0);
        cluster.box = QRectF(cluster.centre, cluster.centre)
                          .adjusted(-0.6 * frame.line, -0.7 * frame.line, 0.6 * frame.line, 0.9 * frame.line);
    }
    placePills(frame, clusters);
    return clusters;
}

std::optional<Cluster> clusterAt(const Frame& frame, QPointF position) {
    std::optional<Cluster> nearest;
    const auto distance = [&](const Cluster& cluster) { return std::abs(cluster.centre.x() - position.x()); };
    for (const Cluster& cluster : clustersOf(frame)) {
        // Its line counts too, and for a jump that is the edge itself.
        const bool onIt =
            cluster.box.contains(position) ||
            (distance(cluster) <= 3 && position.y() > cluster.box.top() && position.y() < frame.plot.bottom() &&
             (!cluster.onCurve ||
              position.y() < cluster.box.bottom() + frame.y(0) - frame.y(double(cluster.largest->size))));
        if (onIt && (!nearest || distance(cluster) < distance(*nearest)))
            nearest = cluster;
    }
    return nearest;
}

void paintSymbol(QPainter& painter, std::optional<FindingKind> kind, QPointF centre, double radius,
                 const QColor& colour) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(centre);
    painter.scale(radius, radius);
    const QPen stroke(colour, 0.34, Qt::SolidLine, Qt::RoundCap);
    const auto fill = [&](const QList<QPointF>& corners) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawPolygon(corners);
    };
    painter.setPen(stroke);
    painter.setBrush(Qt::NoBrush);
    if (!kind) {
        painter.drawLine(QLineF(-0.7, -1.1, -0.7, 1.2));
        fill({{-0.7, -1.2}, {1.2, -0.5}, {-0.7, 0.3}});
    } else if (kind == FindingKind::Restart) {
        painter.drawArc(QRectF(-1, -1, 2, 2), 70 * 16, 290 * 16);
        fill({{0.1, -1.6}, {1.1, -0.8}, {0, -0.3}});
    } else if (isDeath(*kind)) {
        painter.drawLines({QLineF(-0.9, -0.9, 0.9, 0.9), QLineF(-0.9, 0.9, 0.9, -0.9)});
    } else if (kind == FindingKind::Notch) {
        fill({{-0.85, -0.75}, {0.85, -0.75}, {0, 0.85}});
    } else if (kind == FindingKind::Spike) {
        fill({{-0.85, 0.75}, {0.85, 0.75}, {0, -0.85}});
    } else if (kind == FindingKind::Step) {
        painter.drawPolyline(QList<QPointF>{{-0.9, 0.7}, {0, 0.7}, {0, -0.7}, {0.9, -0.7}});
    } else {
        fill({{-1, 0}, {0, -1.1}, {1, 0}, {0, 1.1}});
    }
    painter.restore();
}

void paintMarkers(QPainter& painter, const Frame& frame) {
    painter.setClipping(false);
    painter.setRenderHint(QPainter::Antialiasing);
    const std::vector<Cluster> clusters = clustersOf(frame);
    for (const Cluster& cluster : clusters) {
        const Marker& marker = *cluster.largest;
        const QColor colour = marker.kind ? frame.theme->of(*marker.kind) : frame.theme->muted;
        (cluster.onCurve ? paintJump : paintPill)(painter, frame, cluster, colour,
                                                  marker.subject && marker.subject == frame.viewport.event);
    }
    paintPeak(painter, frame, clusters);
}

} // namespace tidemark

// Paints what is said about the curves: markers, marks and the peak.
#pragma once

#include "ui/plot/frame.h"

class QPainter;

namespace tidemark {

/// Markers that are too close to be told apart, drawn as one.
struct Cluster {
    const Marker* largest = nullptr;
    int count = 0;
    QPointF centre;
    bool onCurve = false;
    bool alike = true; ///< All are of one kind.
    QRectF box{};      ///< Where a click hits it.
    QString text{};    ///< In its pill.
};

std::vector<Cluster> clustersOf(const Frame& frame);
std::optional<Cluster> clusterAt(const Frame& frame, QPointF position);

void paintSymbol(QPainter& painter, std::optional<FindingKind> kind, QPointF centre, double radius,
                 const QColor& colour);
void paintMarkers(QPainter& painter, const Frame& frame);

/// Text on a rounded patch of the background, moved sideways if need be to stay inside the plot.
QRectF labelBox(const Frame& frame, QPointF centre, const QString& text);
void paintLabel(QPainter& painter, const Frame& frame, const QRectF& box, const QString& text, const QColor& colour);

} // namespace tidemark

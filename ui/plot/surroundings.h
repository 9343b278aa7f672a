// Paints what lies around the plot: the legend, the spans, the tracks, the lanes and the overview.
#pragma once

#include "ui/plot/frame.h"

class QPainter;

namespace tidemark {

void paintSurroundings(QPainter& painter, const Frame& frame);

const LaneRow* laneAt(const Frame& frame, QPoint position);
/// Null in a row that several lanes share.
const LaneBar* laneBarAt(const Frame& frame, QPoint position);

} // namespace tidemark

// Paints what lies around the plot: the heading, the legend, the process lanes and the overview.
#pragma once

#include "ui/plot/frame.h"

class QPainter;

namespace tidemark {

void paintSurroundings(QPainter& painter, const Frame& frame);

const LaneBar* laneBarAt(const Frame& frame, QPoint position);

} // namespace tidemark

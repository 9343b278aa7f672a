// Paints a scene's data. Areas are pixel columns and lines are loose segments: filling or stroking one long
// path takes hundreds of milliseconds.
#pragma once

#include "ui/plot/frame.h"

class QPainter;

namespace tidemark {

/// Fills from the bottom of the plot up to the series.
void paintArea(QPainter& painter, const Frame& frame, const Series& series, const QColor& colour);

void paintThinLine(QPainter& painter, const Frame& frame, const Series& series, const QColor& colour);

/// Gaps, bands, curves and trend lines.
void paintData(QPainter& painter, const Frame& frame);

} // namespace tidemark

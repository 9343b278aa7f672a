// Paints what follows the pointer: the selection, and the exact values under the cursor.
#pragma once

#include "ui/plot/frame.h"

class QPainter;

namespace tidemark {

struct ReadoutLine {
    QString name;
    QString value;
    QColor colour; ///< Not valid for a line without a swatch.
};

struct Readout {
    std::optional<Time> time; ///< Of the reading nearest to the pointer.
    std::vector<ReadoutLine> lines;
};

Readout readoutAt(const Frame& frame, QPoint position);

void paintSelection(QPainter& painter, const Frame& frame);
void paintCursor(QPainter& painter, const Frame& frame, QPoint position);

} // namespace tidemark

// Names each band beside its end, and finds the band under the pointer.
#pragma once

#include "ui/plot/frame.h"

class QPainter;

namespace tidemark {

/// How much room the labels would take, within a share of `width`.
int labelWidthOf(const Frame& frame, int width);
std::vector<BandLabel> placeBandLabels(const Frame& frame);
void paintBandLabels(QPainter& painter, const Frame& frame);

/// Null unless the position is on a band or on its label.
const Band* bandAt(const Frame& frame, QPoint position);

} // namespace tidemark

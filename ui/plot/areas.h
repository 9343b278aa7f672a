// Fills the areas under curves that have one height for each column of pixels.
#pragma once

#include <QColor>
#include <QRect>
#include <span>
#include <vector>

class QPainter;

namespace tidemark {

struct Area {
    QColor colour;
    std::vector<double> tops; ///< A y for each column. The area reaches from there to the bottom.
};

/// Each area hides those before it. All have the same number of columns, which divide the box evenly.
void paintAreas(QPainter& painter, const QRect& box, std::span<const Area> areas);

} // namespace tidemark

#include "ui/plot/areas.h"

#include <QImage>
#include <QPaintEngine>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace tidemark {
namespace {

/// The first row that each area covers in each column, counted in squares of a column's width.
using FirstRows = std::vector<std::vector<int>>;

/// For SVG and PDF. Neighbours of equal height become one rectangle.
void paintAsRectangles(QPainter& painter, const QRect& box, std::span<const Area> areas, const FirstRows& firstRows,
                       int rows) {
    const double side = double(box.width()) / double(firstRows.front().size());
    std::vector<int> ends(firstRows.front().size(), rows);
    for (std::size_t area = areas.size(); area > 0; --area) {
        const std::vector<int>& tops = firstRows[area - 1];
        for (std::size_t first = 0, last = 1; first < tops.size(); first = last++) {
            while (last < tops.size() && tops[last] == tops[first] && ends[last] == ends[first])
                ++last;
            if (tops[first] < ends[first])
                painter.fillRect(QRectF(box.left() + double(first) * side, box.top() + tops[first] * side,
                                        double(last - first) * side, (ends[first] - tops[first]) * side),
                                 areas[area - 1].colour);
        }
        std::ranges::transform(ends, tops, ends.begin(), [](int end, int top) { return std::min(end, top); });
    }
}

/// Row by row, since a tall, thin rectangle misses the cache on every pixel.
void paintAsPixels(QPainter& painter, const QRect& box, std::span<const Area> areas, const FirstRows& firstRows,
                   int rows) {
    struct Beginning {
        int column = 0;
        int area = 0;
    };
    std::vector<std::size_t> ends(rows + 2);
    for (const std::vector<int>& tops : firstRows)
        for (const int top : tops)
            ++ends[top + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    const int columns = int(firstRows.front().size());
    std::vector<Beginning> byRow(ends.back());
    std::vector<QRgb> colours(areas.size());
    int highest = rows;
    for (int area = 0; area < std::ssize(areas); ++area) {
        colours[area] = qPremultiply(areas[area].colour.rgba());
        highest = std::min(highest, std::ranges::min(firstRows[area]));
        for (int column = 0; column < columns; ++column)
            byRow[ends[firstRows[area][column]]++] = {column, area};
    }

    QImage image(columns, rows - highest, QImage::Format_ARGB32_Premultiplied);
    std::vector<QRgb> line(columns);
    std::vector<int> inFront(columns, -1);
    for (std::size_t next = 0, row = highest; row < std::size_t(rows) && !image.isNull(); ++row) {
        for (; next < ends[row]; ++next) {
            const auto [column, area] = byRow[next];
            inFront[column] = std::max(inFront[column], area);
            line[column] = colours[inFront[column]];
        }
        std::ranges::copy(line, reinterpret_cast<QRgb*>(image.scanLine(int(row) - highest)));
    }
    const double side = double(box.width()) / columns;
    painter.drawImage(QRectF(box.left(), box.top() + highest * side, box.width(), (rows - highest) * side), image);
}

} // namespace

void paintAreas(QPainter& painter, const QRect& box, std::span<const Area> areas) {
    if (areas.empty() || box.isEmpty())
        return;
    const double scale = double(areas.front().tops.size()) / box.width();
    const int rows = int(std::round(box.height() * scale));
    FirstRows firstRows;
    for (const Area& area : areas)
        std::ranges::transform(area.tops, firstRows.emplace_back(area.tops.size()).begin(), [&](double y) {
            return y > box.top() ? int(std::min<double>((y - box.top()) * scale + 0.5, rows)) : 0;
        });
    painter.setRenderHint(QPainter::Antialiasing, false);
    const bool raster = painter.paintEngine()->type() == QPaintEngine::Raster;
    (raster ? paintAsPixels : paintAsRectangles)(painter, box, areas, firstRows, rows);
}

} // namespace tidemark

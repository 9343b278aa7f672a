// Lays out and paints a flame graph, for the window and for pictures.
#pragma once

#include "model/analysis/compare/comparison.h"
#include "model/analysis/holders/call_tree.h"
#include "ui/state/theme.h"

#include <QRectF>

class QPainter;

namespace tidemark {

struct Flames {
    std::shared_ptr<const std::vector<CallNode>> tree = std::make_shared<std::vector<CallNode>>();
    Bytes interval = 0;
    bool differential = false; ///< Widths are both runs together, and colours say which has more.
    std::size_t zoomed = 0;
    QString search;

    bool matches(const CallNode& node) const;
    /// The memory under frames that match the search.
    Bytes matchedBytes() const;
    QString describe(const CallNode& node) const;
};

Flames flamesOf(const std::shared_ptr<const Comparison>& comparison);

struct FlameBox {
    std::size_t node;
    QRectF area;
};

/// Row by row, growing downwards from the top of `area`.
std::vector<FlameBox> layOutFlames(const Flames& flames, const QRectF& area, double rowHeight);

void paintFlame(QPainter& painter, const Flames& flames, const FlameBox& box, const Theme& theme);

} // namespace tidemark

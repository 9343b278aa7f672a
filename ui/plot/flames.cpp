#include "ui/plot/flames.h"

#include "model/core/text.h"
#include "ui/state/qt_text.h"

#include <QPainter>

namespace tidemark {
namespace {

constexpr double kNarrowestBox = 1.5;

bool withinError(const Flames& flames, const CallNode& node) {
    return std::abs(node.change) <= std::max(errorOf(node.amount, flames.interval), node.amount.bytes / 64);
}

QColor flameColour(const Flames& flames, const FlameBox& box, const Theme& theme) {
    const CallNode& node = (*flames.tree)[box.node];
    if (flames.matches(node))
        return faded(theme.series(8), 0.75);
    const double dimmed = flames.search.isEmpty() ? 1 : 0.3;
    if (flames.differential) // Vermilion and blue, which colour blindness keeps apart.
        return withinError(flames, node)
                   ? faded(theme.series(Theme::kOther), 0.3 * dimmed)
                   : faded(theme.series(node.change > 0 ? 5 : 4),
                           dimmed * (0.25 + 0.45 * double(std::abs(node.change)) / double(node.amount.bytes)));
    // The user's code is warm and all else is grey, a little varied by function so that neighbours stand apart.
    return faded(theme.series(node.own ? 0 : Theme::kOther),
                 dimmed * ((node.own ? 0.5 : 0.25) + double(qHash(qs(node.label->name), 0) % 4) * 0.06));
}

} // namespace

bool Flames::matches(const CallNode& node) const {
    return !search.isEmpty() && qs(node.label->name + ' ' + node.label->place + ' ' + node.label->module)
                                    .contains(search, Qt::CaseInsensitive);
}

Bytes Flames::matchedBytes() const {
    std::vector<bool> covered(tree->size());
    Bytes bytes = 0;
    for (std::size_t i = 1; i < tree->size(); ++i) { // Parents come first.
        const CallNode& node = (*tree)[i];
        covered[i] = covered[node.parent] || matches(node);
        bytes += covered[i] && !covered[node.parent] ? node.amount.bytes : 0;
    }
    return bytes;
}

QString Flames::describe(const CallNode& node) const {
    const Bytes error = errorOf(node.amount, interval);
    const Bytes before = (node.amount.bytes - node.change) / 2;
    const std::string figures = differential ? formatSize(before) + " → " + formatSize(before + node.change) +
                                                   (withinError(*this, node) ? ", not significant" : "")
                                             : formatSize(node.amount.bytes) +
                                                   (error ? " (±" + formatSize(error) + ")" : " (exact)") + " in " +
                                                   counted(node.amount.blocks / Amount::kOneBlock, "block");
    return qs(printable(node.label->name) + "\n" + figures + "\n" +
              printable(node.label->place + " " + node.label->module))
        .trimmed();
}

Flames flamesOf(const std::shared_ptr<const Comparison>& comparison) {
    return {{comparison, &comparison->flames},
            std::max(comparison->a.run->info.stackInterval, comparison->b.run->info.stackInterval).value_or(0),
            true};
}

std::vector<FlameBox> layOutFlames(const Flames& flames, const QRectF& area, double rowHeight) {
    const std::vector<CallNode>& tree = *flames.tree;
    std::vector<FlameBox> boxes;
    if (tree.size() <= 1)
        return boxes;
    for (std::size_t node = flames.zoomed; boxes.empty() || boxes.front().node != 0; node = tree[node].parent)
        boxes.insert(boxes.begin(), {node, {}});
    for (std::size_t depth = 0; depth < boxes.size(); ++depth)
        boxes[depth].area = QRectF(area.left(), area.top() + double(depth) * rowHeight, area.width(), rowHeight);
    for (std::size_t next = boxes.size() - 1; next < boxes.size(); ++next) {
        const FlameBox parent = boxes[next];
        // In a change, callees that grew can outweigh their caller. What shrank is not drawn.
        Bytes grown = 0;
        for (const std::size_t child : tree[parent.node].children)
            grown += std::max<Bytes>(0, tree[child].amount.bytes);
        double left = parent.area.left();
        for (const std::size_t child : tree[parent.node].children) {
            const double span = parent.area.width() * double(tree[child].amount.bytes) /
                                double(std::max({grown, tree[parent.node].amount.bytes, Bytes(1)}));
            if (span < kNarrowestBox)
                break;
            boxes.push_back({child, QRectF(std::exchange(left, left + span), parent.area.bottom(), span, rowHeight)});
        }
    }
    return boxes;
}

void paintFlame(QPainter& painter, const Flames& flames, const FlameBox& box, const Theme& theme) {
    const CallNode& node = (*flames.tree)[box.node];
    const QRectF area = box.area.adjusted(0, 0, -1, -1);
    painter.fillRect(area, flameColour(flames, box, theme));
    painter.setPen(theme.text);
    QFont font = painter.font();
    font.setBold(node.own);
    painter.setFont(font);
    QString text = qs(printable(node.label->name +
                                (node.label->place.empty() || flames.differential ? "" : " " + node.label->place)) +
                      "  " + (flames.differential ? formatChange(node.change) : formatSize(node.amount.bytes)));
    if (box.node == 0 && !flames.search.isEmpty())
        text += "  ·  " + qs(formatSize(flames.matchedBytes())) + " match";
    if (area.width() > 28 && area.height() + 2 >= painter.fontMetrics().height())
        painter.drawText(area.adjusted(4, 0, -2, 0), Qt::AlignVCenter,
                         painter.fontMetrics().elidedText(text, Qt::ElideRight, int(area.width()) - 6));
}

} // namespace tidemark

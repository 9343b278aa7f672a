#include "ui/panels/flame_graph.h"

#include "model/core/text.h"
#include "ui/panels/holder_controls.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

#include <QHelpEvent>
#include <QLineEdit>
#include <QPainter>
#include <QScrollArea>
#include <QToolTip>

namespace tidemark {
namespace {

constexpr double kNarrowestBox = 1.5;

/// The node of `to` that has the same path of names, or the deepest that has its beginning.
std::size_t samePlace(const std::vector<CallNode>& from, std::size_t node, const std::vector<CallNode>& to) {
    std::vector<std::string_view> path;
    for (; node != 0; node = from[node].parent)
        path.push_back(from[node].name);
    for (auto name = path.rbegin(); name != path.rend() && !to.empty(); ++name) {
        const auto child = std::ranges::find(to[node].children, *name,
                                             [&](std::size_t index) -> std::string_view { return to[index].name; });
        if (child == to[node].children.end() || to[*child].amount.bytes <= 0)
            break;
        node = *child;
    }
    return node;
}

} // namespace

FlameGraph::FlameGraph(HolderQueries& queries) : m_queries(queries), m_holders(queries.holders()) {
    setObjectName("Flame graph");
    setAccessibleName("Flame graph");
    setFocusPolicy(Qt::StrongFocus);
    connect(&queries, &HolderQueries::answered, this, &FlameGraph::takeAnswer);
}

void FlameGraph::takeAnswer() {
    const auto previous = std::exchange(m_holders, m_queries.holders());
    m_zoomed = samePlace(previous->tree, m_zoomed, m_holders->tree);
    m_focused = samePlace(previous->tree, m_focused, m_holders->tree);
    arrange();
}

void FlameGraph::search(const QString& text) {
    m_search = text;
    update();
}

void FlameGraph::zoomTo(std::size_t node) {
    m_zoomed = m_focused = node;
    arrange();
}

void FlameGraph::arrange() {
    const std::vector<CallNode>& tree = m_holders->tree;
    const int row = fontMetrics().height() + 4;
    m_boxes.clear();
    if (tree.size() > 1) {
        for (std::size_t node = m_zoomed; m_boxes.empty() || m_boxes.front().node != 0; node = tree[node].parent)
            m_boxes.insert(m_boxes.begin(), {node, {}});
        for (std::size_t depth = 0; depth < m_boxes.size(); ++depth)
            m_boxes[depth].area = QRectF(10, double(depth) * row + 2, width() - 20, row);
    }
    for (std::size_t next = std::max<std::size_t>(m_boxes.size(), 1) - 1; next < m_boxes.size(); ++next) {
        const Box parent = m_boxes[next];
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
            m_boxes.push_back({child, QRectF(std::exchange(left, left + span), parent.area.bottom(), span, row)});
        }
    }
    setMinimumHeight(m_boxes.empty() ? 0 : int(m_boxes.back().area.bottom()) + 4);
    update();
}

bool FlameGraph::matches(const CallNode& node) const {
    return !m_search.isEmpty() &&
           qs(node.name + ' ' + node.place + ' ' + node.module).contains(m_search, Qt::CaseInsensitive);
}

Bytes FlameGraph::matchedBytes() const {
    const std::vector<CallNode>& tree = m_holders->tree;
    std::vector<bool> covered(tree.size());
    Bytes bytes = 0;
    for (std::size_t i = 1; i < tree.size(); ++i) { // Parents come first.
        covered[i] = covered[tree[i].parent] || matches(tree[i]);
        bytes += covered[i] && !covered[tree[i].parent] ? tree[i].amount.bytes : 0;
    }
    return bytes;
}

QString FlameGraph::describe(const CallNode& node) const {
    const Bytes error = errorOf(node.amount, m_holders->interval);
    return QString("%1\n%2 (%3) in %4\n%5")
        .arg(qs(printable(node.name)), qs(formatSize(node.amount.bytes)), errorText(error),
             qs(counted(node.amount.blocks / Amount::kOneBlock, "block")),
             qs(printable(node.place + " " + node.module)))
        .trimmed();
}

void FlameGraph::paintEvent(QPaintEvent* event) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(event->rect(), theme.background);
    painter.setPen(theme.muted);
    if (m_boxes.empty())
        painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, noStacksText(m_queries));
    for (const Box& box : m_boxes) {
        if (!box.area.intersects(event->rect()))
            continue;
        const CallNode& node = nodeOf(box);
        const QRectF area = box.area.adjusted(0, 0, -1, -1);
        // One colour for each module, a little varied by function so that neighbours stand apart.
        const QColor colour =
            box.node == 0 ? theme.series(Theme::kOther) : theme.series(int(qHash(qs(node.module), 0) % 5));
        const double strength = m_search.isEmpty() ? 0.38 + double(qHash(qs(node.name), 0) % 4) * 0.07 : 0.14;
        painter.fillRect(area, matches(node) ? faded(theme.series(8), 0.75) : faded(colour, strength));
        painter.setPen(theme.text);
        if (hasFocus() && box.node == m_focused)
            painter.drawRect(area.adjusted(0, 0, -1, -1));
        QString text = qs(printable(node.name)) + "  " + qs(formatSize(node.amount.bytes));
        if (box.node == 0 && !m_search.isEmpty())
            text += "  ·  " + qs(formatSize(matchedBytes())) + " match";
        if (area.width() > 28)
            painter.drawText(area.adjusted(4, 0, -2, 0), Qt::AlignVCenter,
                             fontMetrics().elidedText(text, Qt::ElideRight, int(area.width()) - 6));
    }
}

void FlameGraph::resizeEvent(QResizeEvent*) {
    arrange();
}

const FlameGraph::Box* FlameGraph::boxAt(QPointF position) const {
    const auto box =
        std::ranges::find_if(m_boxes, [&](const Box& candidate) { return candidate.area.contains(position); });
    return box == m_boxes.end() ? nullptr : &*box;
}

bool FlameGraph::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const Box* box = boxAt(help->pos());
    QToolTip::showText(help->globalPos(), box ? plainToolTip(describe(nodeOf(*box))) : QString(), this);
    return true;
}

void FlameGraph::mouseReleaseEvent(QMouseEvent* event) {
    if (const Box* box = boxAt(event->position()))
        zoomTo(box->node);
}

void FlameGraph::keyPressEvent(QKeyEvent* event) {
    auto box = std::ranges::find(m_boxes, m_focused, &Box::node);
    if (box == m_boxes.end())
        box = m_boxes.begin();
    if (box == m_boxes.end() || event->key() == Qt::Key_Return || event->key() == Qt::Key_Home)
        return zoomTo(box != m_boxes.end() && event->key() == Qt::Key_Return ? box->node : 0);
    const QRectF area = box->area;
    const Box* next = nullptr;
    if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down)
        next = boxAt({area.left() + 0.5, area.center().y() + (event->key() == Qt::Key_Up ? -1 : 1) * area.height()});
    else if (event->key() == Qt::Key_Left && box != m_boxes.begin())
        next = &box[-1];
    else if (event->key() == Qt::Key_Right && box + 1 != m_boxes.end())
        next = &box[1];
    if (!next)
        return QWidget::keyPressEvent(event);
    m_focused = next->node;
    setAccessibleDescription(describe(nodeOf(*next)));
    Q_EMIT focusMoved(next->area.center().toPoint());
    update();
}

QWidget* makeFlamePanel(HolderQueries& queries) {
    auto* graph = new FlameGraph(queries);
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setWidgetResizable(true);
    scroll->setWidget(graph);
    QLineEdit* search = makeSearchField("Search the flame graph");
    QObject::connect(search, &QLineEdit::textChanged, graph, &FlameGraph::search);
    QObject::connect(graph, &FlameGraph::focusMoved, scroll,
                     [scroll](QPoint centre) { scroll->ensureVisible(centre.x(), centre.y()); });
    return withHolderControls(queries, scroll, true, search);
}

} // namespace tidemark

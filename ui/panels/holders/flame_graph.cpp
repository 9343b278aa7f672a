#include "ui/panels/holders/flame_graph.h"

#include "model/core/text.h"
#include "ui/panels/holders/holder_controls.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

#include <QHelpEvent>
#include <QLineEdit>
#include <QPainter>
#include <QScrollArea>
#include <QToolTip>

namespace tidemark {

FlameGraph::FlameGraph() {
    setObjectName("Flame graph");
    setAccessibleName("Flame graph");
    setFocusPolicy(Qt::StrongFocus);
}

void FlameGraph::setFlames(Flames flames, const QString& emptyText) {
    flames.zoomed = nodeAt(*flames.tree, pathTo(*m_flames.tree, m_flames.zoomed));
    flames.search = m_flames.search;
    m_focused = nodeAt(*flames.tree, pathTo(*m_flames.tree, m_focused));
    m_flames = std::move(flames);
    m_emptyText = emptyText;
    arrange();
}

void FlameGraph::search(const QString& text) {
    m_flames.search = text;
    update();
}

void FlameGraph::showFrame(const about::Frame& frame) {
    m_flames.zoomed = m_focused = nodeAt(*m_flames.tree, frame.path);
    arrange();
}

void FlameGraph::zoomTo(std::size_t node) {
    m_flames.zoomed = m_focused = node;
    arrange();
    Q_EMIT frameChosen({pathTo(*m_flames.tree, node)});
}

void FlameGraph::arrange() {
    m_boxes = layOutFlames(m_flames, rect().adjusted(10, 2, -10, 0), fontMetrics().height() + 4);
    setMinimumHeight(m_boxes.empty() ? 0 : int(m_boxes.back().area.bottom()) + 4);
    update();
}

void FlameGraph::paintEvent(QPaintEvent* event) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(event->rect(), theme.background);
    painter.setPen(theme.muted);
    if (m_boxes.empty())
        painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, m_emptyText);
    for (const FlameBox& box : m_boxes) {
        if (!box.area.intersects(event->rect()))
            continue;
        paintFlame(painter, m_flames, box, theme);
        if (hasFocus() && box.node == m_focused)
            painter.drawRect(box.area.adjusted(0, 0, -2, -2));
    }
}

void FlameGraph::resizeEvent(QResizeEvent*) {
    arrange();
}

const FlameBox* FlameGraph::boxAt(QPointF position) const {
    const auto box =
        std::ranges::find_if(m_boxes, [&](const FlameBox& candidate) { return candidate.area.contains(position); });
    return box == m_boxes.end() ? nullptr : &*box;
}

bool FlameGraph::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const FlameBox* box = boxAt(help->pos());
    QToolTip::showText(help->globalPos(), box ? plainToolTip(m_flames.describe(nodeOf(*box))) : QString(), this);
    return true;
}

void FlameGraph::mouseReleaseEvent(QMouseEvent* event) {
    if (const FlameBox* box = boxAt(event->position()))
        zoomTo(box->node);
}

void FlameGraph::keyPressEvent(QKeyEvent* event) {
    auto box = std::ranges::find(m_boxes, m_focused, &FlameBox::node);
    if (box == m_boxes.end())
        box = m_boxes.begin();
    if (box == m_boxes.end() || event->key() == Qt::Key_Return || event->key() == Qt::Key_Home)
        return zoomTo(box != m_boxes.end() && event->key() == Qt::Key_Return ? box->node : 0);
    const QRectF area = box->area;
    const FlameBox* next = nullptr;
    if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down)
        next = boxAt({area.left() + 0.5, area.center().y() + (event->key() == Qt::Key_Up ? -1 : 1) * area.height()});
    else if (event->key() == Qt::Key_Left && box != m_boxes.begin())
        next = &box[-1];
    else if (event->key() == Qt::Key_Right && box + 1 != m_boxes.end())
        next = &box[1];
    if (!next)
        return QWidget::keyPressEvent(event);
    m_focused = next->node;
    setAccessibleDescription(m_flames.describe(nodeOf(*next)));
    Q_EMIT focusMoved(next->area.center().toPoint());
    update();
}

QWidget* FlameGraph::scrolling() {
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setWidgetResizable(true);
    scroll->setFocusPolicy(Qt::NoFocus);
    scroll->setWidget(this);
    connect(this, &FlameGraph::focusMoved, scroll,
            [scroll](QPoint centre) { scroll->ensureVisible(centre.x(), centre.y()); });
    return scroll;
}

QWidget* makeFlamePanel(HolderQueries& queries, FlameGraph* graph) {
    QObject::connect(graph, &FlameGraph::frameChosen, &queries,
                     [&queries](const about::Frame& frame) { queries.session().view().ask(frame); });
    QObject::connect(&queries, &HolderQueries::answered, graph, [&queries, graph] {
        const auto& holders = queries.holders();
        graph->setFlames({{holders, &holders->tree}, holders->interval}, noStacksText(queries));
    });
    return withHolderControls(queries, graph->scrolling(), true);
}

} // namespace tidemark

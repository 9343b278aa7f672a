// A flame graph, growing downwards. Click to zoom; arrows and Enter do the same.
#pragma once

#include "ui/plot/flames.h"
#include "ui/state/holder_queries.h"

#include <QWidget>

namespace tidemark {

class FlameGraph : public QWidget {
    Q_OBJECT

public:
    FlameGraph();

    /// Keeps the zoom, the focus and the search as far as the new tree allows.
    void setFlames(Flames flames, const QString& emptyText);
    void showFrame(const about::Frame& frame);
    void search(const QString& text);

    const Flames& flames() const { return m_flames; }
    const std::vector<FlameBox>& boxes() const { return m_boxes; }
    const CallNode& nodeOf(const FlameBox& box) const { return (*m_flames.tree)[box.node]; }

    /// Puts it into a new scroll area that follows the focus.
    QWidget* scrolling();

Q_SIGNALS:
    void frameChosen(const tidemark::about::Frame& frame);
    void focusMoved(QPoint centre);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void arrange();
    void zoomTo(std::size_t node);
    const FlameBox* boxAt(QPointF position) const;

    Flames m_flames;
    QString m_emptyText;
    std::vector<FlameBox> m_boxes;
    std::size_t m_focused = 0;
};

/// The graph of the selection, with its scroll bar and controls.
QWidget* makeFlamePanel(HolderQueries& queries, FlameGraph* graph);

} // namespace tidemark

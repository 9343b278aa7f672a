// The stacks of the selection as a flame graph, growing downwards. Click to zoom; arrows and Enter do the same.
#pragma once

#include "ui/state/holder_queries.h"

#include <QWidget>

namespace tidemark {

class FlameGraph : public QWidget {
    Q_OBJECT

public:
    struct Box {
        std::size_t node;
        QRectF area;
    };

    explicit FlameGraph(HolderQueries& queries);

    void search(const QString& text);
    const std::vector<Box>& boxes() const { return m_boxes; }
    const CallNode& nodeOf(const Box& box) const { return m_holders->tree[box.node]; }
    /// The memory under frames that match the search.
    Bytes matchedBytes() const;

Q_SIGNALS:
    void focusMoved(QPoint centre);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void takeAnswer();
    void arrange();
    void zoomTo(std::size_t node);
    bool matches(const CallNode& node) const;
    const Box* boxAt(QPointF position) const;
    QString describe(const CallNode& node) const;

    HolderQueries& m_queries;
    std::shared_ptr<const Holders> m_holders;
    std::vector<Box> m_boxes;
    std::size_t m_zoomed = 0;
    std::size_t m_focused = 0;
    QString m_search;
};

/// The graph with its scroll bar, search field and controls.
QWidget* makeFlamePanel(HolderQueries& queries);

} // namespace tidemark

// The timeline widget: turns the mouse and the keyboard into changes of the shared view state.
#pragma once

#include "ui/plot/canvas.h"
#include "ui/state/view_state.h"

namespace tidemark {

class Timeline : public QWidget {
    Q_OBJECT

public:
    explicit Timeline(ViewState& view, QWidget* parent = nullptr);

    void setScene(std::shared_ptr<const Scene> scene);
    const Frame& frame() const { return m_canvas.frame(); }
    QSize sizeHint() const override { return {900, 480}; }

    /// The cursor of a linked timeline.
    void showCursorAt(std::optional<Time> time);
    /// Makes a plain drag move the run instead of selecting.
    void setDragsRun(bool drags) { m_dragsRun = drags; }

Q_SIGNALS:
    void hovered(std::optional<tidemark::Time> time);
    void dragged(tidemark::Time distance);
    /// `mark` is the user's mark under the pointer, if there is one.
    void menuRequested(QPoint globalPosition, tidemark::Time time, const tidemark::Marker* mark);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    enum class Drag { None, Select, Pan, Overview, Run };

    void refresh();
    void zoomTo(TimeRange range);
    void zoomAround(Time centre, double factor);
    void panBy(Time distance);
    void moveSelection(int direction, bool extend);
    void askAboutNextEvent(bool later);
    Time momentAt(double x) const;

    ViewState& m_view;
    Canvas m_canvas;
    Drag m_drag = Drag::None;
    QPoint m_pressed;
    Time m_anchor{};
    bool m_moved = false;
    bool m_dragsRun = false;
};

} // namespace tidemark

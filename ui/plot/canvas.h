// Draws a scene with QCustomPlot, on the screen or into a file. It takes no input.
#pragma once

#include "ui/plot/frame.h"

#include <QWidget>
#include <functional>

class QCustomPlot;

namespace tidemark {

class Canvas {
public:
    /// Without a parent it makes standalone pictures.
    explicit Canvas(QWidget* parent);
    ~Canvas();

    QWidget* widget() const;
    const Frame& frame() const { return m_frame; }

    void setScene(std::shared_ptr<const Scene> scene) { m_scene = std::move(scene); }
    /// Lays the scene out afresh for this size.
    void arrange(const Viewport& viewport, const Theme& theme, const QFont& font, QSize size);
    void redraw();
    /// Redraws only the selection and the cursor, which have a buffer of their own.
    void redrawOverlay(std::optional<TimeRange> selection, std::optional<QPoint> cursor);
    /// Calls `paint` with the kind of painter that paintInto() needs.
    static void paintOn(QPaintDevice& device, const std::function<void(QPainter&)>& paint);
    void paintInto(QPainter& painter, const QRect& area);

private:
    std::unique_ptr<QCustomPlot> m_plot;
    bool m_standalone;
    std::shared_ptr<const Scene> m_scene = std::make_shared<Scene>();
    std::shared_ptr<const Scene> m_arranged; ///< Keeps alive what the frame points to.
    Frame m_frame;
    std::optional<QPoint> m_cursor;
};

} // namespace tidemark

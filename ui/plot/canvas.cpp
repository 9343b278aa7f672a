#include "ui/plot/canvas.h"

#include "ui/plot/cursor.h"
#include "ui/plot/curves.h"
#include "ui/plot/markers.h"
#include "ui/plot/surroundings.h"

// Its header needs the Qt keywords that the rest of the project does without.
#define signals Q_SIGNALS
#define foreach Q_FOREACH
#include <qcustomplot.h>
#undef foreach
#undef signals

namespace tidemark {
namespace {

/// Puts a painting function on one of the plot's layers. The plot owns it.
class Painted : public QCPLayerable {
public:
    Painted(QCustomPlot* plot, const QString& layer, const Frame& frame,
            std::function<void(QPainter&, const Frame&)> paint)
        : QCPLayerable(plot, layer), m_frame(frame), m_paint(std::move(paint)) {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter*) const override {}
    void draw(QCPPainter* painter) override {
        painter->setFont(m_frame.font);
        if (m_frame.scene)
            m_paint(*painter, m_frame);
    }

private:
    const Frame& m_frame;
    std::function<void(QPainter&, const Frame&)> m_paint;
};

void styleAxis(QCPAxis& axis, const Frame& frame, const AxisTicks& ticks, QCPRange range) {
    auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    ticker->addTicks(ticks.positions, ticks.labels);
    axis.setTicker(ticker);
    axis.setRange(range);
    axis.setLabel(ticks.title);
    axis.setLabelFont(frame.font);
    axis.setTickLabelFont(frame.font);
    axis.setLabelColor(frame.theme->muted);
    axis.setTickLabelColor(frame.theme->muted);
    axis.setLabelPadding(frame.line / 5);
    axis.setBasePen(QPen(frame.theme->border));
    axis.setTickPen(Qt::NoPen);
    axis.setTickLength(0, 0);
    axis.setTickLabelPadding(frame.line / 3);
    axis.setSubTicks(false);
    axis.grid()->setPen(QPen(frame.theme->grid));
    axis.grid()->setZeroLinePen(Qt::NoPen);
}

} // namespace

Canvas::Canvas(QWidget* parent) : m_plot(std::make_unique<QCustomPlot>(parent)), m_standalone(!parent) {
    QCustomPlot* plot = m_plot.get();
    plot->setAttribute(Qt::WA_TransparentForMouseEvents);
    plot->setFocusPolicy(Qt::NoFocus);
    plot->axisRect()->setAutoMargins(QCP::msNone);
    plot->axisRect()->setMinimumMargins({});
    new Painted(plot, "main", m_frame, paintData);
    new Painted(plot, "legend", m_frame, paintMarkers);
    new Painted(plot, "legend", m_frame, paintSurroundings);
    new Painted(plot, "overlay", m_frame, [this](QPainter& painter, const Frame& frame) {
        paintSelection(painter, frame);
        if (m_cursor)
            paintCursor(painter, frame, *m_cursor);
    });
}

Canvas::~Canvas() = default;

QWidget* Canvas::widget() const {
    return m_plot.get();
}

void Canvas::arrange(const Viewport& viewport, const Theme& theme, const QFont& font, QSize size) {
    m_arranged = m_scene;
    m_frame = layOut(*m_arranged, viewport, theme, font, size, m_standalone);
    const QRect& area = m_frame.plot;
    m_plot->setBackground(theme.background);
    m_plot->axisRect()->setMargins(
        {area.left(), area.top(), size.width() - area.right() - 1, size.height() - area.bottom() - 1});
    AxisTicks times = timeTicks(m_frame);
    if (!m_standalone)
        times.title.clear();
    AxisTicks sizes = sizeTicks(m_frame);
    sizes.title = QFontMetrics(font).elidedText(sizes.title, Qt::ElideMiddle, area.height() + 2 * m_frame.line);
    if (!m_standalone) // Its unit stands above it.
        sizes.title.clear();
    styleAxis(*m_plot->xAxis, m_frame, times, {toSeconds(m_frame.time.from), toSeconds(m_frame.time.to)});
    styleAxis(*m_plot->yAxis, m_frame, sizes, {m_frame.lowest, m_frame.highest});
    m_plot->xAxis->grid()->setVisible(false);
    m_plot->yAxis->setBasePen(Qt::NoPen);
}

void Canvas::redraw() {
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void Canvas::redrawOverlay(std::optional<TimeRange> selection, std::optional<QPoint> cursor) {
    m_frame.viewport.selection = selection;
    m_cursor = cursor;
    m_plot->layer("overlay")->replot();
}

void Canvas::paintOn(QPaintDevice& device, const std::function<void(QPainter&)>& paint) {
    QCPPainter painter(&device);
    painter.setMode(QCPPainter::pmNonCosmetic);
    painter.setMode(QCPPainter::pmVectorized, device.devType() != QInternal::Image);
    paint(painter);
}

void Canvas::paintInto(QPainter& painter, const QRect& area) {
    painter.save();
    painter.translate(area.topLeft());
    m_plot->toPainter(static_cast<QCPPainter*>(&painter), area.width(), area.height());
    painter.restore();
}

} // namespace tidemark

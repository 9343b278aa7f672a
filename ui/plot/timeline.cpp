#include "ui/plot/timeline.h"

#include "ui/plot/band_labels.h"
#include "ui/plot/markers.h"
#include "ui/plot/surroundings.h"

#include <QMouseEvent>
#include <cmath>

namespace tidemark {

Timeline::Timeline(ViewState& view, QWidget* parent) : QWidget(parent), m_view(view), m_canvas(this) {
    setObjectName("timeline");
    setAccessibleName("Memory timeline");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(280, 220);
    connect(&view, &ViewState::viewportChanged, this, [this] {
        Viewport drawn = frame().viewport;
        drawn.selection = m_view.viewport().selection;
        if (drawn == m_view.viewport())
            m_canvas.redrawOverlay(drawn.selection, {});
        else
            refresh();
    });
    refresh();
}

void Timeline::setScene(std::shared_ptr<const Scene> scene) {
    setAccessibleDescription(scene->verdicts.join(' '));
    // A view that shows the newest readings keeps showing them.
    const bool atEnd = m_view.viewport().zoom && frame().time.to >= frame().scene->duration && m_drag == Drag::None;
    const Time advance = scene->duration - frame().scene->duration;
    m_canvas.setScene(std::move(scene));
    refresh();
    if (atEnd && advance > Time::zero() && advance < frame().scene->duration)
        panBy(advance);
}

void Timeline::refresh() {
    m_canvas.arrange(m_view.viewport(), Theme::current(), scaled(font(), 0.92), size());
    m_canvas.redraw();
}

void Timeline::resizeEvent(QResizeEvent*) {
    refresh();
    m_canvas.widget()->setGeometry(rect());
}

void Timeline::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange ||
        event->type() == QEvent::FontChange)
        refresh();
}

void Timeline::zoomTo(TimeRange range) {
    range = keptWithin(*frame().scene, range);
    m_view.zoomTo(range == frame().scene->extent() ? std::nullopt : std::optional(range));
}

void Timeline::zoomAround(Time centre, double factor) {
    const auto scaled = [&](Time edge) { return centre + fromSeconds(toSeconds(edge - centre) * factor); };
    zoomTo({scaled(frame().time.from), scaled(frame().time.to)});
}

void Timeline::panBy(Time distance) {
    zoomTo({frame().time.from + distance, frame().time.to + distance});
}

Time Timeline::momentAt(double x) const {
    return std::clamp(frame().timeAt(x), frame().time.from, frame().time.to);
}

void Timeline::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / 120;
    if (std::abs(notches.x()) > std::abs(notches.y()))
        panBy(fromSeconds(-notches.x() * toSeconds(frame().time.length()) / 10));
    else
        zoomAround(momentAt(event->position().x()), std::pow(0.8, notches.y()));
}

void Timeline::mousePressEvent(QMouseEvent* event) {
    m_pressed = event->pos();
    m_anchor = momentAt(m_pressed.x());
    m_moved = false;
    if (event->button() == Qt::RightButton)
        return;
    if (frame().overview.contains(m_pressed)) {
        m_drag = Drag::Overview;
        mouseMoveEvent(event);
    } else {
        m_drag = event->button() == Qt::MiddleButton || event->modifiers().testFlag(Qt::ShiftModifier) ? Drag::Pan
                 : m_dragsRun                                                                          ? Drag::Run
                                                                                                       : Drag::Select;
    }
}

void Timeline::mouseMoveEvent(QMouseEvent* event) {
    const int x = event->pos().x();
    m_moved |= std::abs(x - m_pressed.x()) > 3;
    if (m_drag == Drag::None) {
        const bool onMarker = clusterAt(frame(), event->position()).has_value();
        const Band* band = onMarker ? nullptr : bandAt(frame(), event->pos());
        setCursor(band || onMarker || laneAt(frame(), event->pos()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
        m_view.hover(band ? band->name : QString());
        m_canvas.redrawOverlay(m_view.viewport().selection, event->pos());
        Q_EMIT hovered(frame().plot.contains(event->pos()) ? std::optional(frame().timeAt(x)) : std::nullopt);
    } else if (m_drag == Drag::Run) {
        Q_EMIT dragged(frame().timeAt(x) - frame().timeAt(std::exchange(m_pressed, event->pos()).x()));
    } else if (m_drag == Drag::Overview) {
        panBy(frame().ofOverview().timeAt(x) - frame().time.from - frame().time.length() / 2);
    } else if (m_drag == Drag::Pan) {
        panBy(m_anchor - frame().timeAt(x));
    } else if (m_moved) {
        m_view.select(TimeRange{std::min(m_anchor, momentAt(x)), std::max(m_anchor, momentAt(x))});
    }
}

void Timeline::mouseReleaseEvent(QMouseEvent* event) {
    if (std::exchange(m_drag, Drag::None) != Drag::Select || m_moved)
        return;
    const auto selection = m_view.viewport().selection;
    const auto dimension = frame().scene->dimension;
    const Band* band = bandAt(frame(), event->pos());
    if (const auto cluster = clusterAt(frame(), event->position()))
        m_view.ask(Subject(
            cluster->largest->subject.value_or(about::Range{{cluster->largest->time, cluster->largest->time}})));
    else if (const LaneBar* bar = laneBarAt(frame(), event->pos()))
        bar->process == m_view.options().process ? m_view.showEverything() : m_view.ask(about::Worker{bar->process});
    else if (const LaneRow* lane = laneAt(frame(), event->pos()))
        m_view.ask(about::Workers{lane->lanes});
    else if (band && band->colour >= 0 && dimension &&
             m_view.subject() != Subject(about::Group{*dimension, band->name.toStdString()}))
        m_view.ask(about::Group{*dimension, band->name.toStdString()});
    else if (selection && selection->from < selection->to)
        m_view.select({});
    else if (frame().plot.united(frame().spans).united(frame().tracks).contains(event->pos()))
        m_view.select(TimeRange{m_anchor, m_anchor});
}

void Timeline::mouseDoubleClickEvent(QMouseEvent*) {
    m_drag = Drag::None;
    m_view.zoomTo({});
    m_view.select({});
}

void Timeline::leaveEvent(QEvent*) {
    m_view.hover({});
    showCursorAt({});
    Q_EMIT hovered({});
}

void Timeline::showCursorAt(std::optional<Time> time) {
    m_canvas.redrawOverlay(m_view.viewport().selection,
                           time ? std::optional(QPoint(int(frame().x(*time)), frame().plot.top() + 1)) : std::nullopt);
}

void Timeline::moveSelection(int direction, bool extend) {
    const TimeRange shown = frame().time;
    const Time middle = shown.from + shown.length() / 2;
    const TimeRange selection = m_view.viewport().selection.value_or(TimeRange{middle, middle});
    if (m_anchor != selection.from && m_anchor != selection.to)
        m_anchor = selection.from;
    const Time moving = m_anchor == selection.from ? selection.to : selection.from;
    const Time moved = std::clamp(moving + direction * shown.length() / 50, Time::zero(), frame().scene->duration);
    if (!extend)
        m_anchor = moved;
    m_view.select(TimeRange{std::min(m_anchor, moved), std::max(m_anchor, moved)});
    if (!shown.contains(moved))
        panBy(moved - std::clamp(moved, shown.from, shown.to));
    showCursorAt(moved);
}

void Timeline::askAboutNextEvent(bool later) {
    const auto& selection = m_view.viewport().selection;
    const Marker* found = nullptr;
    for (const Marker& marker : frame().scene->markers)
        if (marker.subject && (later ? !found && (!selection || marker.time > selection->from)
                                     : !selection || marker.time < selection->from))
            found = &marker;
    if (found)
        m_view.ask(Subject(*found->subject));
}

void Timeline::keyPressEvent(QKeyEvent* event) {
    const auto selection = m_view.viewport().selection;
    const TimeRange around = selection.value_or(frame().time);
    const int direction = event->key() == Qt::Key_Left ? -1 : 1;
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
        if (m_dragsRun && event->modifiers() == Qt::NoModifier) {
            Q_EMIT dragged(direction * frame().time.length() / 200);
            return;
        }
        if (event->modifiers().testFlag(Qt::ControlModifier))
            return panBy(direction * frame().time.length() / 5);
        return moveSelection(direction, event->modifiers().testFlag(Qt::ShiftModifier));
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_Minus:
        return zoomAround(around.from + around.length() / 2, event->key() == Qt::Key_Minus ? 1.5 : 1 / 1.5);
    case Qt::Key_Return:
        return around.from < around.to ? zoomTo(around) : void();
    case Qt::Key_BracketLeft:
    case Qt::Key_BracketRight:
        return askAboutNextEvent(event->key() == Qt::Key_BracketRight);
    case Qt::Key_Home:
        return m_view.zoomTo({});
    default:
        QWidget::keyPressEvent(event);
    }
}

void Timeline::contextMenuEvent(QContextMenuEvent* event) {
    const auto& selection = m_view.viewport().selection;
    const Time time =
        event->reason() == QContextMenuEvent::Keyboard && selection ? selection->from : momentAt(event->pos().x());
    std::optional<Marker> nearest;
    for (const Marker& marker : frame().scene->markers)
        if (!marker.kind && std::abs(frame().x(marker.time) - frame().x(time)) < 2 * frame().line &&
            (!nearest || std::chrono::abs(marker.time - time) < std::chrono::abs(nearest->time - time)))
            nearest = marker;
    Q_EMIT menuRequested(event->globalPos(), time, nearest ? &*nearest : nullptr);
}

} // namespace tidemark

#include "ui/panels/run_list.h"

#include "ui/panels/icons.h"
#include "ui/state/qt_text.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace tidemark {
namespace {

/// The index among the runs that are shown. A heading has none.
constexpr int kRunRole = Qt::UserRole;
constexpr int kPathRole = Qt::UserRole + 1;
constexpr int kTimeRole = Qt::UserRole + 2;

QString headingFor(const ListedRun& run) {
    const qint64 days = run.when.date().daysTo(QDate::currentDate());
    return run.live ? "Recording" : days <= 0 ? "Today" : days == 1 ? "Yesterday" : "Earlier";
}

/// From the coarsest to the most exact.
QStringList timesOf(const ListedRun& run) {
    QStringList times;
    for (const QString& format : headingFor(run) == "Earlier" ? QStringList{"MMM d", "MMM d HH:mm", "MMM d HH:mm:ss"}
                                                              : QStringList{"HH:mm", "HH:mm:ss"})
        times << QLocale::c().toString(run.when, format);
    return times;
}

/// By path: as much of a run's time as tells it from the others of its name under its heading. A run whose name no
/// other has gets none.
QHash<QString, QString> tellingTimes(const QList<ListedRun>& runs) {
    QHash<QString, int> named;
    QHash<QStringList, int> alike;
    for (const ListedRun& run : runs) {
        ++named[run.name];
        for (const QString& time : timesOf(run))
            ++alike[{run.name, headingFor(run), time}];
    }
    QHash<QString, QString> telling;
    for (const ListedRun& run : runs) {
        if (named[run.name] < 2)
            continue;
        for (const QString& time : timesOf(run)) {
            telling[run.path] = time;
            if (alike[{run.name, headingFor(run), time}] == 1)
                break;
        }
    }
    return telling;
}

class RunDelegate : public QStyledItemDelegate {
public:
    RunDelegate(const QList<ListedRun>& runs, QObject* parent) : QStyledItemDelegate(parent), m_runs(runs) {}

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        return {100, option.fontMetrics.height() * 2 + (index.data(kRunRole).isValid() ? 16 : -2)};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const Theme& theme = Theme::current();
        const int line = option.fontMetrics.height();
        const QRect text = option.rect.adjusted(14, 7, -14, -7);
        const QFont bold = scaled(option.font, index.data(kRunRole).isValid() ? 1 : 0.86, true);
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setFont(bold);
        if (!index.data(kRunRole).isValid()) {
            painter->setPen(theme.muted);
            painter->drawText(text.adjusted(0, 0, 0, 4), Qt::AlignBottom, index.data().toString());
            return painter->restore();
        }
        const ListedRun& run = m_runs[index.data(kRunRole).toInt()];
        if (option.state & (QStyle::State_Selected | QStyle::State_HasFocus)) {
            painter->setPen(option.state & QStyle::State_HasFocus ? theme.accent : theme.border);
            painter->setBrush(option.state & QStyle::State_Selected ? QBrush(theme.background) : QBrush());
            painter->drawRoundedRect(QRectF(option.rect).adjusted(6.5, 1.5, -6.5, -1.5), 7, 7);
        }
        const QRectF curve(text.right() - 2.5 * line, text.top() + 1, 2.5 * line, line);
        const QString time = index.data(kTimeRole).toString();
        const int room = int(curve.left()) - text.left() - 6 -
                         (time.isEmpty() ? 0 : option.fontMetrics.horizontalAdvance(" " + time));
        const QString name = QFontMetrics(bold).elidedText(run.name, Qt::ElideRight, std::max(room, 3 * line));
        painter->setPen(theme.text);
        painter->drawText(text, Qt::TextSingleLine, name);
        painter->setFont(scaled(option.font, 0.92));
        painter->setPen(theme.muted);
        painter->drawText(text.adjusted(QFontMetrics(bold).horizontalAdvance(name + " "), 1, 0, 0), Qt::TextSingleLine,
                          time);
        painter->setPen(run.live ? theme.text : theme.muted);
        painter->drawText(
            text, Qt::AlignBottom | Qt::TextSingleLine,
            option.fontMetrics.elidedText((run.live ? "● " : "") + (run.brief.isEmpty() ? "Reading…" : run.brief),
                                          Qt::ElideRight, text.width()));
        QPolygonF points;
        for (const float height : run.sparkline)
            points << QPointF(curve.left() + curve.width() * double(points.size()) / double(run.sparkline.size()),
                              curve.bottom() - curve.height() * height);
        painter->setPen(QPen(theme.*colourOf(run.sign), 1.3));
        painter->drawPolyline(points);
        painter->restore();
    }

private:
    const QList<ListedRun>& m_runs;
};

} // namespace

RunList::RunList(RunLibrary& library) : m_library(library) {
    setObjectName("Runs");
    setAccessibleName("Runs");
    setFrameShape(QFrame::NoFrame);
    setSelectionMode(ExtendedSelection);
    setVerticalScrollMode(ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setItemDelegate(new RunDelegate(m_shown, this));
    connect(&library, &RunLibrary::changed, this, &RunList::refresh);
}

void RunList::search(const QString& text) {
    m_search = text.trimmed();
    refresh();
}

void RunList::refresh() {
    const QString current = currentItem() ? currentItem()->data(kPathRole).toString() : QString();
    const int position = verticalScrollBar()->value();
    clear();
    m_shown.clear();
    const QHash<QString, QString> times = tellingTimes(m_library.runs());
    for (const ListedRun& run : m_library.runs()) {
        if (!QString(run.name + '\n' + run.brief + '\n' + run.command).contains(m_search, Qt::CaseInsensitive))
            continue;
        if (m_shown.isEmpty() || headingFor(m_shown.last()) != headingFor(run))
            (new QListWidgetItem(headingFor(run), this))->setFlags(Qt::NoItemFlags);
        const QString time = times.value(run.path);
        auto* entry =
            new QListWidgetItem((run.name + " " + time).trimmed() + ", " + run.brief + (run.live ? ", recording" : ""));
        entry->setData(kTimeRole, time);
        entry->setData(kRunRole, int(m_shown.size()));
        entry->setData(kPathRole, run.path);
        entry->setToolTip(plainToolTip(run.command + '\n' + run.when.toString("yyyy-MM-dd HH:mm") + '\n' + run.path));
        m_shown << run;
        addItem(entry);
        if (run.path == current)
            setCurrentItem(entry, QItemSelectionModel::NoUpdate);
    }
    markOpen(m_open);
    doItemsLayout();
    verticalScrollBar()->setValue(position);
}

void RunList::markOpen(const QStringList& paths) {
    m_open = paths;
    clearSelection();
    for (int i = 0; i < count(); ++i)
        if (paths.contains(item(i)->data(kPathRole).toString()))
            item(i)->setSelected(true);
}

QStringList RunList::selectedPaths() const {
    QStringList paths;
    for (const QListWidgetItem* entry : selectedItems())
        paths << entry->data(kPathRole).toString();
    return paths;
}

const ListedRun* RunList::currentRun() const {
    const QVariant index = currentItem() ? currentItem()->data(kRunRole) : QVariant();
    return index.isValid() ? &m_shown[index.toInt()] : nullptr;
}

void RunList::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter)
        return QListWidget::keyPressEvent(event);
    if (!selectedPaths().isEmpty())
        Q_EMIT chosen(selectedPaths());
}

void RunList::mouseReleaseEvent(QMouseEvent* event) {
    QListWidget::mouseReleaseEvent(event);
    // A long stretch is selected to be deleted, and not to be compared.
    const QStringList paths = selectedPaths();
    if (event->button() == Qt::LeftButton && !paths.isEmpty() &&
        (paths.size() <= 2 || event->modifiers().testFlag(Qt::ControlModifier)) && paths != m_open)
        Q_EMIT chosen(paths);
}

void RunList::paintEvent(QPaintEvent* event) {
    QListWidget::paintEvent(event);
    if (count() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::current().muted);
    painter.drawText(viewport()->rect().adjusted(14, 14, -14, 0), Qt::TextWordWrap,
                     m_search.isEmpty() ? "Runs that you record or open appear here.\n\nYou can also drop a run, or "
                                          "another tool's file, on this window."
                                        : "No run matches.");
}

} // namespace tidemark

#include "ui/windows/start/service_list.h"

#include "ui/state/qt_text.h"

#include <QHeaderView>

namespace tidemark {
namespace {

enum ServiceColumn { ServiceName, Runtime, Unit, Processes, ServiceSize, LastMinute, ServiceRate, Button };

/// Shells and their like, unless they grow.
constexpr Bytes kSmallestListed = 8 * kMiB;
constexpr std::size_t kMostLargest = 12;

QPolygonF curveOf(const std::vector<Bytes>& history) {
    QPolygonF curve;
    if (history.size() < 2)
        return curve;
    const auto [lowest, highest] = std::ranges::minmax(history);
    // A stir of a few pages must not look like a wave.
    const double height = std::max(double(highest - lowest), double(highest) / 200);
    for (const Bytes size : history)
        curve << QPointF(double(curve.size()) / double(history.size() - 1),
                         0.5 + (double(size) - double(lowest + highest) / 2) / height);
    return curve;
}

TreeRow rowOfService(const WatchedService& service, double order) {
    const bool growing = service.rate > 0;
    const auto tone = growing ? &Theme::alarm : &Theme::muted;
    return {.key = QString::number(service.pid),
            .cells = {{.text = service.name,
                       .order = order,
                       .note = QString::number(service.pid),
                       .below = service.command,
                       .bold = true},
                      {.text = service.runtime, .chip = true},
                      {service.unit.size() > 24 ? service.unit.left(23) + "…" : service.unit},
                      {QString::number(service.processes)},
                      sizeCell(service.size),
                      {.tone = tone, .curve = curveOf(service.history)},
                      {.text = growing        ? qs(formatRate(*service.rate, 1min))
                               : service.rate ? "steady"
                                              : "",
                       .tone = tone,
                       .bold = growing}},
            .toolTip = service.user + ": " + service.fullCommand,
            .payload = service.name};
}

} // namespace

ServiceList::ServiceList()
    : KeyedTree("Running processes",
                {"*", "Runtime", "Unit or container", ">Processes", ">Size", "Last minute", ">Rate", ""}),
      m_attach(new QPushButton("Attach", viewport())) {
    setUniformRowHeights(false);
    setVerticalScrollMode(ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    sortByColumn(ServiceName, Qt::AscendingOrder);
    header()->setSectionsClickable(false);
    header()->setSortIndicatorShown(false);
    for (const auto& [column, lines] : {std::pair(Button, 6), std::pair(ServiceRate, 7), std::pair(LastMinute, 6)}) {
        header()->setSectionResizeMode(column, QHeaderView::Fixed);
        header()->resizeSection(column, lines * fontMetrics().height());
    }
    m_attach->setObjectName("attach");
    m_attach->setProperty("primary", true);
    m_attach->hide();
    connect(m_attach, &QPushButton::clicked, this, &ServiceList::attachRequested);
    connect(this, &QTreeWidget::itemActivated, this, &ServiceList::attachRequested);
    connect(this, &QTreeWidget::itemSelectionChanged, this, &ServiceList::placeButton);
}

void ServiceList::show(const std::vector<WatchedService>& services, const QString& wanted, bool all) {
    std::vector<TreeRow> rows;
    const auto addHeading = [&](const QString& text, const QString& note = {}) {
        rows.push_back({.key = text,
                        .cells = {{.text = text, .order = rows.size(), .note = note, .bold = true, .heading = true}}});
    };
    if (wanted.isEmpty()) {
        const bool judged =
            std::ranges::any_of(services, [](const WatchedService& each) { return each.rate.has_value(); });
        addHeading("Growing now", !judged ? "watching…" : services.front().rate > 0 ? "" : "nothing");
    }
    std::size_t calm = 0;
    for (const WatchedService& service : services) {
        const bool growing = service.rate > 0;
        if (wanted.isEmpty()
                ? !all && !growing && (service.isMember || service.size < kSmallestListed || calm >= kMostLargest)
                : !QString::number(service.pid).startsWith(wanted) &&
                      !QStringList{service.name, service.fullCommand, service.user, service.unit}.join('\n').contains(
                          wanted, Qt::CaseInsensitive))
            continue;
        if (wanted.isEmpty() && !growing && calm++ == 0)
            addHeading("Largest");
        rows.push_back(rowOfService(service, double(rows.size())));
    }
    setEmptyText("No process matches.");
    setRows(rows);
    for (const TreeRow& row : rows)
        if (!row.payload.isValid())
            itemWithKey(row.key)->setFlags(Qt::NoItemFlags);
    m_hasUnits = std::ranges::any_of(services, [](const WatchedService& each) { return !each.unit.isEmpty(); });
    fitColumns();
    if (!chosen() && (!wanted.isEmpty() || (!services.empty() && services.front().rate > 0)))
        chooseBest(wanted);
    placeButton();
}

void ServiceList::showRemote(const QString& wanted, const QString& host) {
    setEmptyText("Another machine's processes are not listed. Type a PID or a name above.");
    std::vector<TreeRow> rows;
    if (!wanted.isEmpty())
        rows.push_back(
            {.key = wanted, .cells = {{.text = wanted, .below = "on " + host, .bold = true}}, .payload = wanted});
    setRows(rows);
    chooseBest(wanted);
    placeButton();
}

void ServiceList::chooseBest(const QString& wanted) {
    QTreeWidgetItem* best = nullptr;
    const auto fitOf = [&](const QTreeWidgetItem* item) {
        return !item                                                               ? 0
               : keyOf(item) == wanted                                             ? 3
               : item->text(ServiceName).compare(wanted, Qt::CaseInsensitive) == 0 ? 2
                                                                                   : 1;
    };
    for (int i = 0; i < topLevelItemCount(); ++i)
        if (topLevelItem(i)->flags() != Qt::NoItemFlags && fitOf(topLevelItem(i)) > fitOf(best))
            best = topLevelItem(i);
    setCurrentItem(best);
}

/// The name and the command keep their room.
void ServiceList::fitColumns() {
    for (const auto& [column, lines] : {std::pair(Processes, 52), {LastMinute, 42}, {Unit, 46}, {Runtime, 32}})
        setColumnHidden(column, width() < lines * fontMetrics().height() || (column == Unit && !m_hasUnits));
}

void ServiceList::resizeEvent(QResizeEvent* event) {
    KeyedTree::resizeEvent(event);
    fitColumns();
    placeButton();
}

void ServiceList::scrollContentsBy(int dx, int dy) {
    KeyedTree::scrollContentsBy(dx, dy);
    placeButton();
}

void ServiceList::placeButton() {
    m_attach->setVisible(chosen() != nullptr);
    if (!chosen())
        return;
    m_attach->adjustSize();
    m_attach->move(viewport()->width() - m_attach->width() - 10,
                   visualItemRect(chosen()).center().y() - m_attach->height() / 2 + 1);
}

} // namespace tidemark

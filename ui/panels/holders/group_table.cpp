#include "ui/panels/holders/group_table.h"

#include "model/core/text.h"
#include "ui/panels/holders/holder_controls.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

#include <QContextMenuEvent>
#include <QHeaderView>
#include <QLocale>
#include <QMenu>
#include <QPainter>
#include <QStyledItemDelegate>

namespace tidemark {
namespace {

enum Column { Name, Size, Change, Margin, Blocks, Rate, WholeRun, Trend, Bar, Share, HeldBy };

/// In the unit square.
QPolygonF sparklineOf(const GroupRow& row, Time duration) {
    QPolygonF line;
    const Bytes highest = row.sparkline.empty() ? 0 : std::ranges::max(row.sparkline, {}, &Point::value).value;
    for (const Point& point : row.sparkline)
        if (point.known() && highest > 0 && duration > Time::zero())
            line.append(
                {std::min(1.0, toSeconds(point.time) / toSeconds(duration)), double(point.value) / double(highest)});
    return line;
}

TreeRow treeRowOf(const GroupRow& row, const Holders& holders, const QColor& colour, Bytes largest, bool hidden) {
    const GroupFigures& group = row.figures;
    const bool changes = holders.question.kind == HeapQuestion::Kind::Changed;
    const Bytes amount = std::abs(changes ? group.change.value_or(0) : group.bytes);
    const auto order = [&](Bytes value) { return row.isRest ? (group.apart ? -2 : -1) : double(value); };
    const auto trendTone = row.trend == "Growing"   ? &Theme::alarm
                           : row.trend == "Filling" ? &Theme::warning
                                                    : &Theme::muted;
    return {.key = row.key,
            .parentKey = row.parent,
            .cells = {{.text = row.label, .note = hidden ? "hidden" : row.note, .isName = true},
                      {.text = qs((group.bytes < 0 ? formatChange : formatSize)(group.bytes)),
                       .order = order(group.bytes),
                       .bold = !changes && !row.isRest},
                      {.text = qs(formatChange(group.change.value_or(0))),
                       .order = order(std::abs(group.change.value_or(0))),
                       .bold = !row.isRest},
                      {group.error ? errorText(*group.error) : "", group.error.value_or(0)},
                      {group.count ? qs(formatCount(*group.count)) : "", group.count.value_or(0)},
                      {row.rate ? qs(formatRate(*row.rate, holders.duration)) : "", row.rate.value_or(0)},
                      {.curve = sparklineOf(row, holders.duration), .ink = colour},
                      {.text = row.trend, .tone = trendTone},
                      {.order = order(amount), .bar = std::min(1.0, double(amount) / double(largest)), .ink = colour},
                      {holders.peakSize
                           ? QString("%1%").arg(100 * double(group.bytes) / double(*holders.peakSize), 0, 'f', 0)
                           : "",
                       order(group.bytes)},
                      {.text = row.heldBy, .tone = &Theme::accent}},
            .toolTip = row.subject ? qs(std::get<about::Group>(*row.subject).name) : "",
            .payload = row.subject ? QVariant::fromValue(std::get<about::Group>(*row.subject)) : QVariant()};
}

} // namespace

GroupTable::GroupTable(HolderQueries& queries)
    : KeyedTree("Groups", {"*Group", ">Size", ">Change", ">Error", ">Blocks", ">Rate", "Whole run", "Trend", "",
                           ">Share", "Held by"}),
      m_queries(queries) {
    header()->moveSection(Change, 1);
    header()->moveSection(Bar, 2);
    header()->moveSection(header()->visualIndex(Rate), 3);
    setColumnHidden(Change, true);
    setRootIsDecorated(true);
    setMouseTracking(true);

    ViewState& view = queries.session().view();
    connect(this, &QTreeWidget::itemEntered, &view, [&view](const QTreeWidgetItem* item) { view.hover(keyOf(item)); });
    connect(this, &QTreeWidget::itemSelectionChanged, &view, [this, &view] {
        const QVariant group = selectedItems().isEmpty() ? QVariant() : selectedItems().first()->data(0, kPayloadRole);
        // A type or a line of an owner is answered for without leaving the tree.
        if (group.isValid())
            view.ask(group.value<about::Group>(),
                     group.value<about::Group>().dimension == m_queries.holders()->dimension ? ViewState::Regroup::Yes
                                                                                             : ViewState::Regroup::No);
    });
    connect(&view, &ViewState::viewportChanged, this, &GroupTable::markRows);
    setEmptyText("Nothing holds memory in this selection.");
    sortByColumn(Size, Qt::DescendingOrder);
    connect(&queries, &HolderQueries::answered, this, &GroupTable::refresh);
    connect(this, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        if (m_queries.holders()->dimension != Dimension::Site)
            return;
        m_queries.editChoice([&](HolderChoice& choice) { choice.tree.site = keyOf(item).toStdString(); });
        Q_EMIT stacksRequested();
    });
}

void GroupTable::contextMenuEvent(QContextMenuEvent* event) {
    if (!m_queries.holders()->dimension)
        return;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const std::string name = keyOf(currentItem()).toStdString();
    const auto offer = [&](const QString& text, bool enabled, const std::function<void(SceneOptions&)>& change) {
        const auto apply = [this, change, dimension = m_queries.holders()->dimension] {
            m_queries.session().view().editOptions([&](SceneOptions& options) {
                options.dimension = dimension;
                options.isolated.clear();
                change(options);
            });
        };
        menu->addAction(text, this, apply)->setEnabled(enabled);
    };
    const bool isGroup = currentItem() && currentItem()->data(0, kPayloadRole).value<about::Group>().name == name;
    offer("Show &only this group", isGroup, [name](SceneOptions& options) { options.isolated = name; });
    offer("&Hide this group", isGroup, [name](SceneOptions& options) { options.hidden.insert(name); });
    offer("Show &all groups", true, [](SceneOptions& options) { options.hidden.clear(); });
    menu->popup(event->globalPos());
}

void GroupTable::refresh() {
    const Holders& holders = *m_queries.holders();
    const Snapshot& snapshot = m_queries.session().snapshot();
    const Theme& theme = Theme::current();
    const bool changes = holders.question.kind == HeapQuestion::Kind::Changed;
    Bytes largest = 1;
    for (const GroupRow& row : holders.groups)
        largest = std::max(largest, std::abs(changes ? row.figures.change.value_or(0) : row.figures.bytes));
    QHash<QString, QColor> colours;
    for (const Band& band : snapshot.scene->bands)
        colours[band.name] = theme.series(band.colour);

    std::vector<TreeRow> rows;
    QStringList fresh;
    for (const GroupRow& row : holders.groups) {
        const QColor colour = colours.contains(row.key)      ? colours[row.key]
                              : colours.contains(row.parent) ? theme.tint(colours[row.parent], 0.6)
                                                             : theme.series(Theme::kOther);
        rows.push_back(treeRowOf(row, holders, colour, largest, snapshot.options.hidden.contains(row.figures.name)));
        rows.back().swatch = colours.contains(row.key) ? colour : QColor();
        if (!itemWithKey(row.key) &&
            (colours.contains(row.key) || !m_queries.choice().search.isEmpty() || rows.size() <= 2))
            fresh << row.key;
    }
    setRows(rows);
    // The way to each band starts out open.
    for (const QString& key : std::as_const(fresh))
        for (QTreeWidgetItem* above = itemWithKey(key)->parent(); above; above = above->parent())
            above->setExpanded(true);
    markRows();
    if (isColumnHidden(Change) == changes && (sortColumn() == Size || sortColumn() == Change))
        sortByColumn(changes ? Change : Size, Qt::DescendingOrder);
    setColumnHidden(Change, !changes);
    headerItem()->setText(Name, holders.dimension ? groupingOf(*holders.dimension).label : "Group");
    fitColumns();
}

void GroupTable::resizeEvent(QResizeEvent* event) {
    KeyedTree::resizeEvent(event);
    fitColumns();
}

void GroupTable::fitColumns() {
    const auto dimension = m_queries.holders()->dimension;
    const bool ofStacks = dimension && isFromStacks(*dimension);
    const bool wide = width() > 54 * fontMetrics().height();
    const bool isOfPeak = m_queries.holders()->peakSize.has_value();
    setColumnHidden(Share, !isOfPeak);
    setColumnHidden(HeldBy, std::ranges::all_of(m_queries.holders()->groups, &QString::isEmpty, &GroupRow::heldBy));
    setColumnHidden(Margin, !ofStacks || !wide || isOfPeak);
    setColumnHidden(Blocks, !wide || isOfPeak || !(ofStacks || (dimension && isCounted(*dimension))));
    const Snapshot& snapshot = m_queries.session().snapshot();
    const bool isOneMoment = snapshot && snapshot.run->isOneMoment();
    setColumnHidden(WholeRun, isOneMoment || isOfPeak || width() < 50 * fontMetrics().height());
    setColumnHidden(Rate, isOneMoment || isOfPeak);
    setColumnHidden(Column::Trend, isOneMoment || isOfPeak);
    headerItem()->setText(Blocks, ofStacks ? "Blocks" : "Objects");
}

void GroupTable::leaveEvent(QEvent*) {
    m_queries.session().view().hover({});
}

void GroupTable::markRows() {
    const Viewport& marks = m_queries.session().view().viewport();
    const QSignalBlocker quiet(this);
    if (QTreeWidgetItem* chosen = itemWithKey(marks.chosen); chosen && !chosen->isSelected())
        setCurrentItem(chosen);
    else if (!chosen && !std::holds_alternative<about::Group>(m_queries.session().view().subject()))
        clearSelection();
}

} // namespace tidemark

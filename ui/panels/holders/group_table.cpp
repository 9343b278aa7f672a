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

enum Column { Name, Size, Change, Margin, Blocks, Rate, WholeRun, Trend };

/// No group's name can hold a zero byte.
constexpr QStringView kUnchangedKey(u"\0unchanged", 10);

QString nameOfRow(const QTreeWidgetItem* item) {
    return qs(printable(KeyedTree::keyOf(item).toStdString()));
}

/// Puts the groups whose change is within its error, or next to nothing, under one row.
void foldUnchanged(std::vector<TreeRow>& rows, const std::vector<GroupRow>& groups) {
    Bytes largest = 0;
    for (const GroupRow& row : groups)
        largest = std::max(largest, row.figures.apart ? 0 : std::abs(row.figures.change.value_or(0)));
    std::vector<std::size_t> unchanged;
    GroupFigures sum;
    for (std::size_t i = 1; i < groups.size(); ++i) {
        const GroupFigures& group = groups[i].figures;
        if (!group.apart && std::abs(group.change.value_or(0)) <= std::max(group.error.value_or(0), largest / 50)) {
            unchanged.push_back(i);
            sum += group;
        }
    }
    if (unchanged.size() < 2)
        return;
    for (const std::size_t i : unchanged)
        rows[i].parentKey = kUnchangedKey.toString();
    rows.insert(rows.begin(), {.key = kUnchangedKey.toString(),
                               .cells = {{QString("%1 others, with little or no change").arg(unchanged.size())},
                                         {qs(formatSize(sum.bytes)), -0.5},
                                         {qs(formatChange(sum.change.value_or(0))), -0.5}}});
}

class SparklineDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const QModelIndex first = index.siblingAtColumn(Name);
        const QRectF box = QRectF(option.rect).adjusted(10, 3, -10, -3);
        const QColor swatch = first.data(KeyedTree::kColourRole).value<QColor>();
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(QPen(swatch.isValid() ? swatch : Theme::current().accent, 1.2));
        painter->drawPolyline(QTransform(box.width(), 0, 0, -box.height(), box.left(), box.bottom())
                                  .map(first.data(KeyedTree::kPayloadRole).value<QPolygonF>()));
        painter->restore();
    }
};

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

} // namespace

GroupTable::GroupTable(HolderQueries& queries)
    : KeyedTree("Groups", {"*Group", ">Size", ">Change", ">Error", ">Blocks", ">Rate", "Whole run", "Trend"}),
      m_queries(queries) {
    setItemDelegateForColumn(WholeRun, new SparklineDelegate(this));
    header()->setSectionResizeMode(WholeRun, QHeaderView::Fixed);
    header()->resizeSection(WholeRun, 7 * fontMetrics().height());
    header()->moveSection(Change, 1);
    header()->moveSection(Rate, 2);
    setColumnHidden(Change, true);
    setIndentation(14);
    setMouseTracking(true);
    ViewState& view = queries.session().view();
    connect(this, &QTreeWidget::itemEntered, &view,
            [&view](const QTreeWidgetItem* item) { view.hover(nameOfRow(item)); });
    connect(this, &QTreeWidget::itemSelectionChanged, &view, [this, &view] {
        if (!selectedItems().isEmpty() && keyOf(selectedItems().first()) != kUnchangedKey)
            view.choose(nameOfRow(selectedItems().first()));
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
    const bool isGroup = !name.empty() && name != kNotAttributed;
    offer("Show &only this group", isGroup, [name](SceneOptions& options) { options.isolated = name; });
    offer("&Hide this group", isGroup, [name](SceneOptions& options) { options.hidden.insert(name); });
    offer("Show &all groups", true, [](SceneOptions& options) { options.hidden.clear(); });
    menu->popup(event->globalPos());
}

QWidget* makeGroupPanel(HolderQueries& queries, GroupTable* table) {
    QLineEdit* search = makeSearchField("Search the groups");
    QObject::connect(search, &QLineEdit::textChanged, &queries, [&queries](const QString& text) {
        queries.editChoice([&](HolderChoice& choice) { choice.search = text; });
    });
    return withHolderControls(queries, table, false, search);
}

void GroupTable::refresh() {
    const Holders& holders = *m_queries.holders();
    const std::vector<Band>& bands = m_queries.session().snapshot().scene->bands;
    const std::set<std::string>& hidden = m_queries.session().snapshot().options.hidden;
    std::vector<TreeRow> rows;
    for (const GroupRow& row : holders.groups) {
        const GroupFigures& group = row.figures;
        const QString name = qs(printable(group.name));
        const auto band = std::ranges::find(bands, name, &Band::name);
        rows.push_back(
            {.key = qs(group.name),
             .parentKey = qs(row.parent),
             .cells = {{name + (hidden.contains(group.name) ? " (hidden)" : "")},
                       // The remainder and what is not resident stay below the groups.
                       {qs(formatSize(group.bytes)), group.apart ? -1 : group.bytes},
                       {qs(formatChange(group.change.value_or(0))),
                        group.apart ? -1 : std::abs(group.change.value_or(0))},
                       {group.error ? errorText(*group.error) : "", group.error.value_or(0)},
                       {group.count ? QLocale().toString(qlonglong(*group.count)) : "", group.count.value_or(0)},
                       {row.rate ? qs(formatRate(*row.rate, holders.duration)) : "", row.rate.value_or(0)},
                       {},
                       {asSentence(row.trend)}},
             .toolTip = name,
             .swatch = bands.empty() ? QColor()
                                     : Theme::current().series(group.apart           ? Theme::kUnattributed
                                                               : band == bands.end() ? Theme::kOther
                                                                                     : band->colour),
             .payload = sparklineOf(row, holders.duration)});
    }
    const bool isTree = std::ranges::any_of(rows, [](const TreeRow& row) { return !row.parentKey.isEmpty(); });
    const bool wasTree = std::exchange(m_isTree, isTree);
    const bool changes = holders.question.kind == HeapQuestion::Kind::Changed;
    if (changes && !isTree)
        foldUnchanged(rows, holders.groups);
    setRootIsDecorated(isTree || rows.size() > holders.groups.size());
    setRows(rows);
    markRows();
    // The path to the largest owner starts out open.
    for (std::size_t i = 0; isTree && !wasTree && i + 1 < rows.size() && rows[i + 1].parentKey == rows[i].key; ++i)
        itemWithKey(rows[i].key)->setExpanded(true);
    if (isColumnHidden(Change) == changes && (sortColumn() == Size || sortColumn() == Change))
        sortByColumn(changes ? Change : Size, Qt::DescendingOrder);
    setColumnHidden(Change, !changes);
    headerItem()->setText(Name, holders.dimension ? groupingOf(*holders.dimension).label : "Group");
    setTextElideMode(holders.dimension && isCounted(*holders.dimension) ? Qt::ElideLeft : Qt::ElideMiddle);
    fitColumns();
}

void GroupTable::resizeEvent(QResizeEvent* event) {
    KeyedTree::resizeEvent(event);
    fitColumns();
}

void GroupTable::fitColumns() {
    const auto dimension = m_queries.holders()->dimension;
    const bool ofStacks = dimension && isFromStacks(*dimension);
    const bool wide = width() > 56 * fontMetrics().height();
    setColumnHidden(Margin, !ofStacks);
    setColumnHidden(Blocks, !wide || !(ofStacks || (dimension && isCounted(*dimension))));
    setColumnHidden(WholeRun, !wide && ofStacks && !isColumnHidden(Change));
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
    for (const QString& name : {std::exchange(m_hovered, marks.hovered), marks.hovered})
        if (QTreeWidgetItem* item = itemWithKey(name))
            item->setForeground(Name, name == marks.hovered ? QBrush(Theme::current().accent) : QBrush());
}

} // namespace tidemark

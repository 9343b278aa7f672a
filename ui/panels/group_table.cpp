#include "ui/panels/group_table.h"

#include "model/core/text.h"
#include "ui/panels/holder_controls.h"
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

class SparklineDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const QModelIndex first = index.siblingAtColumn(Name);
        const QRectF box = QRectF(option.rect).adjusted(10, 3, -10, -3);
        const QColor swatch = first.data(Qt::DecorationRole).value<QColor>();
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
    header()->resizeSection(WholeRun, 220);
    setEmptyText("Nothing holds memory in this selection.");
    sortByColumn(Size, Qt::DescendingOrder);
    connect(&queries, &HolderQueries::answered, this, &GroupTable::refresh);
    connect(this, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        if (m_queries.holders()->dimension->key != std::string_view("site"))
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
                options.dimension = dimension->key;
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
                       {row.trend}},
             .toolTip = name,
             .swatch = bands.empty() ? QColor()
                                     : Theme::current().series(group.apart           ? Theme::kUnattributed
                                                               : band == bands.end() ? Theme::kOther
                                                                                     : band->colour),
             .payload = sparklineOf(row, holders.duration)});
    }
    const bool isTree = std::ranges::any_of(rows, [](const TreeRow& row) { return !row.parentKey.isEmpty(); });
    const bool wasTree = rootIsDecorated();
    setRootIsDecorated(isTree);
    setRows(rows);
    // The path to the largest owner starts out open.
    for (std::size_t i = 0; isTree && !wasTree && i + 1 < rows.size() && rows[i + 1].parentKey == rows[i].key; ++i)
        itemWithKey(rows[i].key)->setExpanded(true);
    const bool changes = holders.question.kind == HeapQuestion::Kind::Changed;
    if (isColumnHidden(Change) == changes && (sortColumn() == Size || sortColumn() == Change))
        sortByColumn(changes ? Change : Size, Qt::DescendingOrder);
    setColumnHidden(Change, !changes);
    const bool ofStacks = holders.dimension && holders.dimension->fromStacks;
    setColumnHidden(Margin, !ofStacks);
    setColumnHidden(Blocks, !ofStacks && !(holders.dimension && holders.dimension->counts));
    headerItem()->setText(Blocks, ofStacks ? "Blocks" : "Objects");
    headerItem()->setText(Name, holders.dimension ? holders.dimension->label : "Group");
}

} // namespace tidemark

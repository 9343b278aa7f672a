#include "ui/panels/keyed_tree.h"

#include "model/core/units.h"
#include "ui/panels/icons.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

#include <QHeaderView>
#include <QPainter>

namespace tidemark {
namespace {

constexpr int kKeyRole = KeyedTree::kColourRole + 1;
constexpr int kOrderRole = KeyedTree::kColourRole + 2;

class SortedItem : public QTreeWidgetItem {
public:
    bool operator<(const QTreeWidgetItem& other) const override {
        const int column = treeWidget()->sortColumn();
        const QVariant order = data(column, kOrderRole);
        return order.isValid() ? order.toDouble() < other.data(column, kOrderRole).toDouble()
                               : text(column).compare(other.text(column), Qt::CaseInsensitive) < 0;
    }
};

} // namespace

Cell sizeCell(std::optional<std::int64_t> bytes) {
    return bytes ? Cell{qs(formatSize(*bytes)), *bytes} : Cell{"–", -1};
}

KeyedTree::KeyedTree(const QString& name, const QStringList& headings) {
    setObjectName(name);
    setAccessibleName(name);
    setFrameShape(QFrame::NoFrame);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setColumnCount(int(headings.size()));
    header()->setStretchLastSection(false);
    header()->setResizeContentsPrecision(50);
    for (int column = 0; column < headings.size(); ++column) {
        const QString& heading = headings[column];
        m_rightAligned.append(heading.startsWith('>'));
        headerItem()->setText(column, heading.mid(heading.startsWith('>') || heading.startsWith('*')));
        headerItem()->setTextAlignment(column,
                                       Qt::AlignVCenter | (m_rightAligned.last() ? Qt::AlignRight : Qt::AlignLeft));
        header()->setSectionResizeMode(column,
                                       heading.startsWith('*') ? QHeaderView::Stretch : QHeaderView::ResizeToContents);
    }
    setItemDelegate(new CellDelegate(this));
    setIndentation(16);
    setStyleSheet("QTreeView { padding: 0 8px; background: palette(base); outline: 0; }");
    header()->setStyleSheet(QString("QHeaderView { font-size: %1pt; }").arg(font().pointSizeF() * 0.88) +
                            "QHeaderView::section { padding: 5px 8px 3px 8px; }"
                            "QHeaderView::down-arrow, QHeaderView::up-arrow { width: 0; }");
    sortByColumn(-1, Qt::AscendingOrder);
    setSortingEnabled(true);
}

QString KeyedTree::keyOf(const QTreeWidgetItem* item) {
    return item ? item->data(0, kKeyRole).toString() : QString();
}

void KeyedTree::update(QTreeWidgetItem& item, const TreeRow& row) {
    item.setData(0, kKeyRole, row.key);
    item.setData(0, kPayloadRole, row.payload);
    if (item.data(0, kColourRole).value<QColor>() != row.swatch) {
        item.setData(0, kColourRole, row.swatch);
        item.setData(0, Qt::DecorationRole, row.swatch.isValid() ? QVariant(swatchOf(row.swatch)) : QVariant());
    }
    const QString toolTip = plainToolTip(row.toolTip);
    for (int column = 0; column < int(row.cells.size()); ++column) {
        const Cell& cell = row.cells[column];
        item.setText(column, cell.text);
        item.setData(column, CellDelegate::kCellRole, QVariant::fromValue(cell));
        item.setData(column, kOrderRole, cell.order ? QVariant(*cell.order) : QVariant());
        item.setToolTip(column, toolTip);
        if (m_rightAligned[column])
            item.setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
}

void KeyedTree::setRows(const std::vector<TreeRow>& rows) {
    const QSignalBlocker quiet(this);
    const QString current = selectedItems().isEmpty() ? QString() : keyOf(selectedItems().first());
    const bool sorted = isSortingEnabled();
    setSortingEnabled(false);
    QHash<QString, QTreeWidgetItem*> stale = std::exchange(m_items, {});
    for (const TreeRow& row : rows) {
        QTreeWidgetItem* item = stale.take(row.key);
        QTreeWidgetItem* parent = m_items.value(row.parentKey, invisibleRootItem());
        QTreeWidgetItem* previousParent = !item ? nullptr : item->parent() ? item->parent() : invisibleRootItem();
        item = item ? item : new SortedItem;
        update(*item, row);
        if (previousParent != parent) {
            if (previousParent)
                previousParent->removeChild(item);
            parent->addChild(item);
        }
        m_items.insert(row.key, item);
    }
    for (QTreeWidgetItem* item : std::as_const(stale))
        item->takeChildren(); // They are stale too, and deleted in their own turn.
    qDeleteAll(stale);
    setSortingEnabled(sorted);
    if (!m_items.contains(current))
        clearSelection();
    else if (!m_items[current]->isSelected())
        setCurrentItem(m_items[current]);
}

void KeyedTree::setEmptyText(const QString& text) {
    m_emptyText = text;
    viewport()->update();
}

void KeyedTree::paintEvent(QPaintEvent* event) {
    QTreeWidget::paintEvent(event);
    if (topLevelItemCount() > 0)
        return;
    QPainter painter(viewport());
    painter.setPen(Theme::current().muted);
    painter.drawText(viewport()->rect().adjusted(16, 8, -16, -8), Qt::AlignCenter | Qt::TextWordWrap, m_emptyText);
}

} // namespace tidemark

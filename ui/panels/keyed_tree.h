// A sortable table or tree that is refreshed in place, so a live update keeps the selection and the scrolling.
#pragma once

#include "ui/panels/cell_delegate.h"
#include <QTreeWidget>

namespace tidemark {

/// "12.0 MiB", or a dash for a size that is not known.
Cell sizeCell(std::optional<std::int64_t> bytes);

struct TreeRow {
    QString key;
    QString parentKey; ///< Empty at the top. A parent comes before its children.
    std::vector<Cell> cells;
    QString toolTip;
    QColor swatch;
    QVariant payload;
};

class KeyedTree : public QTreeWidget {
    Q_OBJECT

public:
    static constexpr int kPayloadRole = Qt::UserRole;
    static constexpr int kColourRole = kPayloadRole + 1;

    /// A heading that starts with '>' makes a right-aligned column, and one with '*' the column that stretches.
    KeyedTree(const QString& name, const QStringList& headings);

    void setRows(const std::vector<TreeRow>& rows);
    /// Shown in place of the rows when there are none.
    void setEmptyText(const QString& text);
    QTreeWidgetItem* itemWithKey(const QString& key) const { return m_items.value(key); }
    static QString keyOf(const QTreeWidgetItem* item);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void update(QTreeWidgetItem& item, const TreeRow& row);

    QHash<QString, QTreeWidgetItem*> m_items;
    QList<bool> m_rightAligned;
    QString m_emptyText;
};

} // namespace tidemark

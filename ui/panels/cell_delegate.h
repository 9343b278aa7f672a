// Paints a table's cells: text with a note, a bar, or a small curve.
#pragma once

#include "ui/state/theme.h"

#include <QPolygonF>
#include <QStyledItemDelegate>

namespace tidemark {

struct Cell {
    QString text;
    std::optional<double> order{}; ///< Sorts by this where given, else by the text.
    QString note{};                ///< Follows the text, paler.
    QString below{};               ///< A second line, of code.
    QColor Theme::* tone = &Theme::text;
    bool isName = false; ///< Of an owner or a line, which loses its packages first.
    bool bold = false;
    bool heading = false; ///< Of the rows below it.
    bool chip = false;
    std::optional<double> bar{}; ///< From 0 to 1.
    QPolygonF curve{};           ///< In the unit square.
    QColor ink{};                ///< Of the bar or the curve. Without it, the tone.

    bool operator==(const Cell&) const = default;
};

class CellDelegate : public QStyledItemDelegate {
public:
    static constexpr int kCellRole = Qt::UserRole + 9;

    using QStyledItemDelegate::QStyledItemDelegate;
    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

} // namespace tidemark

#include "ui/panels/cell_delegate.h"
#include "ui/state/fitted_names.h"

#include <QPainter>

namespace tidemark {
namespace {

constexpr int kCellPadding = 8;

void paintText(QPainter& painter, const QStyleOptionViewItem& option, const Cell& cell, QRect box, Qt::Alignment side) {
    const Theme& theme = Theme::current();
    if (!cell.below.isEmpty()) {
        painter.setFont(codeFont(option.font));
        painter.setPen(theme.muted);
        painter.drawText(box.adjusted(0, box.height() / 2, 0, 0), Qt::AlignTop | Qt::TextSingleLine,
                         painter.fontMetrics().elidedText(cell.below, Qt::ElideRight, box.width()));
        box.setTop(box.center().y() - option.fontMetrics.height());
        box.setHeight(option.fontMetrics.height() + 1);
    }
    painter.setFont(scaled(option.font, cell.chip ? 0.9 : cell.heading ? 1.1 : 1, cell.bold));
    const QString text = cell.isName ? fitted(cell.text, painter.fontMetrics(), box.width())
                                     : painter.fontMetrics().elidedText(cell.text, Qt::ElideRight, box.width());
    const int width = painter.fontMetrics().horizontalAdvance(text);
    if (cell.chip && !text.isEmpty()) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme.grid);
        painter.drawRoundedRect(QRect(box.left(), box.center().y() - 9, width + 14, 20), 5, 5);
        box.translate(7, 0);
    }
    painter.setPen(theme.*cell.tone);
    painter.drawText(box, int(Qt::AlignVCenter | side) | Qt::TextSingleLine, text);
    box.setLeft(box.left() + (width > 0 ? width + kCellPadding : 0));
    painter.setFont(option.font);
    painter.setPen(theme.muted);
    if (box.width() > 3 * option.fontMetrics.height())
        painter.drawText(box, Qt::AlignVCenter | Qt::TextSingleLine,
                         option.fontMetrics.elidedText(cell.note, Qt::ElideRight, box.width()));
}

} // namespace

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const Theme& theme = Theme::current();
    const auto cell = index.data(kCellRole).value<Cell>();
    const int line = option.fontMetrics.height();
    QRect box = option.rect.adjusted(kCellPadding, 0, -kCellPadding, 0);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    if (option.state & QStyle::State_Selected)
        painter->fillRect(option.rect, theme.selected);
    if (const auto icon = index.data(Qt::DecorationRole).value<QIcon>(); !icon.isNull()) {
        icon.paint(painter, QRect(box.left() - 3, box.center().y() - line / 2 + 1, line, line));
        box.setLeft(box.left() + line);
    }
    const QColor ink = cell.ink.isValid() ? cell.ink : theme.*cell.tone;
    const QRectF drawing(box.left(), box.center().y() + 1 - std::min(box.height() - 8, 22) / 2.0, box.width(),
                         std::min(box.height() - 8, 22));
    if (cell.bar > 0) {
        painter->setPen(Qt::NoPen);
        painter->setBrush(ink);
        painter->drawRoundedRect(
            QRectF(box.left(), drawing.center().y() - 4, std::max(2.0, *cell.bar * box.width()), 8), 3, 3);
    }
    painter->setPen(QPen(ink, 1.3));
    painter->drawPolyline(
        QTransform(drawing.width(), 0, 0, -drawing.height(), drawing.left(), drawing.bottom()).map(cell.curve));
    paintText(*painter, option, cell, box,
              Qt::Alignment(index.data(Qt::TextAlignmentRole).toInt()) & Qt::AlignHorizontal_Mask);
    painter->restore();
}

QSize CellDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const auto cell = index.data(kCellRole).value<Cell>();
    const int line = option.fontMetrics.height();
    int width = QFontMetrics(scaled(option.font, 1, cell.bold)).horizontalAdvance(cell.text) + 2 * kCellPadding + 2;
    width += cell.note.isEmpty()
                 ? 0
                 : std::max(3 * line + 2, option.fontMetrics.horizontalAdvance(cell.note) + 2) + kCellPadding;
    width += index.data(Qt::DecorationRole).isValid() || cell.chip ? line : 0;
    return {cell.bar || !cell.curve.isEmpty() ? 11 * line / 2 : width, cell.heading           ? 2 * line + 4
                                                                       : cell.below.isEmpty() ? line + 8
                                                                                              : 2 * line + 16};
}

} // namespace tidemark

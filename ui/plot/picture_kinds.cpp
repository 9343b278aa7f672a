// What each kind of picture holds.
#include "model/analysis/wording/comparison_words.h"
#include "ui/plot/canvas.h"
#include "ui/plot/picture.h"
#include "ui/state/qt_text.h"

#include <QPainter>

namespace tidemark {
namespace {

void paintScene(QPainter& painter, const QRect& area, const std::shared_ptr<const Scene>& scene,
                const Viewport& viewport, const Theme& theme) {
    Canvas canvas(nullptr);
    canvas.setScene(scene);
    canvas.arrange({.zoom = viewport.zoom, .fitY = viewport.fitY, .clockTime = viewport.clockTime}, theme,
                   painter.font(), area.size());
    canvas.paintInto(painter, area);
}

/// One column for each figure, which suits a wide picture. Returns where it begins.
int paintFigures(QPainter& painter, const QRect& area, const Comparison& comparison, const Theme& theme) {
    const int line = painter.fontMetrics().height() + 3;
    auto columns = figureRows(comparison);
    columns.insert(columns.begin(), {"", comparison.a.name, comparison.b.name, "Change"});
    const int width = (area.width() - 2 * line) / int(columns.size() + 1);
    const int top = area.bottom() - line * 9 / 2;
    painter.fillRect(area.left() + line, top + line, area.width() - 2 * line, 1, theme.border);
    for (int column = 0; column < int(columns.size()); ++column) {
        for (int row = 0; row < 4; ++row) {
            const QRect cell(area.left() + line + (column ? column + 1 : 0) * width, top + row * line,
                             column ? width : 2 * width, line);
            painter.setPen(row == 0 || column == 0 ? theme.muted : theme.text);
            painter.drawText(
                cell, Qt::AlignVCenter | (column ? Qt::AlignRight : Qt::AlignLeft),
                painter.fontMetrics().elidedText(qs(columns[column][row]), Qt::ElideMiddle, cell.width() - 4));
        }
    }
    return top;
}

} // namespace

int paintHeading(QPainter& painter, QRect area, const Heading& heading, const Theme& theme, double titleScale) {
    const QFont base = painter.font();
    const int line = painter.fontMetrics().height() * 5 / 4;
    int top = area.top();
    if (!heading.badge.isEmpty()) {
        painter.setFont(scaled(base, 1.4, true));
        const QRect badge(area.topLeft(),
                          QSize(painter.fontMetrics().horizontalAdvance(heading.badge) + 2 * line, 2 * line));
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme.tint(theme.*colourOf(heading.sign)));
        painter.drawRoundedRect(badge, line / 3.0, line / 3.0);
        painter.setPen(theme.*colourOf(heading.sign));
        painter.drawText(badge, Qt::AlignCenter, heading.badge);
        area.setLeft(badge.right() + line);
    }
    const auto write = [&](QString text, double scale, const QColor& colour, int mostLines) {
        QFont font = base;
        font.setPixelSize(int(base.pixelSize() * scale));
        font.setBold(top == area.top());
        painter.setFont(font);
        painter.setPen(colour);
        const QFontMetrics metrics = painter.fontMetrics();
        for (; !text.isEmpty() && mostLines > 0 && top + line <= area.bottom() + 1; --mostLines) {
            QString shown = metrics.elidedText(text, Qt::ElideRight, area.width());
            const qsizetype blank = shown.lastIndexOf(' ');
            const bool wraps = shown != text && blank > 0 && mostLines > 1 && top + 2 * line <= area.bottom() + 1;
            painter.drawText(QRect(area.left(), top, area.width(), line), Qt::AlignVCenter | Qt::TextDontClip,
                             wraps ? shown.left(blank) : shown);
            text = wraps ? text.mid(blank + 1) : QString();
            top += line;
        }
    };
    write(heading.title, titleScale, theme.text, 1);
    write(heading.subtitle, 1, theme.muted, 1);
    for (const QString& verdict : heading.verdicts)
        write(verdict, titleScale > 1 ? 1.08 : 1, theme.text, heading.verdicts.size() > 2 ? 1 : 3);
    painter.setFont(base);
    return top;
}

Heading headingOf(const Comparison& comparison) {
    const Banner banner = bannerOf(comparison);
    Heading heading{qs(comparison.a.name + " → " + comparison.b.name),
                    {},
                    {qs(conclusionOf(comparison)).section(". ", 1)},
                    qs(banner.badge),
                    banner.sign};
    for (const std::string& warning : comparison.warnings)
        heading.subtitle += qs(warning) + " ";
    return heading;
}

Picture timelinePicture(const std::shared_ptr<const Scene>& scene, const Viewport& viewport) {
    return {{scene->title, scene->subtitle, scene->verdicts},
            [=](QPainter& painter, const QRect& area, const Theme& theme) {
                paintScene(painter, area, scene, viewport, theme);
            }};
}

Picture flamePicture(const Heading& heading, const Flames& flames) {
    Picture picture{heading, [flames](QPainter& painter, const QRect& whole, const Theme& theme) {
                        const int line = painter.fontMetrics().height();
                        const QRectF area = whole.adjusted(line, 0, -line, -line);
                        const std::vector<FlameBox> unit = layOutFlames(flames, area, 1);
                        const double rows = unit.empty() ? 1 : unit.back().area.bottom() - area.top();
                        // A deep graph gets thinner rows, and in the end loses its labels, but none of its frames.
                        const double row = std::min(line * 1.8, area.height() / rows);
                        QFont font = painter.font();
                        font.setPixelSize(std::clamp(int(row * 0.75), 8, font.pixelSize()));
                        painter.setFont(font);
                        for (const FlameBox& box : layOutFlames(flames, area, row))
                            paintFlame(painter, flames, box, theme);
                        painter.setPen(theme.muted);
                        if (unit.empty())
                            painter.drawText(area, Qt::AlignCenter, "Nothing was sampled.");
                    }};
    if (flames.differential)
        picture.heading.subtitle.prepend(
            "Live heap. Orange grew, blue shrank, grey is within error; a width is both runs together. ");
    return picture;
}

Picture comparisonPicture(const std::shared_ptr<const Comparison>& comparison, const ComparedScenes& shown,
                          const Viewport& viewport) {
    return {headingOf(*comparison), [=](QPainter& painter, QRect area, const Theme& theme) {
                const int line = painter.fontMetrics().height();
                const bool roomy = area.height() > 25 * line;
                if (roomy)
                    area.setBottom(paintFigures(painter, area, *comparison, theme));
                const int width = area.width() / int(shown.scenes.size());
                for (std::size_t i = 0; i < shown.scenes.size(); ++i) {
                    const Scene& scene = *shown.scenes[i];
                    QRect part(area.left() + int(i) * width, area.top(), width, area.height());
                    if (shown.scenes.size() > 1) {
                        const QRect heading(part.left() + line, part.top() + line / 3, width - 2 * line,
                                            (roomy ? 4 : 1) * (line * 5 / 4));
                        paintHeading(painter, heading, {scene.title, scene.subtitle, scene.verdicts}, theme, 1);
                        part.setTop(heading.bottom() + 1);
                    }
                    paintScene(painter, part, shown.scenes[i], shown.viewportFor(i, viewport), theme);
                }
            }};
}

} // namespace tidemark

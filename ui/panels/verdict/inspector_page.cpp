#include "ui/panels/verdict/inspector_page.h"

#include "model/core/text.h"
#include "ui/panels/verdict/source_colours.h"
#include "ui/state/fitted_names.h"
#include "ui/state/qt_text.h"

#include <QPainter>
#include <QRegularExpression>
#include <QUrl>

namespace tidemark {
namespace {

using Look = Page::Row::Look;
constexpr int kBarHeight = 8;
constexpr double kTitleScale = 1.2;
constexpr int kSourceLinesAround = 3;

QString escaped(std::string_view text) {
    return qs(text).toHtmlEscaped();
}

QString span(const char* kind, const QString& html) {
    return html.isEmpty() ? html : QString("<span class='%1'>%2</span>").arg(kind, html);
}

QString table(const QString& rows, const QString& style = {}) {
    return QString("<table width='100%' cellspacing='0' cellpadding='0' style='%1'>%2</table>").arg(style, rows);
}

class PageWriter {
public:
    PageWriter(const Inspected& inspected, const Theme& theme, const QFont& font, int width)
        : m_inspected(inspected), m_theme(theme), m_text(font), m_code(scaled(codeFont(font), 1, true)),
          m_source(scaled(codeFont(font), 0.92)), m_width(width) {}

    QString heading();
    QString section(const Page::Section& section);

    std::vector<LaidOutPage::Target> targets;

private:
    QString link(LaidOutPage::Target target, const QString& html, const QString& toolTip = {});
    QString brokenAtDots(const QString& title) const;
    QString bar(const Page::Row& row, int width) const;
    QString rows(const std::vector<Page::Row>& rows);
    QString source(const Page::Source& source) const;

    const Inspected& m_inspected;
    const Theme& m_theme;
    QFontMetrics m_text;
    QFontMetrics m_code;
    QFontMetrics m_source;
    int m_width;
};

QString PageWriter::link(LaidOutPage::Target target, const QString& html, const QString& toolTip) {
    targets.push_back(std::move(target));
    return QString("<a href='%1' title=\"%2\">%3</a>")
        .arg(QString::number(targets.size() - 1), plainToolTip(toolTip).toHtmlEscaped(), html);
}

/// Qt would break a long name in the middle of a word.
QString PageWriter::brokenAtDots(const QString& title) const {
    static const QRegularExpression steps(R"((?=[.\[ ]))");
    QStringList lines{""};
    for (const QString& step : title.split(steps)) {
        if (!lines.last().isEmpty() && m_code.horizontalAdvance(lines.last() + step) * kTitleScale / 0.94 > m_width)
            lines << "";
        lines.last() += step;
    }
    for (QString& line : lines)
        line = line.toHtmlEscaped();
    return m_inspected.page.group ? lines.join("<br>") : lines.join("");
}

QString PageWriter::heading() {
    const Page& page = m_inspected.page;
    QString steps;
    if (page.previous || page.next)
        steps = (page.previous ? link(*page.previous, "‹&nbsp;Previous") : span("muted", "‹&nbsp;Previous")) +
                "&nbsp;&nbsp;&nbsp;" + (page.next ? link(*page.next, "Next&nbsp;›") : span("muted", "Next&nbsp;›"));
    QStringList facts{qs(page.subtitle), m_inspected.side.isEmpty() ? "" : "in " + m_inspected.side};
    facts.removeAll("");
    QString html = QString("<p class='%1'>%2</p>").arg(page.group ? "name" : "title", brokenAtDots(qs(page.title)));
    if (!facts.isEmpty() || !steps.isEmpty())
        html += table(QString("<tr><td class='muted'>%1</td><td align='right' class='tight'>%2</td></tr>")
                          .arg(facts.join(" · ").toHtmlEscaped(), steps));
    QString labels;
    QString values;
    for (const auto& [label, value, alarming] : page.figures) {
        labels += "<td class='label'>" + escaped(label) + "</td>";
        values += QString("<td class='figure'>%1</td>").arg(alarming ? span("alarm", escaped(value)) : escaped(value));
    }
    return page.figures.empty() ? html
                                : html + table("<tr>" + labels + "</tr><tr>" + values + "</tr>", "margin-top:12px");
}

/// In the colour of its band, or else of the band that the page is about.
QString PageWriter::bar(const Page::Row& row, int width) const {
    const auto* group = row.link ? std::get_if<about::Group>(&*row.link) : nullptr;
    QColor colour = row.link || m_inspected.page.group ? m_theme.series(1) : m_theme.series(Theme::kOther);
    for (const std::string& name : {m_inspected.page.group ? m_inspected.page.title : "", group ? group->name : ""})
        for (const Band& band : m_inspected.scene->bands)
            colour = band.name == qs(name) ? m_theme.series(band.colour) : colour;
    return QString("<img src='bar:%1/%2/%3/%4' width='%1' height='%5'>")
        .arg(width)
        .arg(std::lround(*row.bar * width))
        .arg(colour.rgb())
        .arg(m_theme.series(Theme::kUnattributed).rgb())
        .arg(kBarHeight);
}

QString PageWriter::rows(const std::vector<Page::Row>& rows) {
    static constexpr std::array kClasses{"code", "prose", "own", "foreign"};
    const int gap = m_text.height() / 2;
    int values = 0;
    int names = 0;
    for (const Page::Row& row : rows) {
        values = std::max(values, m_code.horizontalAdvance(qs(row.value)) + gap);
        names = std::max(names, m_code.horizontalAdvance(qs(row.name + "  " + row.note)));
    }
    values = std::min(values, m_width / 2);
    const bool bars = std::ranges::any_of(rows, [](const Page::Row& row) { return row.bar.has_value(); });
    const int barWidth = bars ? std::clamp(m_width - values - names - gap, m_width / 8, m_width / 3) : 0;

    QString html;
    for (const Page::Row& row : rows) {
        const bool ofStack = row.look == Look::Own || row.look == Look::Foreign;
        const QFontMetrics& metrics = row.look == Look::Prose ? m_text : m_code;
        const QString indent = row.depth > 0 ? QString("  ").repeated(std::min(row.depth, 6) - 1) + "└ " : "";
        const QString value = m_code.elidedText(qs(row.value), Qt::ElideLeft, values);
        const int room = m_width - barWidth - (bars ? values : m_code.horizontalAdvance(value)) - 2 * gap -
                         m_code.horizontalAdvance(indent);
        const QString name = fitted(qs(row.name), metrics, room);
        const bool noteFits = metrics.horizontalAdvance(name + " " + qs(row.note)) < room;
        const auto linked = [&](const QString& text) {
            return row.link && !text.isEmpty() ? link(*row.link, text, qs(row.name)) : text;
        };
        const QString shown = span(kClasses.at(std::size_t(row.look)), name.toHtmlEscaped());
        html += QString("<tr><td class='cell'>%1%2 %3</td>")
                    .arg(span("foreign", indent), linked(shown), span("muted", noteFits ? escaped(row.note) : ""));
        if (bars)
            html += QString("<td class='cell' width='%1' valign='middle'>%2</td>")
                        .arg(QString::number(barWidth), row.bar ? bar(row, barWidth) : "");
        html += QString("<td class='cell' align='right' %1>%2</td></tr>")
                    .arg(bars ? QString("width='%1'").arg(values) : "",
                         ofStack ? span(row.look == Look::Own ? "place" : "foreign", value.toHtmlEscaped())
                                 : value.toHtmlEscaped());
        if (!bars) { // Each row divides its width for itself.
            html += "</table><table width='100%' cellspacing='0' cellpadding='0'>";
        }
    }
    return table(html);
}

/// Only a line that has a size may wrap. The others are cut.
QString PageWriter::source(const Page::Source& source) const {
    const SourceExcerpt& excerpt = *source.excerpt;
    std::map<int, QString> lines;
    qsizetype indent = std::numeric_limits<qsizetype>::max();
    for (int number = excerpt.firstLine(); const std::string& line : excerpt.lines) {
        static const QRegularExpression ink("\\S");
        if (std::abs(number - excerpt.line) <= kSourceLinesAround || source.sizes.contains(number))
            if (const qsizetype first = (lines[number] = qs(line).replace('\t', "    ")).indexOf(ink); first >= 0)
                indent = std::min(indent, first);
        ++number;
    }
    const int gutter = m_source.horizontalAdvance("0.00 MiB") + 10;
    const int numbers = m_source.horizontalAdvance(QString::number(excerpt.line + kSourceLinesAround)) + 14;
    const QColor tone = source.freed ? m_theme.good : m_theme.alarm;
    QString html;
    for (const auto& [number, line] : lines) {
        const auto size = source.sizes.find(number);
        const bool sized = size != source.sizes.end();
        const QString shown = line.mid(std::min(indent, line.size()));
        html += QString("<tr bgcolor='%1'><td class='size' align='right' width='%2' style='color:%3'>%4</td>"
                        "<td class='number' align='center' width='%5'>%6</td><td class='source'>%7</td></tr>")
                    .arg(m_theme.tint(tone, !sized                   ? 0
                                            : number == excerpt.line ? 0.12
                                                                     : 0.06)
                             .name(),
                         QString::number(gutter), tone.name(), sized ? qs(formatSize(size->second)) : "",
                         QString::number(numbers), QString::number(number),
                         colouredSource(
                             sized ? shown : m_source.elidedText(shown, Qt::ElideRight, m_width - gutter - numbers - 8),
                             qs(excerpt.file), m_theme));
    }
    return QString("<table width='100%' cellspacing='1' cellpadding='0' bgcolor='%1'><tr><td bgcolor='%2' "
                   "style='padding:4px 0'>%3</td></tr></table>")
        .arg(m_theme.border.name(), m_theme.background.name(), table(html));
}

QString PageWriter::section(const Page::Section& section) {
    QString action;
    if (!section.stack.empty())
        action = link(LaidOutPage::CopyStack{qs(section.stack)}, "Copy stack");
    else if (section.source && m_inspected.filesHere.contains(section.source->line.file))
        action = link(section.source->line, "Open in editor");
    QString html = section.title.empty()
                       ? "<p style='font-size:5px'>&nbsp;</p>"
                       : table(QString("<tr><td class='section'>%1</td><td align='right' class='tight'>%2</td></tr>")
                                   .arg(escaped(section.title), action),
                               "margin-top:16px; margin-bottom:4px");
    if (!section.rows.empty())
        html += rows(section.rows);
    if (section.source && section.source->excerpt)
        html += source(*section.source);
    for (const std::string_view remark :
         section.remark.empty() ? std::vector<std::string_view>() : split(section.remark, '\n'))
        html += "<p class='remark'>" + escaped(remark) + "</p>";
    return html;
}

} // namespace

LaidOutPage layOutPage(const Inspected& inspected, const Theme& theme, const QFont& font, int width) {
    const auto points = [&](double scale) { return QString::number(font.pointSizeF() * scale) + "pt"; };
    QString html = QString(R"(<style>
        p { margin-top: 0; margin-bottom: 1px; }
        a { text-decoration: none; color: %2; }
        .name, .code, .own, .foreign, .place, .source, .size, .number { font-family: 'JetBrains Mono', monospace; font-size: %5; }
        .name, .title { font-size: %6; font-weight: 700; }
        .figure { font-size: %6; font-weight: 600; white-space: nowrap; }
        .label { font-size: %7; }
        .section { font-weight: 600; }
        .size { font-weight: 700; padding-right: 4px; }
        .cell { white-space: pre; padding-top: 2px; padding-bottom: 2px; }
        .tight { white-space: nowrap; }
        .source { white-space: pre-wrap; }
        .source, .size, .number { font-size: %7; }
        .own { color: %4; }
        .place { color: %2; }
        .alarm { color: %3; }
        .remark { margin-top: 3px; font-size: %5; }
        .muted, .foreign, .number, .label, .remark { color: %1; }
    </style>)")
                       .arg(theme.muted.name(), theme.accent.name(), theme.alarm.name(), theme.text.name(),
                            points(0.94), points(kTitleScale), points(0.86));
    if (!inspected.run)
        return {html + "<p class='muted'>Reading the run…</p>", {}};
    PageWriter writer(inspected, theme, font, width);
    html += writer.heading();
    for (const Page::Section& section : inspected.page.sections)
        html += writer.section(section);
    return {html, std::move(writer.targets)};
}

QImage barNamed(const QUrl& name, double pixelRatio) {
    const QStringList parts = name.path().split('/');
    QImage image(QSize(parts.value(0).toInt(), kBarHeight) * pixelRatio, QImage::Format_ARGB32_Premultiplied);
    image.setDevicePixelRatio(pixelRatio);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    for (const auto& [length, colour] : {std::pair(0, 3), std::pair(1, 2)}) {
        painter.setBrush(QColor(QRgb(parts.value(colour).toUInt())));
        painter.drawRoundedRect(QRect(0, 0, parts.value(length).toInt(), kBarHeight), 3, 3);
    }
    return image;
}

} // namespace tidemark

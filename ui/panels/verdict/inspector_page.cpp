#include "ui/panels/verdict/inspector_page.h"

#include "model/analysis/diagnosis/folding.h"
#include "model/analysis/wording/explanation_words.h"
#include "model/analysis/wording/finding_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "ui/panels/verdict/source_colours.h"
#include "ui/state/qt_text.h"
#include <QRegularExpression>

namespace tidemark {
namespace {

constexpr std::size_t kMostFindings = 5;
constexpr std::size_t kMostFrames = 20;

QString escaped(std::string_view text) {
    return qs(printable(text)).toHtmlEscaped();
}

QString link(const QString& target, const QString& html) {
    return QString("<a href='%1'>%2</a>").arg(target, html);
}

QString row(const QString& left, const QString& right = {}, const QString& style = {}) {
    return QString("<table width='100%' cellspacing='0' cellpadding='1' %3><tr><td>%1</td>"
                   "<td align='right' style='white-space:nowrap'>%2</td></tr></table>")
        .arg(left, right, style);
}

QString section(const QString& title, const QString& action = {}) {
    return row("<b>" + title + "</b>", action, "style='margin-top:12px; margin-bottom:2px'");
}

QString paragraph(std::string_view text, const char* kind = "muted") {
    return QString("<p class='%1'>%2</p>").arg(kind, escaped(text));
}

/// Only the line itself may wrap. The others are cut at `columns`.
QString sourcePart(const Inspected& inspected, const Theme& theme, int columns) {
    const SourceExcerpt& source = inspected.realSource ? *inspected.realSource : *inspected.explanation->source;
    qsizetype indent = std::numeric_limits<qsizetype>::max();
    QStringList lines;
    for (const std::string& line : source.lines) {
        lines << qs(line).replace('\t', "    ");
        static const QRegularExpression ink("\\S");
        if (const qsizetype first = lines.last().indexOf(ink); first >= 0)
            indent = std::min(indent, first);
    }
    QString html =
        section(escaped(baseName(source.file)),
                inspected.sourceIsHere ? link(inspector_link::kEditor, "Open in editor") : "") +
        QString("<table width='100%' cellspacing='0' cellpadding='1' bgcolor='%1'>").arg(theme.background.name());
    for (int number = source.firstLine(); const QString& line : std::as_const(lines)) {
        const QString shown = line.mid(std::min(indent, line.size()));
        const bool guilty = number == source.line;
        html +=
            QString("<tr %1><td class='number' align='right' width='40'>%2&nbsp;</td><td class='source'>%3</td></tr>")
                .arg(guilty ? "bgcolor='" + QString(theme.dark ? "#47292c" : "#fbe4e1") + "'" : "",
                     (guilty ? "▶" : "") + QString::number(number),
                     colouredSource(guilty || shown.size() <= columns ? shown : shown.left(columns - 1) + "…",
                                    qs(source.file), theme));
        ++number;
    }
    return html + "</table>";
}

QString stackPart(const Run& run, const ShownStack& stack, bool first) {
    QString html = first ? section("Allocated at", link(inspector_link::kCopyStack, "Copy stack")) : section("And at");
    html += paragraph(stackHeading(run, stack));
    for (const ShownFrame& frame : std::span(stack.frames).first(std::min(stack.frames.size(), kMostFrames))) {
        const std::size_t blank = frame.line > 0 ? frame.label.rfind(' ') : std::string::npos;
        const QString name = escaped(shortened(frameWords(frame).substr(0, blank), 70));
        html += row(QString("<span class='%1'>%2</span>").arg(frame.own ? "own" : "foreign", name),
                    blank == std::string::npos
                        ? ""
                        : QString("<span class='%1'>%2</span>")
                              .arg(frame.own ? "place" : "foreign", escaped(baseName(frame.label.substr(blank + 1)))));
    }
    return html;
}

QString groupPart(const Inspected& inspected, const Theme& theme, int columns) {
    const Run& run = *inspected.run;
    const Explanation& group = *inspected.explanation;
    QString html = "<p class='name'>" + escaped(group.figures.name) + "</p>" + paragraph(summaryOf(run, group));
    if (group.stacksApart)
        html += paragraph(kStacksAreApart);
    if (group.source) // First, since it is what one came for, and must be on a small screen too.
        html += sourcePart(inspected, theme, columns);
    if (!group.chain.empty())
        html += section("Kept alive by");
    for (int depth = 0; const std::string& step : group.chain) {
        html += QString("<p class='code' style='margin-left:%1px'>%2%3</p>")
                    .arg(QString::number(std::max(0, depth - 1) * 10), depth > 0 ? "└ " : "", escaped(step));
        ++depth;
    }
    if (!group.contents.empty())
        html += section(group.dimension == Dimension::Type ? "Held by" : "Contains");
    for (const GroupFigures& part : group.contents)
        html += row("<span class='code'>" + escaped(shortened(part.name, 80)) + "</span>", qs(formatSize(part.bytes)));
    if (group.lines.size() > 1) {
        html += section("Made at");
        for (const auto& [share, line] : lineShares(group))
            html += row("<span class='code'>" + escaped(shortened(line, 80)) + "</span>", escaped(share));
    }
    for (const ShownStack& stack : group.stacks)
        html += stackPart(run, stack, &stack == &group.stacks.front());
    if (!group.source && (isFromStacks(group.dimension) || isCounted(group.dimension)))
        html += section("Source") + paragraph(whyNoSource(run, group));
    return html;
}

QString runPart(const Run& run, const Report& report, const Theme& theme, bool inDetail) {
    QString html = section("The verdict in full") + paragraph(summaryOf(run, report), "plain");
    const std::vector<const Finding*> shown = shownOf(report.findings);
    if (!shown.empty())
        html += section("Also in this run");
    for (const Finding* finding : std::span(shown).first(std::min(shown.size(), kMostFindings))) {
        const auto words = wordsFor(run, *finding);
        const std::string moment = run.info.moment(finding->when.from);
        html += row(QString("<span style='color:%1'>■</span> ").arg(theme.of(finding->kind()).name()) +
                        link(inspector_link::kFinding + QString::number(finding - report.findings.data()),
                             escaped(words.title)),
                    words.title.ends_with(moment) ? "" : "<span class='muted'>" + escaped(moment) + "</span>");
        html += inDetail ? paragraph(words.summary, "detail") : "";
    }
    if (shown.size() > kMostFindings)
        html += paragraph(std::to_string(shown.size() - kMostFindings) + " more are under Events.");
    if (const std::vector<std::string> unseen = blindSpots(run, report); !unseen.empty()) {
        html += section("Not seen");
        for (const std::string& text : unseen)
            html += paragraph(text);
    }
    return html;
}

} // namespace

QString inspectorPage(const Inspected& inspected, const Theme& theme, int columns) {
    const QString style = QString(R"(<style>
        p { margin-top: 1px; margin-bottom: 2px; }
        a { text-decoration: none; color: %2; }
        .name { font-family: monospace; font-size: large; font-weight: bold; }
        .code, .own, .foreign, .place, .source, .number { font-family: monospace; }
        .source { white-space: pre-wrap; }
        .own { font-weight: bold; }
        .place { color: %2; }
        .detail { margin-left: 16px; margin-bottom: 8px; }
        .muted, .detail, .foreign, .number { color: %1; }
    </style>)")
                              .arg(theme.muted.name(), theme.accent.name());
    if (!inspected.run)
        return style + paragraph("Reading the run…");
    return style + (inspected.side.isEmpty() ? "" : paragraph("In " + inspected.side.toStdString())) +
           (inspected.explanation ? groupPart(inspected, theme, columns) : QString()) +
           runPart(*inspected.run, *inspected.report, theme, !inspected.explanation);
}

} // namespace tidemark

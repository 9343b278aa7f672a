#include "ui/panels/text_panels.h"

#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "model/formats/export/report_text.h"
#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

#include <QTextBlock>

namespace tidemark {
namespace {

QPlainTextEdit* makeTextPanel(const QString& name) {
    auto* panel = new QPlainTextEdit;
    panel->setObjectName(name);
    panel->setAccessibleName(name);
    panel->setReadOnly(true);
    panel->setTabChangesFocus(true);
    panel->setFrameShape(QFrame::NoFrame);
    panel->document()->setDocumentMargin(10);
    return panel;
}

constexpr int kMostLinesShown = 20'000;

/// The panel has the last lines of this.
using ShownLog = std::shared_ptr<const std::vector<LogLine>>;

void showLog(QPlainTextEdit& panel, const Run& run, ShownLog& shown) {
    if (run.log == shown)
        return;
    const std::span<const LogLine> lines = *run.log;
    const auto isSame = [](const LogLine& a, const LogLine& b) { return a.time == b.time && a.text == b.text; };
    const bool goesOn =
        shown && shown->size() <= lines.size() && std::ranges::equal(*shown, lines.first(shown->size()), isSame);
    if (!goesOn)
        panel.clear();
    const std::span fresh = lines.subspan(goesOn ? shown->size() : 0);
    QStringList texts;
    for (const LogLine& line : fresh.last(std::min<std::size_t>(fresh.size(), kMostLinesShown)))
        texts << (line.time ? qs(run.info.moment(*line.time)) + "  " : "") +
                     qs(withDirectionEscaped(validUtf8(withoutTerminalCodes(line.text)))).remove('\r');
    if (!texts.isEmpty())
        panel.appendPlainText(texts.join('\n'));
    shown = run.log;
}

void goToMoment(QPlainTextEdit& panel, const ShownLog& shown, Time moment) {
    if (!shown || shown->empty() || !shown->back().time)
        return;
    const auto later = shown->end() - std::ranges::lower_bound(*shown, std::optional(moment), {}, &LogLine::time);
    panel.setTextCursor(
        QTextCursor(panel.document()->findBlockByNumber(std::max(0, panel.blockCount() - std::max(1, int(later))))));
    panel.centerCursor();
}

QString detailsOf(const RunSession& session) {
    const Run& run = *session.snapshot().run;
    const bool isOfDumps = run.dumps() > 0;
    QStringList lines{(isOfDumps ? "Of: " : "Command: ") + qs(printable(run.info.command)),
                      "Recorded: " + qs(describeRun(run))};
    if (!isOfDumps)
        lines.append("One reading every " + qs(formatDuration(run.info.interval)));
    lines.append("File: " + session.path() + ", " + qs(formatSize(session.snapshot().fileSize)));
    if (!run.info.endReason.empty())
        lines.append("The recording ended: " + qs(printable(run.info.endReason)));
    const MetricInfo& metric = infoOf(session.snapshot().scene->metric);
    if (!isOfDumps)
        lines.append(QString("%1: %2").arg(metric.label, metric.meaning));
    for (const std::string& note : run.textsOf(event::kNote))
        lines.append(qs(withoutCommands(printable(note))));
    return lines.join('\n');
}

} // namespace

QPlainTextEdit* makeOutputPanel(RunSession& session) {
    QPlainTextEdit* panel = makeTextPanel("Output");
    panel->setFont(codeFont(panel->font()));
    panel->setMaximumBlockCount(kMostLinesShown);
    panel->setPlaceholderText("Nothing printed. Output is kept for programs that are launched from this window. For a "
                              "log, use the File menu.");
    const auto shown = std::make_shared<ShownLog>();
    QObject::connect(&session, &RunSession::updated, panel,
                     [panel, &session, shown] { showLog(*panel, *session.snapshot().run, *shown); });
    QObject::connect(&session.view(), &ViewState::selectionChanged, panel, [panel, &session, shown] {
        if (const auto selection = session.view().viewport().selection)
            goToMoment(*panel, *shown, selection->from);
    });
    return panel;
}

QPlainTextEdit* makeDetailsPanel(RunSession& session) {
    QPlainTextEdit* panel = makeTextPanel("Run details");
    QObject::connect(&session, &RunSession::updated, panel, [panel, &session] {
        const QString details = detailsOf(session);
        if (details != panel->toPlainText() && !panel->textCursor().hasSelection())
            panel->setPlainText(details);
    });
    return panel;
}

} // namespace tidemark

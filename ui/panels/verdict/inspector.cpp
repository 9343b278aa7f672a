#include "ui/panels/verdict/inspector.h"

#include "model/analysis/wording/explanation_words.h"
#include "model/core/text.h"
#include "ui/panels/verdict/inspector_page.h"
#include "ui/state/qt_text.h"

#include <QApplication>
#include <QClipboard>
#include <QInputDialog>
#include <QProcess>
#include <QScrollBar>
#include <QSettings>

namespace tidemark {
namespace {

constexpr const char* kEditorKey = "editor";

/// No shell is involved, so a file's name stays one argument whatever it holds.
void openInEditor(QWidget* parent, const ShownFrame& frame) {
    QStringList words = QProcess::splitCommand(QSettings().value(kEditorKey).toString());
    words.replaceInStrings("{line}", QString::number(frame.line));
    words.replaceInStrings("{file}", QFile::decodeName(frame.file.c_str()));
    if (words.isEmpty() || !QProcess::startDetached(words.front(), words.mid(1)))
        chooseEditor(parent, [parent, frame] { openInEditor(parent, frame); });
}

} // namespace

void chooseEditor(QWidget* parent, const std::function<void()>& then) {
    auto* dialog = new QInputDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Editor");
    dialog->setLabelText("An installed command that opens a file at a line, such as\ncode --goto {file}:{line}");
    dialog->setComboBoxEditable(true);
    dialog->setComboBoxItems({"code --goto {file}:{line}", "kate --line {line} {file}", "gedit +{line} {file}",
                              "emacsclient -n +{line} {file}", "x-terminal-emulator -e vi +{line} {file}"});
    if (const QVariant kept = QSettings().value(kEditorKey); kept.isValid())
        dialog->setTextValue(kept.toString());
    QObject::connect(dialog, &QInputDialog::textValueSelected, parent, [then](const QString& command) {
        QSettings().setValue(kEditorKey, command);
        if (then)
            then();
    });
    dialog->open();
}

Inspector::Inspector() {
    setObjectName("Inspector");
    setAccessibleName("Inspector");
    setFrameShape(QFrame::NoFrame);
    setOpenLinks(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(15 * fontMetrics().height());
    document()->setDocumentMargin(12);
    connect(&m_inspection, &Inspection::answered, this, &Inspector::refresh);
    connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) { follow(url.toString()); });
    refresh();
}

void Inspector::changeEvent(QEvent* event) {
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange)
        refresh();
}

void Inspector::resizeEvent(QResizeEvent* event) {
    QTextBrowser::resizeEvent(event);
    refresh();
}

void Inspector::refresh() {
    constexpr int kAroundSource = 84; // The margins, the line numbers and the scroll bar.
    const qreal letter = QFontMetricsF(QFont("monospace", font().pointSize())).horizontalAdvance('m');
    const QString page = inspectorPage(m_inspection.inspected(), Theme::current(),
                                       std::max(12, int((width() - kAroundSource) / letter)));
    const Inspected& inspected = m_inspection.inspected();
    const QString subject = inspected.explanation ? qs(printable(inspected.explanation->figures.name)) : "";
    const bool sameSubject = subject == accessibleDescription();
    if (page == m_page || (sameSubject && textCursor().hasSelection() && inspected.run && inspected.run->info.live))
        return;
    const int position = sameSubject ? verticalScrollBar()->value() : 0;
    setAccessibleDescription(subject);
    setHtml(m_page = page);
    verticalScrollBar()->setValue(position);
}

void Inspector::follow(const QString& link) {
    const Inspected& inspected = m_inspection.inspected();
    if (const std::size_t number = link.section('/', 1).toUInt(); link.startsWith(inspector_link::kFinding)) {
        if (number < inspected.report->findings.size())
            Q_EMIT findingClicked(inspected.report->findings[number].when);
    } else if (!inspected.explanation || inspected.explanation->stacks.empty()) {
        return;
    } else if (link == inspector_link::kCopyStack) {
        QStringList lines;
        for (const ShownFrame& frame : inspected.explanation->stacks.front().frames)
            lines << qs(frameWords(frame));
        QApplication::clipboard()->setText(lines.join('\n') + '\n');
    } else if (inspected.sourceIsHere) {
        openInEditor(this, *inspected.explanation->line);
    }
}

} // namespace tidemark

#include "ui/panels/verdict/inspector.h"

#include "model/core/text.h"
#include "ui/panels/icons.h"
#include "ui/panels/verdict/inspector_page.h"
#include "ui/state/qt_text.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QInputDialog>
#include <QKeyEvent>
#include <QProcess>
#include <QScrollBar>
#include <QSettings>
#include <QShortcut>
#include <QToolButton>

namespace tidemark {
namespace {

constexpr const char* kEditorKey = "editor";
constexpr int kPageMargin = 14;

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
    setStyleSheet("QTextBrowser { background: transparent; }");
    setOpenLinks(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setMinimumWidth(17 * fontMetrics().height());
    QFont unshaped = font();
    unshaped.setStyleStrategy(QFont::PreferNoShaping); // Ligatures would change how code reads.
    setFont(unshaped);
    document()->setDocumentMargin(kPageMargin);
    connect(&m_inspection, &Inspection::answered, this, &Inspector::refresh);
    connect(this, &QTextBrowser::anchorClicked, this, &Inspector::follow);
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

/// A page's only pictures are its bars, so nothing is ever read from a file.
QVariant Inspector::loadResource(int, const QUrl& name) {
    return barNamed(name, devicePixelRatioF());
}

void Inspector::refresh() {
    const Inspected& inspected = m_inspection.inspected();
    LaidOutPage page = layOutPage(inspected, Theme::current(), font(),
                                  width() - 2 * kPageMargin - verticalScrollBar()->sizeHint().width());
    const bool sameSubject = std::exchange(m_subject, inspected.subject) == inspected.subject;
    if (sameSubject && textCursor().hasSelection() && inspected.run && inspected.run->info.live)
        return;
    if (std::exchange(m_shown, std::move(page)).html == m_shown.html)
        return;
    const int position = sameSubject ? verticalScrollBar()->value() : 0;
    setAccessibleDescription(qs(inspected.page.title));
    setHtml(m_shown.html);
    verticalScrollBar()->setValue(position);
}

void Inspector::follow(const QUrl& link) {
    const LaidOutPage::Target target = m_shown.targets.at(link.toString().toUInt());
    if (const auto* subject = std::get_if<Subject>(&target))
        Q_EMIT asked(*subject);
    else if (const auto* stack = std::get_if<LaidOutPage::CopyStack>(&target))
        QApplication::clipboard()->setText(stack->text);
    else
        openInEditor(this, std::get<ShownFrame>(target));
}

InspectorPanel::InspectorPanel(ViewState& view) : m_view(view) {
    setAttribute(Qt::WA_StyledBackground);
    setProperty("aside", true);
    auto* top = new QHBoxLayout;
    top->setContentsMargins(10, 8, kPageMargin, 0);
    top->setSpacing(2);
    const auto addStep = [&](const QString& name, const QKeySequence& keys, void (ViewState::*go)(),
                             bool (ViewState::*can)() const) {
        auto* button = new QToolButton;
        button->setObjectName(name);
        button->setAccessibleName(name);
        button->setIcon(iconNamed(name.toLower(), &Theme::text));
        button->setShortcut(keys);
        button->setToolTip(name + " (" + keys.toString() + ")");
        button->setProperty("quiet", true);
        button->setEnabled(false);
        connect(button, &QToolButton::clicked, &view, go);
        connect(&view, &ViewState::subjectChanged, button, [&view, button, can] { button->setEnabled((view.*can)()); });
        top->addWidget(button);
    };
    addStep("Back", QKeySequence("Alt+Left"), &ViewState::back, &ViewState::canGoBack);
    addStep("Forward", QKeySequence("Alt+Right"), &ViewState::forward, &ViewState::canGoForward);
    m_search->setObjectName("find");
    m_search->setAccessibleName("Search this run");
    m_search->setPlaceholderText("Search this run (Ctrl+F)");
    m_search->setClearButtonEnabled(true);
    m_search->setStyleSheet("QLineEdit { padding: 3px 6px; }");
    top->addSpacing(4);
    top->addWidget(m_search);

    m_page = new Inspector;
    m_findLine = new QPushButton(iconNamed("stacks", &Theme::accent), "Find the line");
    m_findLine->setObjectName("findLine");
    m_findLine->setToolTip("Nothing here says where this is allocated. This records stacks from now on.");
    m_findLine->setStyleSheet(QString("QPushButton { margin: 10px %1px 0 %1px; font-weight: 600; }").arg(kPageMargin));
    m_findLine->hide();
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(top);
    column->addWidget(m_findLine);
    column->addWidget(m_page, 1);

    connect(new QShortcut(QKeySequence::Find, this), &QShortcut::activated, m_search, [this] {
        m_search->setFocus();
        m_search->selectAll();
    });
    connect(m_search, &QLineEdit::textChanged, this, &InspectorPanel::search);
    connect(m_search, &QLineEdit::returnPressed, this, [this] {
        const Inspected& found = inspection().inspected();
        if (std::holds_alternative<about::Search>(found.subject) && !found.page.sections.empty())
            follow(Subject(*found.page.sections.front().rows.front().link));
    });
    connect(m_page, &Inspector::asked, this, &InspectorPanel::follow);
    connect(&inspection(), &Inspection::answered, this, &InspectorPanel::offerToFindLine);
    connect(m_findLine, &QPushButton::clicked, this, &InspectorPanel::findLineClicked);
}

void InspectorPanel::setCanFindLine(bool can) {
    m_canFindLine = can;
    offerToFindLine();
}

void InspectorPanel::offerToFindLine() {
    m_findLine->setVisible(m_canFindLine && inspection().inspected().page.lacksLine);
}

void InspectorPanel::search(const QString& text) {
    Q_EMIT searched(text.trimmed());
    if (!text.trimmed().isEmpty())
        m_view.ask(about::Search{text.trimmed().toStdString()});
    else if (std::holds_alternative<about::Search>(m_view.subject()))
        m_view.back();
}

void InspectorPanel::follow(const Subject& subject) {
    m_view.ask(subject);
    if (!std::holds_alternative<about::Search>(subject))
        m_search->clear();
}

void InspectorPanel::keyPressEvent(QKeyEvent* event) {
    event->key() == Qt::Key_Escape && !m_search->text().isEmpty() ? m_search->clear() : QWidget::keyPressEvent(event);
}

} // namespace tidemark

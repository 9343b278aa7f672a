// The main window's menus and status lines.
#include "ui/windows/main_window.h"

#include "model/core/text.h"
#include "model/core/version.h"
#include "ui/panels/icons.h"
#include "ui/state/qt_text.h"
#include "ui/windows/dialogs/mark_editing.h"
#include "ui/windows/dialogs/prometheus_dialog.h"
#include "ui/windows/dialogs/rules_dialog.h"
#include "ui/windows/messages.h"

#include <QApplication>
#include <QBoxLayout>
#include <QMenuBar>
#include <QSettings>
#include <QToolButton>

namespace tidemark {

template <typename Perform>
QAction* MainWindow::add(QMenu* menu, const char* name, const QString& text, const QKeySequence& keys,
                         const Perform& perform) {
    QAction* action = menu->addAction(text, keys, this, perform);
    action->setObjectName(name);
    action->setIconText(QString(text).remove('&'));
    return action;
}

void MainWindow::buildFileMenu(QMenu& menu) {
    QMenu* file = &menu;
    add(file, "open", "&Open…", QKeySequence::Open, [this] {
        chooseFiles("Open a run, or several to compare", [this](const QStringList& paths) {
            closeRun();
            openTogether(paths);
        });
    });
    m_compare = add(file, "compare", "Co&mpare…", QKeySequence("Ctrl+Shift+O"), [this] {
        chooseFiles(m_session || m_comparison ? "Compare with" : "Choose two runs to compare",
                    [this](const QStringList& paths) { compareWith(paths); });
    });
    add(file, "rank", "Ran&k replicas…", {}, [this] {
        chooseFiles("Choose the runs of a service's replicas",
                    [this](const QStringList& paths) { paths.size() > 1 ? rank(paths) : open(paths.front()); });
    });
    m_runActions << add(file, "compareRanges", "Compare &ranges", QKeySequence("Ctrl+R"),
                        [this] { compareSelection(); });
    m_runActions << add(file, "layLog", "Lay a &log along the run…", {}, [this] {
        chooseFiles("Choose a log with times", [this](const QStringList& paths) {
            if (m_session)
                m_session->layLogs(paths);
        });
    });
    add(file, "prometheus", "Import from &Prometheus…", {},
        [this] { askPrometheus(this, [this](const QString& path) { open(path); }); });
    file->addSeparator();
    m_runActions << add(file, "saveAs", "Save &as…", QKeySequence("Ctrl+Shift+S"), [this] { saveAs(); });
    QMenu* exports = file->addMenu("&Export");
    m_export = exports->menuAction();
    add(exports, "export", "&Picture…", QKeySequence("Ctrl+E"), [this] { exportPicture(); });
    add(exports, "exportPage", "&Web page…", QKeySequence("Ctrl+Shift+E"), [this] { exportPage(); });
    add(exports, "copyReport", "Cop&y the report as Markdown", QKeySequence("Ctrl+Shift+C"), [this] { copyReport(); });
    exports->addSeparator();
    for (const Exporter& exporter : kExporters)
        m_runActions << add(exports, exporter.key, exporter.label + QString("…"), {},
                            [this, &exporter] { exportData(exporter); });
    m_mprofMenu = file->addMenu("This mpro&f file's MEM lines");
    for (const bool included : {true, false})
        m_mprofMenu->addAction(included ? "&Include the children (mprof -C)" : "Are the &parent alone", this,
                               [this, included] { open(m_session->path(), false, {.memIncludesChildren = included}); });
    file->addSeparator();
    add(file, "close", "&Close window", QKeySequence("Ctrl+W"), [this] { close(); });
    add(file, "quit", "&Quit", QKeySequence("Ctrl+Q"), [] { QApplication::closeAllWindows(); });
}

void MainWindow::buildRecordMenu(QMenu& menu) {
    const auto asButton = [this](QAction* action, const QString& text, const QString& icon) {
        action->setIcon(iconNamed(icon));
        action->setIconVisibleInMenu(false);
        action->setToolTip(action->iconText() +
                           (action->shortcut().isEmpty() ? "" : " (" + action->shortcut().toString() + ")"));
        action->setIconText(text);
        m_runButtons << action;
    };
    add(&menu, "attachPage", "&Attach…", QKeySequence("Ctrl+N"), [this] { showStartPage().focusAttach(); });
    add(&menu, "launchPage", "&Launch…", QKeySequence("Ctrl+L"), [this] { showStartPage().focusLaunch(); });
    m_runActions << add(&menu, "nextStep", "Take the &next step", QKeySequence("Ctrl+Return"),
                        [this] { takeNextStep(); });
    m_again = add(&menu, "runAgain", "&Run again and compare", Qt::Key_F5, [this] { recordAgain(NextStep::RunAgain); });
    menu.addSeparator();
    m_liveActions << add(&menu, "stop", "&Stop recording", QKeySequence("Ctrl+."),
                         [this] { send(request::kStop, livePaths()); });
    m_startStacks = add(&menu, "startStacks", "Start recording s&tacks", QKeySequence("Ctrl+T"),
                        [this] { send(request::kStartStacks, livePaths()); });
    m_liveActions << add(&menu, "countObjects", "&Count objects now", QKeySequence("Ctrl+K"),
                         [this] { send(request::kCountObjects, livePaths()); });
    m_endTarget =
        add(&menu, "endTarget", "&End the program (SIGTERM)", {}, [this] { send(request::kEndTarget, livePaths()); });
    QAction* mark = add(&menu, "mark", "Add &mark…", QKeySequence("Ctrl+M"), [this] {
        const auto& selection = m_session->view().viewport().selection;
        addMarkAt(selection ? selection->from : m_session->snapshot().run->info.duration);
    });
    m_runActions << mark;
    asButton(m_export, "Export", "export");
    asButton(m_compare, "Compare", "compare");
    asButton(mark, "Mark", "flag");
    asButton(m_liveActions.last(), "Count now", "count");
    m_stacksButton = new QAction(m_startStacks->iconText(), this);
    connect(m_stacksButton, &QAction::triggered, m_startStacks, &QAction::trigger);
    asButton(m_stacksButton, "Start stacks", "stacks");
}

void MainWindow::buildMenus() {
    setContextMenuPolicy(Qt::NoContextMenu);
    buildFileMenu(*menuBar()->addMenu("&File"));
    buildRecordMenu(*menuBar()->addMenu("&Record"));
    m_recording->setObjectName("recording");
    auto* status = new QWidget;
    auto* row = new QHBoxLayout(status);
    row->setContentsMargins(0, 0, 12, 0);
    row->setSpacing(16);
    row->addWidget(m_message);
    row->addWidget(m_recording);
    menuBar()->setCornerWidget(status);
    buildViewMenu(*menuBar()->addMenu("&View"));
    add(menuBar()->addMenu("&Help"), "help", "&About, mouse and keys", QKeySequence::HelpContents,
        [this] { showHelp(); });

    auto* runs = new QToolButton;
    runs->setDefaultAction(m_showRuns);
    runs->setProperty("quiet", true);
    runs->setFixedHeight(fontMetrics().height() + 4);
    runs->setStyleSheet("padding: 0 4px");
    menuBar()->setCornerWidget(runs, Qt::TopLeftCorner);
}

void MainWindow::buildViewMenu(QMenu& menu) {
    m_showRuns = add(&menu, "showRuns", "The list of &runs", Qt::Key_F9, [this] { m_sidebar->list().setFocus(); });
    m_showRuns->setIcon(iconNamed("runs"));
    m_showRuns->setIconVisibleInMenu(false);
    m_showRuns->setCheckable(true);
    m_showRuns->setChecked(true);
    connect(m_showRuns, &QAction::toggled, m_sidebar, &QWidget::setVisible);
    menu.addSeparator();
    m_runActions << menu.addAction("Show the &whole run", QKeySequence("Ctrl+0"), this,
                                   [this] { m_session->view().zoomTo({}); });
    m_runActions << menu.addAction("Go to the &peak", QKeySequence("Ctrl+P"), this, [this] {
        if (const auto& peak = m_session->snapshot().scene->peak) {
            m_session->view().select(TimeRange{peak->at.time, peak->at.time});
            m_session->view().zoomTo({});
        }
    });
    QAction* strip = add(&menu, "strip", "&Swap and pressure", QKeySequence("Ctrl+I"), [this] {
        m_session->view().editOptions([](SceneOptions& options) { options.strip = !options.strip; });
    });
    strip->setCheckable(true);
    connect(&menu, &QMenu::aboutToShow, strip, [this, strip] {
        strip->setChecked(m_session && m_session->snapshot() && m_session->snapshot().scene->showsPressure);
    });
    m_runActions << strip;
    QAction* activity = add(&menu, "activity", "CPU, &threads and descriptors", QKeySequence("Ctrl+Shift+I"), [this] {
        m_session->view().editOptions([](SceneOptions& options) { options.activity = !options.activity; });
    });
    activity->setCheckable(true);
    connect(&menu, &QMenu::aboutToShow, activity,
            [this, activity] { activity->setChecked(m_session && m_session->view().options().activity); });
    m_runActions << activity;
    menu.addSeparator();
    QAction* edit = menu.addAction("Edit my &groups…", QKeySequence("Ctrl+G"), this,
                                   [this] { editGroupRules(m_view.get(), *m_session); });
    edit->setObjectName("editRules");
    QAction* use = menu.addAction("&Use my groups", this, [this](bool on) { useGroupRules(*m_session, on); });
    use->setObjectName("useRules");
    use->setCheckable(true);
    connect(&menu, &QMenu::aboutToShow, use,
            [this, use] { use->setChecked(m_session && !m_session->view().options().rules.empty()); });
    m_runActions << edit << use;
    menu.addSeparator();
    menu.addAction("Choose an &editor…", this, [this] { chooseEditor(this); });
    QAction* dark = menu.addAction("&Dark theme", QKeySequence("Ctrl+D"), this, [] {
        applyTheme(!Theme::current().dark);
        QSettings().setValue("dark", Theme::current().dark);
    });
    dark->setCheckable(true);
    connect(&menu, &QMenu::aboutToShow, dark, [dark] { dark->setChecked(Theme::current().dark); });
}

QWidget* MainWindow::makeWaitingPage() {
    auto* page = new QWidget;
    auto* cancel = new QPushButton("Cancel");
    connect(cancel, &QPushButton::clicked, this, &MainWindow::closeRun);
    m_progress->setFixedWidth(320);
    auto* column = new QVBoxLayout(page);
    column->addStretch();
    for (QWidget* part : std::initializer_list<QWidget*>{plainLabel("Opening the run…"), m_progress, cancel})
        column->addWidget(part, 0, Qt::AlignHCenter);
    column->addStretch();
    return page;
}

void MainWindow::showStatus(QLabel& label, const QString& text) {
    if (label.text() == text)
        return;
    label.setText(text);
    menuBar()->setCornerWidget(label.parentWidget()); // Nothing else makes the bar lay its corner out again.
}

void MainWindow::updateControls() {
    const Snapshot snapshot = m_session ? m_session->snapshot() : Snapshot();
    for (QAction* action : std::as_const(m_runActions))
        action->setEnabled(bool(snapshot));
    const bool live = m_session && m_session->live();
    for (QAction* action : std::as_const(m_liveActions))
        action->setVisible(!livePaths().isEmpty());
    m_again->setEnabled(snapshot && !live && !snapshot.run->info.imported() && !snapshot.run->processes.empty());
    const Comparison* comparison = m_comparison ? m_comparison->session().compared().comparison.get() : nullptr;
    m_export->setEnabled(snapshot || comparison);
    for (QAction* action : m_export->menu()->actions())
        if (!m_runActions.contains(action))
            action->setEnabled(m_export->isEnabled());
    m_startStacks->setVisible(live && !snapshot.run->has(Metric::Heap));
    // The agent sees only the native side of a runtime that has a heap of its own.
    m_stacksButton->setVisible(m_startStacks->isVisible() && snapshot.run->runtimeOf(ProcessId::Tree).empty());
    const Run* recorded = live                                         ? snapshot.run.get()
                          : comparison && comparison->b.run->info.live ? comparison->b.run.get()
                                                                       : nullptr;
    m_endTarget->setEnabled(recorded && recorded->info.source == "run");
    m_mprofMenu->menuAction()->setVisible(snapshot && !snapshot.isRunFile && snapshot.run->info.source == "mprof" &&
                                          isTree(*snapshot.run));
    const QString name = snapshot ? QFileInfo(m_session->path()).fileName() : QString();
    setWindowTitle(snapshot     ? name + " – Tidemark"
                   : comparison ? headingOf(*comparison).title + " – Tidemark"
                                : "Tidemark");
    if (!recorded)
        return showStatus(*m_recording, snapshot && !snapshot.run->info.complete
                                            ? "Incomplete: the recorder did not close this run"
                                            : "");
    const Run& run = *recorded;
    const auto running = std::ranges::count(run.processes, false, &Process::ended);
    showStatus(*m_recording, QString("● Recording %1  ·  %2  ·  every %3")
                                 .arg(qs(formatElapsed(run.info.duration)),
                                      running ? qs(counted(running, "process")) : "waiting for a restart",
                                      qs(formatDuration(run.info.interval))));
}

void MainWindow::showTimelineMenu(QPoint position, Time time, const Marker* mark) {
    auto* menu = new QMenu(m_view.get());
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction("Add &mark here…", this, [this, time] { addMarkAt(time); });
    if (mark)
        addMarkActions(*menu, this, *m_session, *mark);
    menu->addSeparator();
    ViewState& view = m_session->view();
    if (const auto selection = view.viewport().selection; selection && selection->from < selection->to) {
        menu->addAction("&Zoom to the selection", &view, [&view, selection] { view.zoomTo(selection); });
        menu->addAction(m_firstRange ? "&Compare with the first range" : "&Compare with another range…", this,
                        &MainWindow::compareSelection);
    }
    menu->addAction("Show the &whole run", &view, [&view] { view.zoomTo({}); });
    menu->popup(position);
}

void MainWindow::showHelp() {
    QMessageBox* box =
        messageBox(this, QMessageBox::NoIcon,
                   QString("Tidemark %1, free software under the GNU GPL, version 3 or later.").arg(version()));
    box->setInformativeText("On the timeline:\n\n"
                            "Wheel, + and −: zoom\n"
                            "Shift-drag, the overview, Ctrl+arrows: pan\n"
                            "Drag, Shift+arrows: select a range\n"
                            "Click, arrows: select a moment\n"
                            "Click a band, a notch, a pill or a lane: ask about it\n"
                            "[ and ]: the event before, and the next\n"
                            "Enter: zoom to the selection\n"
                            "Double-click, Home: show the whole run\n"
                            "Right-click, menu key: add, rename or delete a mark\n"
                            "Esc: clear the selection, then the process\n\n"
                            "Ctrl+F: search the run\n"
                            "Alt+Left, Alt+Right: back and forward in the inspector");
    box->open();
}

} // namespace tidemark

#include "ui/windows/main_window.h"

#include "model/core/error.h"
#include "model/store/run_file.h"
#include "ui/state/examples.h"
#include "ui/state/qt_text.h"
#include "ui/windows/dialogs/export_dialog.h"
#include "ui/windows/dialogs/mark_editing.h"
#include "ui/windows/dialogs/table_dialog.h"
#include "ui/windows/messages.h"

#include <QCloseEvent>
#include <QFileDialog>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QSettings>

static void loadResources() { // Qt requires this call to stand outside any namespace.
    Q_INIT_RESOURCE(resources);
}

namespace tidemark {

MainWindow::MainWindow() {
    loadResources();
    setAcceptDrops(true);
    setWindowIcon(QIcon(":/icons/tidemark.svg"));
    m_waiting = makeWaitingPage();
    m_pages->addWidget(m_start);
    m_pages->addWidget(m_waiting);
    m_sidebar = new Sidebar;
    auto* whole = new QWidget;
    auto* row = new QHBoxLayout(whole);
    row->setContentsMargins({});
    row->setSpacing(0);
    row->addWidget(m_sidebar);
    row->addWidget(makeRule(Qt::Vertical));
    row->addWidget(m_pages, 1);
    setCentralWidget(whole);
    buildMenus();
    m_messageTime.setSingleShot(true);
    connect(&m_messageTime, &QTimer::timeout, this, [this] { say({}); });

    resize(1500, 900);
    restoreGeometry(QSettings().value("layout/window").toByteArray());
    resize(size().boundedTo(screen()->availableSize()));

    connect(m_start, &StartPage::recordRequested, this, [this](const RecordRequest& request) { record(request); });
    connect(m_start, &StartPage::openRequested, this, &MainWindow::compareWith);
    connect(m_start, &StartPage::fileWanted, findChild<QAction*>("open"), &QAction::trigger);
    connect(m_start, &StartPage::prometheusWanted, findChild<QAction*>("prometheus"), &QAction::trigger);
    connect(&m_errands, &Errands::failed, this, [this](const QString& problem) { showProblem(this, problem); });
    connectSidebar();
    updateControls();
    m_start->focusAttach();
}

void MainWindow::connectSidebar() {
    connect(m_sidebar, &Sidebar::newRecordingRequested, this, [this] { showStartPage().focusAttach(); });
    connect(&m_sidebar->list(), &RunList::chosen, this, [this](QStringList paths) {
        // Further runs join a comparison, whose before and after stay as they are.
        const QStringList chosen = paths;
        bool joins = m_comparison != nullptr;
        for (const SideRequest& side : joins ? m_comparison->session().choices().sides : std::vector<SideRequest>())
            joins &= paths.removeOne(QFile::decodeName(side.path.c_str()));
        if (!joins)
            closeRun();
        compareWith(joins ? paths : chosen);
    });
    connect(m_sidebar, &Sidebar::deleting, this, [this](const QStringList& paths) {
        if (m_comparison || (m_session && paths.contains(m_session->path())))
            closeRun();
    });
    connect(m_sidebar, &Sidebar::renamed, this, [this](const QString& path) {
        if (m_session && m_session->path() == path)
            m_session->change([](const std::string&) {});
    });
}

/// The runs fold away where the window is too narrow for them, and come back with the room.
void MainWindow::resizeEvent(QResizeEvent* event) {
    const int least = 72 * fontMetrics().height();
    if (!event->oldSize().isValid() || (event->oldSize().width() < least) != (width() < least))
        m_showRuns->setChecked(width() >= least);
}

MainWindow::~MainWindow() = default;

MainWindow& MainWindow::another() {
    auto* window = new MainWindow;
    window->setAttribute(Qt::WA_DeleteOnClose);
    window->show();
    return *window;
}

void MainWindow::closeRun() {
    m_view.reset();
    m_firstRange.reset();
    if (m_comparison) {
        m_comparison->session().disconnect();
        m_pages->removeWidget(m_comparison.get());
        m_comparison.release()->deleteLater();
    }
    if (m_fleet) {
        m_fleet->disconnect();
        m_pages->removeWidget(m_fleet.get());
        m_fleet.release()->deleteLater();
    }
    if (m_session) { // It may be the one whose signal brought us here.
        m_session->disconnect();
        m_session->setParent(this);
        m_session.release()->deleteLater();
    }
    m_pages->setCurrentWidget(m_start);
    m_sidebar->list().markOpen({});
    updateControls();
}

void MainWindow::present(Screen& screen) {
    m_pages->addWidget(&screen);
    m_progress->setRange(0, 0);
    m_pages->setCurrentWidget(m_waiting);
    connect(&screen.banner(), &BannerView::nextStepClicked, this, &MainWindow::takeNextStep, Qt::QueuedConnection);
}

void MainWindow::open(const QString& path, bool awaited, const ImportOptions& import) {
    const QString absolute = QFileInfo(path).absoluteFilePath();
    closeRun();
    m_session = std::make_unique<RunSession>(absolute, awaited, import, true);
    m_view = std::make_unique<RunView>(*m_session);
    present(*m_view);
    for (QAction* action : std::as_const(m_runButtons))
        m_view->banner().addButton(action);
    m_sidebar->list().markOpen({absolute});
    connect(m_session.get(), &RunSession::updated, this, &MainWindow::showRun);
    connect(m_session.get(), &RunSession::failed, this, &MainWindow::report);
    connect(m_session.get(), &RunSession::doubted, this, [this, absolute](const Ambiguity& doubt) {
        askAboutTable(this, absolute, doubt,
                      [this, absolute](const ImportOptions& answer) { open(absolute, false, answer); });
        closeRun();
    });
    connect(m_session.get(), &RunSession::progressed, this, &MainWindow::showProgress);
    connect(m_view.get(), &RunView::findLineRequested, this, &MainWindow::findLine, Qt::QueuedConnection);
    connect(&m_view->timeline(), &Timeline::menuRequested, this, &MainWindow::showTimelineMenu);
}

void MainWindow::showProgress(int percent) {
    m_progress->setRange(0, 100);
    m_progress->setValue(percent);
}

void MainWindow::showRun() {
    if (m_pages->currentWidget() == m_waiting) {
        m_pages->setCurrentWidget(m_view.get());
        if (!m_sidebar->list().hasFocus())
            m_view->focusTimeline();
    }
    // A timeline of dumps has no file of its own until it is saved.
    if (const Snapshot& snapshot = m_session->snapshot();
        snapshot.analysed && !isExample(m_session->path()) && (snapshot.isRunFile || snapshot.run->dumps() < 2))
        m_sidebar->library().note(snapshot, m_session->path());
    updateControls();
}

void MainWindow::report(const QString& problem) {
    if (m_pages->currentWidget() == m_waiting)
        closeRun();
    showProblem(this, problem);
}

void MainWindow::say(const QString& text) {
    showStatus(*m_message, text);
    if (!text.isEmpty())
        m_messageTime.start(10s);
}

StartPage& MainWindow::showStartPage() {
    closeRun();
    return *m_start;
}

void MainWindow::compare(std::vector<SideRequest> sides, const std::string& awaited) {
    closeRun();
    QStringList paths;
    for (const SideRequest& side : sides)
        paths << QFile::decodeName(side.path.c_str());
    m_sidebar->list().markOpen(paths);
    m_comparison = std::make_unique<CompareView>(std::move(sides), awaited);
    present(*m_comparison);
    m_comparison->banner().addButton(m_export);
    connect(&m_comparison->session(), &CompareSession::updated, this, [this] {
        if (m_pages->currentWidget() == m_waiting) {
            m_pages->setCurrentWidget(m_comparison.get());
            m_comparison->focusTimeline();
        }
        updateControls();
    });
    connect(&m_comparison->session(), &CompareSession::progressed, this, &MainWindow::showProgress);
    connect(&m_comparison->session(), &CompareSession::failed, this, [this](const QString& problem) {
        if (!m_comparison->session().compared().comparison)
            closeRun();
        showProblem(this, problem);
    });
}

void MainWindow::rank(const QStringList& paths) {
    closeRun();
    std::vector<std::string> files;
    for (const QString& path : paths)
        files.push_back(pathOf(QFileInfo(path).absoluteFilePath()));
    m_fleet = std::make_unique<FleetView>(files);
    m_pages->addWidget(m_fleet.get());
    showProgress(0);
    m_pages->setCurrentWidget(m_waiting);
    connect(m_fleet.get(), &FleetView::progressed, this, &MainWindow::showProgress);
    connect(m_fleet.get(), &FleetView::failed, this, &MainWindow::report);
    connect(m_fleet.get(), &FleetView::ranked, this, [this] {
        m_pages->setCurrentWidget(m_fleet.get());
        m_fleet->table().setFocus();
    });
    connect(&m_fleet->table(), &ReplicaTable::opened, this, [](const QString& path) { another().open(path); });
}

void MainWindow::addMarkAt(Time time) {
    if (m_session->snapshot().isRunFile)
        return askForMark(this, *m_session, time);
    QMessageBox* question = messageBox(this, QMessageBox::Information,
                                       "Marks are kept in a Tidemark run, and this is another tool's file.");
    connect(question->addButton("Save as a run…", QMessageBox::AcceptRole), &QPushButton::clicked, this,
            [this, time] { saveAs([this, time] { addMarkAt(time); }); });
    question->addButton(QMessageBox::Cancel);
    question->open();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile))
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    QStringList files;
    for (const QUrl& url : event->mimeData()->urls())
        if (url.isLocalFile())
            files.append(url.toLocalFile());
    openTogether(files);
}

} // namespace tidemark

#include "ui/windows/main_window.h"

#include "model/core/error.h"
#include "model/store/run_file.h"
#include "ui/state/qt_text.h"
#include "ui/windows/export_dialog.h"
#include "ui/windows/mark_editing.h"
#include "ui/windows/messages.h"
#include "ui/windows/table_dialog.h"

#include <QCloseEvent>
#include <QFileDialog>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>

namespace tidemark {

MainWindow::MainWindow() {
    setAcceptDrops(true);
    setWindowIcon(QIcon(":/icons/tidemark.svg"));
    m_waiting = makeWaitingPage();
    m_pages->addWidget(m_start);
    m_pages->addWidget(m_waiting);
    setCentralWidget(m_pages);
    buildMenus();
    m_file->setContentsMargins(10, 0, 10, 0);
    statusBar()->addWidget(m_file);
    statusBar()->setSizeGripEnabled(false);
    resize(QSize(1360, 860).boundedTo(screen()->availableSize() - QSize(8, 40))); // Less the window's frame.
    restoreGeometry(QSettings().value("layout/window").toByteArray());
    connect(m_start, &StartPage::recordRequested, this, &MainWindow::record);
    connect(m_start, &StartPage::openRequested, this, [this](const QString& path) { open(path); });
    updateControls();
    m_start->focusAttach();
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
    if (m_session) { // It may be the one whose signal brought us here.
        m_session->disconnect();
        m_session->setParent(this);
        m_session.release()->deleteLater();
    }
    m_pages->setCurrentWidget(m_start);
    updateControls();
}

MainWindow& MainWindow::open(const QString& path, bool awaited, const ImportOptions& import) {
    if (live())
        return another().open(path, awaited, import);
    const QString absolute = QFileInfo(path).absoluteFilePath();
    closeRun();
    m_session = std::make_unique<RunSession>(absolute, awaited, import);
    m_view = std::make_unique<RunView>(*m_session);
    m_pages->addWidget(m_view.get());
    m_progress->setRange(0, 0);
    m_pages->setCurrentWidget(m_waiting);
    connect(m_session.get(), &RunSession::updated, this, &MainWindow::showRun);
    connect(m_session.get(), &RunSession::failed, this, &MainWindow::report);
    connect(m_session.get(), &RunSession::doubted, this, [this, absolute](const Ambiguity& doubt) {
        askAboutTable(this, absolute, doubt,
                      [this, absolute](const ImportOptions& answer) { open(absolute, false, answer); });
        closeRun();
    });
    connect(m_session.get(), &RunSession::progressed, m_progress, [this](int percent) {
        m_progress->setRange(0, 100);
        m_progress->setValue(percent);
    });
    connect(&m_view->timeline(), &Timeline::menuRequested, this, &MainWindow::showTimelineMenu);
    return *this;
}

void MainWindow::showRun() {
    if (m_pages->currentWidget() == m_waiting) {
        m_pages->setCurrentWidget(m_view.get());
        m_view->setFocus();
        m_start->remember(m_session->path(), m_session->snapshot().scene->title);
    }
    updateControls();
}

void MainWindow::report(const QString& problem) {
    if (m_session && !m_session->snapshot()) {
        m_start->forget(m_session->path());
        closeRun();
    }
    showProblem(this, problem);
}

void MainWindow::record(const RecordRequest& request) try {
    auto* recorder = new RecorderProcess(request, this);
    MainWindow& window = open(recorder->path(), true);
    connect(recorder, &RecorderProcess::ended, &window, [&window](const QString& problem) {
        if (!problem.isEmpty())
            window.report(problem);
    });
    connect(recorder, &RecorderProcess::ended, recorder, &QObject::deleteLater);
} catch (const Error& error) {
    showProblem(this, asSentence(qs(error.what())));
}

StartPage& MainWindow::showStartPage() {
    if (live())
        return *another().m_start;
    closeRun();
    return *m_start;
}

void MainWindow::compare(std::vector<SideRequest> sides) {
    if (live()) // This window keeps the recording's controls.
        return another().compare(std::move(sides));
    closeRun();
    m_comparison = std::make_unique<CompareView>(std::move(sides));
    m_pages->addWidget(m_comparison.get());
    m_progress->setRange(0, 0);
    m_pages->setCurrentWidget(m_waiting);
    connect(&m_comparison->session(), &CompareSession::updated, this, [this] {
        if (m_pages->currentWidget() == m_waiting) {
            m_pages->setCurrentWidget(m_comparison.get());
            m_comparison->setFocus();
        }
        updateControls();
    });
    connect(&m_comparison->session(), &CompareSession::failed, this, [this](const QString& problem) {
        if (!m_comparison->session().compared().comparison)
            closeRun();
        showProblem(this, problem);
    });
}

void MainWindow::addMarkAt(Time time) {
    if (m_session->snapshot().isRunFile)
        return askForMark(this, *m_session, time);
    QMessageBox* question = messageBox(this, QMessageBox::Information,
                                       "Marks are kept in a Tidemark run, and this is another tool's file.");
    connect(question->addButton("Save as a run…", QMessageBox::AcceptRole), &QPushButton::clicked, this,
            [this, time] { saveAs([time](MainWindow& window) { window.addMarkAt(time); }); });
    question->addButton(QMessageBox::Cancel);
    question->open();
}

void MainWindow::send(const char* action, const std::function<void()>& then) {
    m_session->change([action](const std::string& path) { sendRequest(path, action); }, then);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    QSettings().setValue("layout/window", saveGeometry());
    if (!live() || m_mayClose)
        return;
    event->ignore();
    QMessageBox* question = messageBox(this, QMessageBox::Question, "This run is still being recorded.");
    question->setInformativeText(
        "Stopping the recording leaves the program running. Either way, the run stays under Recent runs.");
    const auto closeNow = [this] {
        m_mayClose = true;
        close();
    };
    const auto offer = [&](const QString& text, const char* action) {
        QPushButton* button = question->addButton(text, QMessageBox::AcceptRole);
        connect(
            button, &QPushButton::clicked, this,
            [this, action, closeNow] { action&& live() ? send(action, closeNow) : closeNow(); }, Qt::QueuedConnection);
        return button;
    };
    question->setDefaultButton(offer("Stop recording", request::kStop));
    offer("Keep recording", nullptr);
    if (m_endTarget->isEnabled())
        offer("End the program", request::kEndTarget);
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
    compareWith(files);
}

} // namespace tidemark

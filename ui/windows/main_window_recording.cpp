// The main window's work with recorders: starting them, repeating a run, and ending them.
#include "model/core/error.h"
#include "model/core/masking.h"
#include "model/core/text.h"
#include "model/store/run_file.h"
#include "ui/state/qt_text.h"
#include "ui/windows/dialogs/secrets_dialog.h"
#include "ui/windows/main_window.h"
#include "ui/windows/messages.h"

#include <QCloseEvent>
#include <QSettings>

namespace tidemark {

void MainWindow::record(const RecordRequest& request, const QString& before) {
    if (!masksIn(shellWords(request.command)).empty())
        return askForSecrets(this, request.command, [this, request, before](std::vector<std::string> command) {
            RecordRequest whole = request;
            whole.command = std::move(command);
            record(whole, before);
        });
    const auto started = std::make_shared<StartedRecorder>();
    m_errands.run([started, request] { *started = startRecorder(request); },
                  [this, started, request, before] {
                      const QString path = started->path;
                      auto* recorder = new RecorderProcess(std::move(*started), this);
                      m_requests[path] = request;
                      m_recorded << path;
                      before.isEmpty() ? open(path, true) : compare({{pathOf(before)}, {pathOf(path)}}, pathOf(path));
                      connect(recorder, &RecorderProcess::ended, this, [this, recorder, path](const QString& problem) {
                          m_recorded.removeAll(path);
                          recorder->deleteLater();
                          if (!problem.isEmpty())
                              report(problem);
                      });
                  });
}

QStringList MainWindow::livePaths() const {
    if (m_comparison)
        return m_comparison->session().livePaths();
    return m_session && m_session->live() ? QStringList{m_session->path()} : QStringList();
}

void MainWindow::send(const char* action, const QStringList& paths, const std::function<void()>& then) {
    const auto request = [action, paths] {
        for (const QString& path : paths)
            sendRequest(pathOf(path), action);
    };
    m_errands.run(request, then);
}

void MainWindow::takeNextStep() {
    if (!livePaths().isEmpty())
        return send(request::kStop, livePaths());
    if (!m_session || !m_session->snapshot().analysed)
        return;
    const NextStep step = nextStepFor(m_session->snapshot());
    step == NextStep::NewRecording ? showStartPage().focusAttach() : recordAgain(step);
}

void MainWindow::recordAgain(NextStep step) {
    const Snapshot snapshot = m_session->snapshot();
    const QString before = m_session->path();
    const bool known = m_requests.contains(before);
    const auto request = std::make_shared<RecordRequest>(known ? m_requests[before]
                                                               : requestToRepeat(*snapshot.run, snapshot.recordedHere));
    // Stacks that were started midway are in the run, but not in its options.
    if (step == NextStep::FindLine || snapshot.run->has(Metric::Heap))
        request->addStacks();
    if (step == NextStep::FindLine)
        request->addObjects();
    const auto start = [this, request, step, before] {
        repeat(request, step == NextStep::RunAgain ? before : QString());
    };
    if (request->command.empty() && request->host.empty() && (known || snapshot.recordedHere))
        return m_errands.run([request, run = snapshot.run] { request->pid = successorOf(*run); }, start);
    if (known || snapshot.recordedHere)
        return start();

    // The file may come from anyone, so nothing in it is acted on unseen.
    const bool attaches = request->command.empty();
    QMessageBox* question = messageBox(this, QMessageBox::Question,
                                       attaches ? "This file was not recorded here. Attach to this command's process?"
                                                : "This file was not recorded here. Run its command on this machine?");
    question->setText(question->text() + "\n\n" +
                      qs(printable(attaches ? snapshot.run->processes.front().command : shellWords(request->command))) +
                      (request->folder.empty() ? "" : "\n\nin " + qs(printable(request->folder))));
    connect(question->addButton(attaches ? "Attach" : "Run it", QMessageBox::AcceptRole), &QPushButton::clicked, this,
            [this, request, start, attaches, run = snapshot.run] {
                m_errands.run([=] { request->pid = attaches ? successorOf(*run) : 0; }, start);
            });
    question->setDefaultButton(question->addButton(QMessageBox::Cancel));
    question->open();
}

/// Asks first if the program is still running: a second copy would fight it for its ports and its files.
void MainWindow::repeat(const std::shared_ptr<RecordRequest>& request, const QString& before) {
    if (request->command.empty() || !request->host.empty() || !m_session)
        return record(*request, before);
    const auto running = std::make_shared<std::optional<ProcStat>>();
    const auto ask = [this, request, before, running, recorded = m_session->snapshot().run] {
        if (!*running)
            return record(*request, before);
        const bool isRecorded = (*running)->pid == recorded->processes.front().pid;
        QMessageBox* question = messageBox(this, QMessageBox::Question,
                                           QString("This command is already running, as PID %1.").arg((*running)->pid));
        question->setInformativeText("It must end before a change to its code can take effect.");
        if (isRecorded)
            connect(question->addButton("End it and run again", QMessageBox::AcceptRole), &QPushButton::clicked, this,
                    [this, request, before, running] {
                        m_errands.run([running] { endProgram(**running); },
                                      [this, request, before] { record(*request, before); });
                    });
        connect(question->addButton("Attach to it", QMessageBox::AcceptRole), &QPushButton::clicked, this,
                [this, request, before, running] {
                    RecordRequest attaching = *request;
                    attaching.options = request->measuringOptions();
                    attaching.command.clear();
                    attaching.pid = (*running)->pid;
                    record(attaching, before);
                });
        connect(question->addButton("Start another", QMessageBox::AcceptRole), &QPushButton::clicked, this,
                [this, request, before] { record(*request, before); });
        question->setDefaultButton(question->addButton(QMessageBox::Cancel));
        question->open();
    };
    m_errands.run([running, run = m_session->snapshot().run] { *running = runningCopyOf(*run); }, ask);
}

void MainWindow::findLine() {
    if (!m_session)
        return;
    const Run& run = *m_session->snapshot().run;
    if (!run.info.live)
        return recordAgain(NextStep::FindLine);
    if (run.runtimeOf(ProcessId::Tree).empty())
        return send(request::kStartStacks, livePaths());
    // A runtime's own sampler is started with a recording, so another one takes over.
    RecordRequest next = m_requests.value(m_session->path(), requestToRepeat(run, m_session->snapshot().recordedHere));
    next.addObjects();
    next.command.clear();
    const auto attach = [this, next, recorded = m_session->snapshot().run] {
        const auto found = std::make_shared<RecordRequest>(next);
        m_errands.run(
            [found, recorded] {
                found->pid = found->host.empty() ? successorOf(*recorded) : recorded->processes.front().pid.value_or(0);
            },
            [this, found] { record(*found); });
    };
    send(request::kStop, livePaths(), attach);
    say("A new recording takes over. Lines follow after the next collections.");
}

void MainWindow::closeEvent(QCloseEvent* event) {
    QSettings().setValue("layout/window", saveGeometry());
    QStringList paths = livePaths();
    for (const ListedRun& run : m_sidebar->library().runs())
        if (run.live && m_recorded.contains(run.path) && !paths.contains(run.path))
            paths << run.path;
    if (paths.isEmpty() || m_mayClose)
        return;
    event->ignore();
    QMessageBox* question =
        messageBox(this, QMessageBox::Question,
                   paths.size() == 1 ? "A run is still being recorded." : "Several runs are still being recorded.");
    question->setInformativeText(
        "Stopping a recording leaves its program running. Either way, the run stays in the list.");
    const auto closeNow = [this] {
        m_mayClose = true;
        close();
    };
    const auto offer = [&](const QString& text, const char* action) {
        QPushButton* button = question->addButton(text, QMessageBox::AcceptRole);
        connect(
            button, &QPushButton::clicked, this,
            [this, action, paths, closeNow] { action ? send(action, paths, closeNow) : closeNow(); },
            Qt::QueuedConnection);
        return button;
    };
    question->setDefaultButton(offer("Stop recording", request::kStop));
    offer("Keep recording", nullptr);
    if (paths.size() == 1 && m_endTarget->isEnabled())
        offer("End the program", request::kEndTarget);
    question->addButton(QMessageBox::Cancel);
    question->open();
}

} // namespace tidemark

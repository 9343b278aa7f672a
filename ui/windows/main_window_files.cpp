// The main window's work with files: choosing, comparing, saving and exporting.
#include "model/formats/dumps/dumps.h"
#include "model/formats/export/comparison_report.h"
#include "model/formats/export/export.h"
#include "model/formats/export/html/report_html.h"
#include "model/formats/export/report_text.h"
#include "model/formats/open_run.h"
#include "model/store/run_file.h"
#include "ui/state/qt_text.h"
#include "ui/windows/dialogs/export_dialog.h"
#include "ui/windows/main_window.h"
#include "ui/windows/messages.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QSettings>

namespace tidemark {

void MainWindow::chooseFiles(const QString& title, const std::function<void(const QStringList&)>& then) {
    auto* dialog = new QFileDialog(this, title, QSettings().value("open/folder", recordingsFolder()).toString(),
                                   "All files (*);;Runs (*.tidemark)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    connect(dialog, &QFileDialog::filesSelected, this, [then](const QStringList& paths) {
        QSettings().setValue("open/folder", QFileInfo(paths.front()).absolutePath());
        then(paths);
    });
    dialog->open();
}

void MainWindow::openTogether(const QStringList& paths) {
    if (paths.size() < 3)
        return compareWith(paths);
    std::vector<std::string> files;
    for (const QString& path : paths)
        files.push_back(pathOf(QFileInfo(path).absoluteFilePath()));
    const auto areDumps = std::make_shared<bool>();
    m_errands.run([areDumps, files] { *areDumps = areDumpsOfOneKind(files); },
                  [this, areDumps, files, paths] {
                      constexpr int kMostOverlaid = 8;
                      if (*areDumps)
                          open(paths.front(), false, {.furtherDumps = {files.begin() + 1, files.end()}});
                      else if (paths.size() > kMostOverlaid)
                          rank(paths);
                      else
                          compareWith(paths);
                  });
}

void MainWindow::compareWith(const QStringList& paths) {
    std::vector<SideRequest> sides;
    if (m_session && m_session->snapshot())
        sides.push_back({pathOf(m_session->path())});
    for (const QString& path : paths)
        sides.push_back({pathOf(QFileInfo(path).absoluteFilePath())});
    if (m_comparison) {
        m_comparison->session().editChoices([&](CompareChoices& choices) {
            choices.sides.insert(choices.sides.end(), sides.begin(), sides.end());
            choices.mode = CompareMode::Overlay;
        });
        QStringList open;
        for (const SideRequest& side : m_comparison->session().choices().sides)
            open << QFile::decodeName(side.path.c_str());
        m_sidebar->list().markOpen(open);
    } else if (sides.size() == 1 && !paths.isEmpty()) {
        open(paths.front());
    } else if (sides.size() > 1) {
        compare(std::move(sides));
    }
}

void MainWindow::compareSelection() {
    const auto selection = m_session->view().viewport().selection;
    if (!selection || selection->from == selection->to)
        return showProblem(this, "Select a range on the timeline first.");
    const auto first = std::exchange(m_firstRange, selection);
    if (!first || first == selection)
        return say("Now select the second range, and choose Compare ranges again.");
    const std::string path = pathOf(m_session->path());
    m_firstRange.reset();
    say({});
    another().compare({{path, {}, first}, {path, {}, selection}});
}

void MainWindow::saveAs(const std::function<void()>& then) {
    const QFileInfo source(m_session->path());
    auto* dialog = new QFileDialog(this, "Save as a run",
                                   QDir::home().filePath(source.completeBaseName() + ".tidemark"), "Runs (*.tidemark)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("tidemark");
    connect(dialog, &QFileDialog::fileSelected, m_session.get(), [this, then](const QString& path) {
        const auto save = [target = pathOf(path), snapshot = m_session->snapshot()](const std::string& original) {
            requireDifferentFiles(original, target);
            snapshot.isRunFile ? copyRun(original, target, Overwrite::Yes)
                               : saveRun(target, *snapshot.run, Overwrite::Yes);
        };
        m_session->change(save, [this, path, then] {
            open(path);
            if (then)
                connect(session(), &RunSession::updated, this, then, Qt::SingleShotConnection);
        });
    });
    dialog->open();
}

void MainWindow::exportPicture() {
    auto* dialog = m_comparison
                       ? new ExportDialog(m_comparison->pictures(), "comparison", this)
                       : new ExportDialog(m_view->pictures(), QFileInfo(m_session->path()).completeBaseName(), this);
    connect(dialog, &ExportDialog::saved, this, [this](const QString& path) { say("Saved " + path); });
    dialog->open();
}

void MainWindow::exportData(const Exporter& exporter) {
    const QString name = QFileInfo(m_session->path()).completeBaseName() + "." + exporter.ending;
    auto* dialog = new QFileDialog(this, QString("Export: ") + exporter.label, QDir::home().filePath(name));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    connect(dialog, &QFileDialog::fileSelected, m_session.get(), [this, &exporter](const QString& path) {
        const auto write = [&exporter, target = pathOf(path), snapshot = m_session->snapshot(),
                            question = m_view->stacksQuestion()](const std::string& source) {
            requireDifferentFiles(source, target);
            if (exporter.ofStacks)
                requireDimension(*snapshot.run, Dimension::Site);
            streamOutput(target, Overwrite::Yes, [&](const TextSink& sink) {
                if (exporter.ofStacks)
                    sink(exporter.ofStacks(HeapReader(source).answer(*snapshot.run, question)));
                else
                    exporter.ofRun(snapshot.isRunFile ? openRun(source, {}, {.everything = true}) : *snapshot.run,
                                   sink);
            });
        };
        m_session->change(write, [this, path] { say("Saved " + path); });
    });
    dialog->open();
}

void MainWindow::exportPage() {
    const auto comparison = m_comparison ? m_comparison->session().compared().comparison : nullptr;
    const Snapshot snapshot = m_session ? m_session->snapshot() : Snapshot();
    const QString name = comparison ? "comparison" : QFileInfo(m_session->path()).completeBaseName();
    auto* dialog =
        new QFileDialog(this, "Export a web page", QDir::home().filePath(name + ".html"), "Web pages (*.html)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("html");
    connect(dialog, &QFileDialog::fileSelected, this, [this, comparison, snapshot](const QString& path) {
        const auto write = [comparison, snapshot, target = pathOf(path)] {
            for (const auto& run :
                 comparison ? std::vector{comparison->a.run, comparison->b.run} : std::vector{snapshot.run})
                requireDifferentFiles(run->info.path, target);
            writeOutput(target,
                        comparison ? comparisonHtml(*comparison)
                                   : reportHtml(*snapshot.run, *snapshot.report, stacksOf(*snapshot.run)),
                        Overwrite::Yes);
        };
        m_errands.run(write, [this, path] { say("Saved " + path); });
    });
    dialog->open();
}

void MainWindow::copyReport() {
    const auto text = std::make_shared<std::string>();
    m_errands.run(
        [text, snapshot = m_session ? m_session->snapshot() : Snapshot(),
         comparison = m_comparison ? m_comparison->session().compared().comparison : nullptr] {
            *text = comparison ? comparisonMarkdown(*comparison)
                               : reportMarkdown(*snapshot.run, *snapshot.report, stacksOf(*snapshot.run));
        },
        [this, text] {
            QApplication::clipboard()->setText(qs(*text));
            say("The report is on the clipboard, as Markdown.");
        });
}

} // namespace tidemark

#include "ui/windows/sidebar.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/open_run.h"
#include "model/store/run_file.h"
#include "ui/panels/icons.h"
#include "ui/state/qt_text.h"
#include "ui/windows/messages.h"

#include <QBoxLayout>
#include <QDesktopServices>
#include <QFileInfo>
#include <QInputDialog>
#include <QLineEdit>
#include <QPushButton>

namespace tidemark {

Sidebar::Sidebar() {
    setObjectName("sidebar");
    auto* record = new QPushButton(iconNamed("plus", &Theme::background), "New recording");
    record->setObjectName("newRecording");
    record->setProperty("primary", true);
    auto* search = new QLineEdit;
    search->setObjectName("searchRuns");
    search->setPlaceholderText("Search runs");
    search->setAccessibleName("Search runs");
    search->setClearButtonEnabled(true);
    search->addAction(iconNamed("search"), QLineEdit::LeadingPosition);

    auto* top = new QVBoxLayout;
    top->setContentsMargins(10, 10, 10, 0);
    top->setSpacing(8);
    top->addWidget(record);
    top->addWidget(search);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(top);
    column->addWidget(m_list, 1);
    setFixedWidth(13 * fontMetrics().height());

    const auto offer = [this](const char* name, const QString& text, const QKeySequence& keys, const auto& perform) {
        QAction* action = m_list->addAction(text, keys, this, perform);
        action->setObjectName(name);
        action->setShortcutContext(Qt::WidgetShortcut);
    };
    m_list->setContextMenuPolicy(Qt::ActionsContextMenu);
    offer("compareRuns", "&Open, or compare the selected runs", {},
          [this] { Q_EMIT m_list->chosen(m_list->selectedPaths()); });
    offer("renameRun", "&Rename…", Qt::Key_F2, [this] { rename(); });
    offer("revealRun", "Show in its &folder", {}, [this] {
        if (const ListedRun* run = m_list->currentRun())
            QDesktopServices::openUrl(QUrl::fromLocalFile(QFileInfo(run->path).absolutePath()));
    });
    offer("trashRun", "Move to the &trash", QKeySequence::Delete, [this] { moveToTrash(); });

    connect(record, &QPushButton::clicked, this, &Sidebar::newRecordingRequested);
    connect(search, &QLineEdit::textChanged, m_list, &RunList::search);
    connect(&m_errands, &Errands::failed, this, [this](const QString& problem) { showProblem(this, problem); });
}

void Sidebar::rename() {
    const ListedRun* run = m_list->currentRun();
    if (!run)
        return;
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Rename");
    dialog->setLabelText("Name of the run:");
    dialog->setTextValue(run->name);
    connect(dialog, &QInputDialog::textValueSelected, this, [this, path = run->path](const QString& name) {
        const auto write = [file = pathOf(path), text = name.trimmed().toStdString()] {
            if (!isRunFile(file))
                throw Error("a name is kept in a Tidemark run, and this is another tool's file",
                            "Save it as a run first.");
            renameRun(file, text);
        };
        m_errands.run(write, [this, path] {
            m_library.refresh();
            Q_EMIT renamed(path);
        });
    });
    dialog->open();
}

void Sidebar::moveToTrash() {
    const QStringList paths = m_list->selectedPaths();
    const auto isLive = [&](const ListedRun& run) { return run.live && paths.contains(run.path); };
    if (std::ranges::any_of(m_library.runs(), isLive))
        return showProblem(this, "That run is being recorded. Stop the recording first.");
    Q_EMIT deleting(paths);
    const auto move = [paths] {
        for (const QString& path : paths)
            for (const QString& file : {path, path + "-wal", path + "-shm"})
                if (QFile::exists(file) && !QFile::moveToTrash(file))
                    throw Error("cannot move " + quote(pathOf(file)) + " to the trash",
                                "Its disk may have none. The file is kept.");
    };
    m_errands.run(move, [this] { m_library.refresh(); });
}

} // namespace tidemark

#include "ui/windows/start/start_page.h"

#include "ui/panels/labels.h"

#include <QBoxLayout>
#include <QDir>
#include <QStandardPaths>

namespace tidemark {
namespace {

struct Example {
    const char* file;
    const char* title;
};

constexpr Example kExamples[] = {
    {"cylc_fast.tidemark", "A real cylc scheduler, whose caches fill"},
    {"cylc_slow.tidemark", "The same cylc scheduler, with slower jobs"},
    {"airflow_unfrozen.tidemark", "A real Airflow scheduler, without gc.freeze"},
    {"airflow_frozen.tidemark", "The same Airflow scheduler, with gc.freeze"},
    {"scheduler.tidemark", "A leak, a full cache and notches in a Python scheduler"},
    {"forked_workers.tidemark", "Forked workers that allocate nothing, yet fill the host"},
    {"profiler.tidemark", "A growing child under a restart policy"},
    {"sparse_matrix.tidemark", "Allocated is not resident, and not swap either"},
    {"doubling_worker.tidemark", "A buffer that doubles until its worker dies"},
    {"java_sessions.tidemark", "Java: sessions that are never closed"},
    {"node_listeners.tidemark", "Node.js: a listener for each request"},
    {"go_replies.tidemark", "Go: goroutines that wait for ever"},
    {"cpp_attach.tidemark", "C++: a heap read from outside, with no restart"},
};

QString examplesFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/tidemark/examples";
}

} // namespace

StartPage::StartPage() {
    setAttribute(Qt::WA_StyledBackground);
    setProperty("surface", true);
    auto* examples = new KeyedTree("Example runs", {"*Example"});
    std::vector<TreeRow> rows;
    for (const Example& example : kExamples)
        rows.push_back({.key = example.file, .cells = {{example.title}}});
    examples->setRows(rows);
    examples->setHeaderHidden(true);
    examples->setFrameShape(QFrame::StyledPanel);

    auto* right = new QVBoxLayout;
    right->addWidget(m_launch);
    right->addSpacing(10);
    right->addWidget(headingLabel("Example runs"));
    right->addWidget(examples, 1);
    auto* columns = new QHBoxLayout(this);
    columns->setContentsMargins(22, 18, 22, 18);
    columns->setSpacing(28);
    m_host->setObjectName("host");
    m_host->setAccessibleName("Machine to record on");
    m_host->setPlaceholderText("This machine, or user@server to record through ssh");
    m_host->setToolTip("ssh must get in without asking for anything, and tidemark must be installed there.");
    auto* machine = new QHBoxLayout;
    machine->addWidget(headingLabel("Record on"));
    machine->addWidget(m_host, 1);
    auto* left = new QVBoxLayout;
    left->setSpacing(12);
    left->addLayout(machine);
    left->addWidget(m_attach, 1);
    columns->addLayout(left, 3);
    columns->addLayout(right, 2);
    right->setSpacing(6);

    const auto request = [this](RecordRequest wanted) {
        wanted.host = m_host->text().trimmed().toStdString();
        if (!wanted.host.empty()) { // The folder and the environment are the other machine's.
            std::vector<std::string> prefix{"env"};
            for (const auto& [name, value] : std::exchange(wanted.environment, {}))
                prefix.push_back(std::string(name).append("=").append(value));
            wanted.command.insert(wanted.command.begin(), prefix.begin() + (prefix.size() == 1), prefix.end());
            wanted.folder.clear();
        }
        Q_EMIT recordRequested(wanted);
    };
    connect(m_attach, &AttachForm::requested, this, request);
    connect(m_launch, &LaunchForm::requested, this, request);
    connect(m_host, &QLineEdit::textChanged, this, [this](const QString& host) {
        m_attach->setRemote(!host.trimmed().isEmpty());
        m_launch->setRemote(!host.trimmed().isEmpty());
    });
    connect(examples, &QTreeWidget::itemActivated, this,
            [this](QTreeWidgetItem* item) { openExample(KeyedTree::keyOf(item)); });
}

bool StartPage::isExample(const QString& path) {
    return path.startsWith(examplesFolder());
}

void StartPage::openExample(const QString& name) {
    m_job.request([this, name](const std::stop_token&) {
        const QString path = examplesFolder() + "/" + name;
        QDir().mkpath(examplesFolder());
        QFile::remove(path);
        QFile::copy(":/examples/" + name, path);
        QFile::setPermissions(path, QFile::ReadOwner | QFile::WriteOwner);
        return [this, path] { Q_EMIT openRequested(path); };
    });
}

} // namespace tidemark

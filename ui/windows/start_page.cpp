#include "ui/windows/start_page.h"

#include "ui/panels/labels.h"

#include <QBoxLayout>
#include <QDir>
#include <QSettings>
#include <QStandardPaths>

static void loadResources() { // Qt requires this call to stand outside any namespace.
    Q_INIT_RESOURCE(resources);
}

namespace tidemark {
namespace {

constexpr int kMostRecent = 12;
constexpr const char* kRecentKey = "recent";

struct Example {
    const char* file;
    const char* title;
};

constexpr Example kExamples[] = {
    {"scheduler.tidemark", "A leak, a full cache and notches in a Python scheduler"},
    {"forked_workers.tidemark", "Forked workers that allocate nothing, yet fill the host"},
    {"profiler.tidemark", "A growing child under a restart policy"},
    {"sparse_matrix.tidemark", "Allocated is not resident, and not swap either"},
    {"doubling_worker.tidemark", "A buffer that doubles until its worker dies"},
};

QString examplesFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/tidemark/examples";
}

} // namespace

StartPage::StartPage() {
    loadResources();
    setAttribute(Qt::WA_StyledBackground);
    setProperty("surface", true);
    auto* examples = new KeyedTree("Example runs", {"*Example"});
    std::vector<TreeRow> rows;
    for (const Example& example : kExamples)
        rows.push_back({.key = example.file, .cells = {{example.title}}});
    examples->setRows(rows);
    examples->setFixedHeight((examples->fontMetrics().height() + 8) * int(rows.size()) + 6);
    m_recent->setEmptyText(
        "Runs that you record or open appear here.\nYou can also drop a run, or another tool's file, on this window.");
    for (KeyedTree* list : {examples, m_recent}) {
        list->setHeaderHidden(true);
        list->setFrameShape(QFrame::StyledPanel);
    }
    showRecent();

    auto* right = new QVBoxLayout;
    right->addWidget(m_launch);
    right->addSpacing(10);
    right->addWidget(headingLabel("Recent runs"));
    right->addWidget(m_recent, 1);
    right->addSpacing(10);
    right->addWidget(headingLabel("Example runs"));
    right->addWidget(examples);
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
    connect(m_recent, &QTreeWidget::itemActivated, this,
            [this](QTreeWidgetItem* item) { Q_EMIT openRequested(KeyedTree::keyOf(item)); });
    connect(examples, &QTreeWidget::itemActivated, this,
            [this](QTreeWidgetItem* item) { openExample(KeyedTree::keyOf(item)); });
}

void StartPage::forget(const QString& path) {
    QVariantList recent = QSettings().value(kRecentKey).toList();
    recent.removeIf([&](const QVariant& entry) { return entry.toStringList().value(0) == path; });
    QSettings().setValue(kRecentKey, recent);
    showRecent();
}

void StartPage::remember(const QString& path, const QString& command) {
    if (path.startsWith(examplesFolder()))
        return;
    forget(path);
    QVariantList recent = QSettings().value(kRecentKey).toList().mid(0, kMostRecent - 1);
    recent.prepend(QStringList{path, command});
    QSettings().setValue(kRecentKey, recent);
    showRecent();
}

void StartPage::showRecent() {
    std::vector<TreeRow> rows;
    for (const QVariant& entry : QSettings().value(kRecentKey).toList()) {
        const QString path = entry.toStringList().value(0);
        const QString command = entry.toStringList().value(1);
        rows.push_back({.key = path,
                        .cells = {{QFileInfo(path).fileName() + "  ·  " + command, double(rows.size())}},
                        .toolTip = path + "\n" + command});
    }
    m_recent->setRows(rows);
    m_recent->sortByColumn(0, Qt::AscendingOrder);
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

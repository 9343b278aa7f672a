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
    {"gunicorn_restarts.dat", "gunicorn: a leak hidden by worker restarts"},
    {"node_leak_under_sawtooth.dat", "Node.js: a leak under the collector's sawtooth"},
    {"redis_maxmemory.dat", "Redis: a cache that fills, and is no leak"},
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
        "Runs that you record or open appear here.\nYou can also drop a run or an mprof file on this window.");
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
    columns->addWidget(m_attach, 3);
    columns->addLayout(right, 2);
    right->setSpacing(6);

    connect(m_attach, &AttachForm::requested, this, &StartPage::recordRequested);
    connect(m_launch, &LaunchForm::requested, this, &StartPage::recordRequested);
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

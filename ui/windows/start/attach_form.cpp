#include "ui/windows/start/attach_form.h"

#include "model/core/text.h"
#include "model/record/heap/agent_checks.h"
#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QStandardPaths>

namespace tidemark {

namespace {

constexpr auto kScanInterval = 1500ms;
constexpr std::size_t kScansKept = 40;

/// How far its lowest RSS in the later half of the scans lies above that in the earlier half. Spikes do not count.
Cell lateChange(const std::deque<Bytes>& history) {
    if (history.size() < 4)
        return {"", 0};
    const auto half = std::ssize(history) / 2;
    const Bytes change = *std::min_element(history.end() - half, history.end()) -
                         *std::min_element(history.begin(), history.begin() + half);
    const Time apart = kScanInterval * (std::ssize(history) - half);
    return {change < 64 * kKiB ? "" : "↗ " + qs(formatChange(change) + " in " + formatDuration(apart)),
            std::max<Bytes>(0, change)};
}

} // namespace

AttachForm::AttachForm() : m_limits(plainLabel({}, "muted")) {
    m_search->setObjectName("search");
    m_search->setPlaceholderText("Search by name, PID, user or command");
    m_search->setAccessibleName("Search processes");
    m_search->setClearButtonEnabled(true);
    setFocusProxy(m_search);
    m_tree->setRootIsDecorated(true);
    m_tree->setIndentation(10);
    // A deep tree must not push the figures out of sight.
    m_tree->header()->setSectionResizeMode(0, QHeaderView::Interactive);
    m_tree->header()->resizeSection(0, 12 * fontMetrics().height());
    m_tree->setExpandsNewRows(true);
    m_tree->setExpandsOnDoubleClick(false);
    m_tree->setFrameShape(QFrame::StyledPanel);
    m_tree->setEmptyText("No process matches.");
    m_tree->sortByColumn(3, Qt::DescendingOrder);
    m_follow->setToolTip("When the process ends, keep recording and pick up its successor.");
    m_limits->setObjectName("limits");
    m_limits->setWordWrap(true);
    m_attach->setObjectName("attach");
    m_attach->setProperty("primary", true);
    m_elevate->setToolTip("Runs only the recorder through pkexec. The window stays unprivileged.");

    auto* choices = new QHBoxLayout;
    choices->addWidget(m_choices);
    choices->addWidget(m_follow);
    choices->addStretch();
    auto* actions = new QHBoxLayout;
    actions->addWidget(m_limits, 1);
    actions->addWidget(m_elevate);
    actions->addWidget(m_attach);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(headingLabel("Attach to a running process"));
    column->addWidget(m_search);
    column->addWidget(m_tree, 1);
    column->addLayout(choices);
    column->addLayout(actions);

    connect(&m_rescan, &QTimer::timeout, this, &AttachForm::scan);
    connect(m_search, &QLineEdit::textChanged, this, &AttachForm::showProcesses);
    connect(m_search, &QLineEdit::returnPressed, this, [this] { attach(false); });
    connect(m_tree, &QTreeWidget::itemSelectionChanged, this, &AttachForm::examineChosen);
    connect(m_tree, &QTreeWidget::itemActivated, this, [this] { attach(false); });
    connect(m_attach, &QPushButton::clicked, this, [this] { attach(false); });
    connect(m_elevate, &QPushButton::clicked, this, [this] { attach(true); });
    examineChosen();
}

void AttachForm::setRemote(bool remote) {
    m_remote = remote;
    m_tree->setEmptyText(remote ? "Another machine's processes are not listed. Type a PID or a name above."
                                : "No process matches.");
    showProcesses();
    examineChosen();
}

void AttachForm::showEvent(QShowEvent*) {
    scan();
    m_history.clear();
    m_rescan.start(kScanInterval);
}

void AttachForm::hideEvent(QHideEvent*) {
    m_rescan.stop();
}

void AttachForm::scan() {
    m_scanJob.request([this, names = m_userNames](const std::stop_token&) mutable {
        std::vector<RunningProcess> processes = runningProcesses(Proc());
        for (const RunningProcess& process : processes)
            if (!names.contains(process.uid))
                names[process.uid] = userName(process.uid);
        return [this, processes = std::move(processes), names] {
            m_processes = processes;
            m_userNames = names;
            auto earlier = std::exchange(m_history, {});
            for (const RunningProcess& process : processes) {
                const std::pair key(process.stat.pid, process.stat.startTicks);
                std::deque<Bytes>& history = m_history[key] = std::move(earlier[key]);
                history.push_back(process.stat.rss);
                if (history.size() > kScansKept)
                    history.pop_front();
            }
            showProcesses();
        };
    });
}

void AttachForm::showProcesses() {
    // Parents start before their children, so this order lists them first.
    std::ranges::sort(m_processes, {},
                      [](const RunningProcess& p) { return std::pair(p.stat.startTicks, p.stat.pid); });
    std::map<int, Bytes> withChildren;
    for (auto process = m_processes.rbegin(); process != m_processes.rend(); ++process)
        withChildren[process->stat.parentPid] += withChildren[process->stat.pid] += process->stat.rss;

    const QString wanted = m_search->text().trimmed();
    std::vector<TreeRow> rows;
    QString best;
    for (const auto& [stat, command, uid] : m_processes) {
        const QString pid = QString::number(stat.pid);
        TreeRow row{.key = pid,
                    .parentKey = QString::number(stat.parentPid),
                    .cells = {{qs(printable(stat.name))},
                              {pid, stat.pid},
                              sizeCell(stat.rss),
                              sizeCell(withChildren[stat.pid]),
                              lateChange(m_history[{stat.pid, stat.startTicks}]),
                              {qs(m_userNames[uid])},
                              {qs(shortened(printable(command), 400))}}};
        row.toolTip = row.cells.back().text;
        const bool matches = pid.startsWith(wanted) || std::ranges::any_of(std::array{0, 5, 6}, [&](int column) {
                                 return row.cells[column].text.contains(wanted, Qt::CaseInsensitive);
                             });
        if (!matches || m_remote)
            continue;
        if (pid == wanted || (best.isEmpty() && row.cells[0].text.compare(wanted, Qt::CaseInsensitive) == 0))
            best = pid;
        rows.push_back(std::move(row));
    }
    const int before = chosenPid();
    m_tree->setRows(rows);
    if (!wanted.isEmpty() && !rows.empty() && (chosenPid() == 0 || (sender() == m_search && !best.isEmpty())))
        m_tree->setCurrentItem(best.isEmpty() ? m_tree->topLevelItem(0) : m_tree->itemWithKey(best));
    if (chosenPid() != before)
        examineChosen();
}

int AttachForm::chosenPid() const {
    return m_tree->selectedItems().isEmpty() ? 0 : KeyedTree::keyOf(m_tree->selectedItems().first()).toInt();
}

void AttachForm::examineChosen() {
    const int pid = chosenPid();
    m_attach->setEnabled(pid != 0 || m_remote);
    m_elevate->hide();
    m_limits->setText(pid ? "" : "Choose a process. Its children are recorded with it.");
    if (pid == 0)
        return;
    m_examineJob.request([this, pid](const std::stop_token&) {
        const QString problem = asSentence(qs(permissionProblem(Proc(), pid)));
        const auto obstacle = attachObstacle(Proc(), pid);
        const bool needsRoot = !problem.isEmpty() || (obstacle && obstacle->remedy.find("sudo") != std::string::npos);
        const bool canElevate = needsRoot && !QStandardPaths::findExecutable("pkexec").isEmpty();
        const QString limits =
            !problem.isEmpty() ? problem + ". Its RSS can still be recorded." +
                                     (canElevate ? "" : " For the rest, install pkexec or use sudo tidemark attach.")
            : obstacle ? "No stacks for this process: " + qs(obstacle->text())
                       : QString();
        return [this, pid, limits, canElevate] {
            if (pid != chosenPid())
                return;
            m_elevate->setVisible(canElevate);
            setTone(*m_limits, limits.isEmpty() ? "muted" : "alarm");
            m_limits->setText(limits.isEmpty() ? "Everything can be recorded for this process." : limits);
        };
    });
}

void AttachForm::attach(bool asAdministrator) {
    const QString typed = m_search->text().trimmed();
    if (m_remote ? typed.isEmpty() : chosenPid() == 0)
        return;
    RecordRequest request{.pid = m_remote ? typed.toInt() : chosenPid(),
                          .name = (m_remote ? typed : m_tree->selectedItems().first()->text(0)).toStdString(),
                          .pattern = m_remote ? typed.toStdString() : "",
                          .follow = m_follow->isChecked(),
                          .asAdministrator = asAdministrator};
    m_choices->fill(request);
    Q_EMIT requested(request);
}

} // namespace tidemark

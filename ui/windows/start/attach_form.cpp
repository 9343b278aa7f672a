#include "ui/windows/start/attach_form.h"

#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "model/record/heap/agent_checks.h"
#include "ui/panels/icons.h"
#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QStandardPaths>

namespace tidemark {

AttachForm::AttachForm() : m_all(linkButton("allProcesses")), m_limits(plainLabel({}, "alarm")) {
    m_search->setObjectName("search");
    m_search->setPlaceholderText("Find a process by name, PID or command");
    m_search->setAccessibleName("Search processes");
    m_search->setClearButtonEnabled(true);
    m_search->addAction(iconNamed("search"), QLineEdit::LeadingPosition);
    m_search->setFont(scaled(font(), 1.1));
    setFocusProxy(m_search);
    m_host->setObjectName("host");
    m_host->setAccessibleName("Machine to record on");
    m_host->setPlaceholderText("on this machine");
    m_host->setToolTip("Type user@server to record there. ssh must get in without asking for anything, and Tidemark "
                       "must be installed there.");
    m_host->setFixedWidth(9 * fontMetrics().height());
    for (QLineEdit* field : {m_search, m_host})
        field->setFixedHeight(fontMetrics().height() * 5 / 2);
    m_all->setCheckable(true);
    m_follow->setToolTip("When the process ends, keep recording and pick up its successor.");
    m_choices->layout()->addWidget(m_follow);
    m_limits->setObjectName("limits");
    m_limits->setWordWrap(true);
    m_elevate->setToolTip("Runs only the recorder through pkexec. The window stays unprivileged.");
    m_list->setMinimumHeight(12 * fontMetrics().height());

    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 0, 8, 6);
    top->addWidget(m_search, 1);
    top->addWidget(m_host);
    auto* obstacles = new QHBoxLayout;
    obstacles->addWidget(m_limits, 1);
    obstacles->addWidget(m_elevate);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(m_all);
    bottom->addStretch();
    bottom->addWidget(makeOptionsToggle("attachOptions", m_choices));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 18, 12, 8);
    column->addLayout(top);
    column->addWidget(m_list, 1);
    column->addLayout(obstacles);
    column->addLayout(bottom);
    column->addWidget(m_choices);

    connect(&m_watch, &ServiceWatch::updated, this, &AttachForm::showServices);
    connect(m_all, &QPushButton::toggled, this, &AttachForm::showServices);
    connect(m_host, &QLineEdit::textChanged, this, &AttachForm::showServices);
    connect(m_host, &QLineEdit::textChanged, this, &AttachForm::hostChanged);
    connect(m_search, &QLineEdit::textChanged, this, [this](const QString& text) {
        showServices();
        if (!text.trimmed().isEmpty())
            m_list->chooseBest(text.trimmed());
    });
    connect(m_search, &QLineEdit::returnPressed, this, [this] { attach(false); });
    connect(m_list, &QTreeWidget::itemSelectionChanged, this, &AttachForm::examineChosen);
    connect(m_list, &ServiceList::attachRequested, this, [this] { attach(false); });
    connect(m_elevate, &QPushButton::clicked, this, [this] { attach(true); });
    examineChosen();
}

void AttachForm::showEvent(QShowEvent*) {
    m_watch.start();
}

void AttachForm::hideEvent(QHideEvent*) {
    m_watch.stop();
}

void AttachForm::showServices() {
    const QString wanted = m_search->text().trimmed();
    const int before = chosenPid();
    host().isEmpty() ? m_list->show(m_watch.services(), wanted, m_all->isChecked())
                     : m_list->showRemote(wanted, host());
    m_all->setText(m_all->isChecked() ? "‹ Only services"
                                      : QString("All %1 processes ›").arg(m_watch.services().size()));
    if (chosenPid() != before)
        examineChosen();
}

int AttachForm::chosenPid() const {
    return host().isEmpty() ? KeyedTree::keyOf(m_list->chosen()).toInt() : 0;
}

void AttachForm::examineChosen() {
    const int pid = chosenPid();
    m_elevate->hide();
    m_limits->hide();
    if (pid == 0)
        return;
    m_examineJob.request([this, pid](const std::stop_token&) {
        const QString problem = asSentence(qs(permissionProblem(Proc(), pid)));
        const auto obstacle = attachObstacle(Proc(), pid);
        const bool needsRoot = !problem.isEmpty() || (obstacle && obstacle->remedy.find("sudo") != std::string::npos);
        const bool canElevate = needsRoot && !QStandardPaths::findExecutable("pkexec").isEmpty();
        const QString limits = !problem.isEmpty() ? problem + ". Its RSS can still be recorded." +
                                                        (canElevate ? "" : " For the rest, install pkexec.")
                               : obstacle ? "No stacks for this process: " + qs(withoutCommands(obstacle->text()))
                                          : QString();
        return [this, pid, limits, canElevate] {
            if (pid != chosenPid())
                return;
            m_elevate->setVisible(canElevate);
            m_limits->setText(limits);
            m_limits->setVisible(!limits.isEmpty());
        };
    });
}

void AttachForm::attach(bool asAdministrator) {
    if (!m_list->chosen())
        return;
    const QString key = KeyedTree::keyOf(m_list->chosen());
    RecordRequest request{.pid = key.toInt(),
                          .name = m_list->chosen()->data(0, KeyedTree::kPayloadRole).toString().toStdString(),
                          .pattern = host().isEmpty() ? "" : key.toStdString(),
                          .follow = m_follow->isChecked(),
                          .asAdministrator = asAdministrator};
    m_choices->fill(request);
    Q_EMIT requested(request);
}

} // namespace tidemark

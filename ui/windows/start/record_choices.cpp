#include "ui/windows/start/record_choices.h"

#include "ui/panels/icons.h"
#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QHBoxLayout>

namespace tidemark {

RecordChoices::RecordChoices(bool launches) {
    for (const Time interval : std::initializer_list<Time>{10ms, 100ms, 1s, 10s})
        m_interval->addItem("Every " + qs(formatDuration(interval)), qlonglong(interval.count()));
    m_interval->setCurrentIndex(1);
    m_interval->setAccessibleName("Time between readings");
    m_pss->setChecked(true);
    m_pss->setToolTip("Count shared pages once. Needed for a true total of several processes.");
    m_stacks->setObjectName("stacks");
    m_stacks->setChecked(launches);
    m_stacks->setToolTip("Load a small agent into the program, to see which code holds the memory.");
    m_objects->setObjectName("objects");
    m_objects->setChecked(true);
    m_objects->setToolTip("Count objects by type and by owner, from outside and without pausing the program.");

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(m_interval);
    row->addWidget(m_pss);
    row->addWidget(m_stacks);
    row->addWidget(m_objects);
    row->setAlignment(Qt::AlignLeft);
}

void RecordChoices::fill(RecordRequest& request) const {
    request.interval = Time(m_interval->currentData().toLongLong());
    request.pss = m_pss->isChecked();
    request.stacks = m_stacks->isChecked();
    request.objects = m_objects->isChecked();
}

QPushButton* makeOptionsToggle(const QString& name, QWidget* options) {
    QPushButton* toggle = linkButton(name, "Options");
    toggle->setCheckable(true);
    toggle->setIcon(iconNamed("right"));
    options->hide();
    QObject::connect(toggle, &QPushButton::toggled, options, [toggle, options](bool open) {
        toggle->setIcon(iconNamed(open ? "down" : "right"));
        options->setVisible(open);
    });
    return toggle;
}

} // namespace tidemark

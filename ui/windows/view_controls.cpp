#include "ui/windows/view_controls.h"

#include "model/core/text.h"
#include "ui/state/qt_text.h"
#include "ui/windows/choices.h"

#include <QHBoxLayout>
#include <QStandardItemModel>

namespace tidemark {

ViewControls::ViewControls(RunSession& session) : m_session(session) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    m_dimension = addDimensionChoice(*row);
    m_stacking = addChoice(*row, "Draw groups", {"Stacked", "Lines, own scales"});
    m_metric = addChoice(*row, "Metric");
    for (const MetricInfo& metric : kMetrics)
        m_metric->addItem(metric.label);
    QComboBox* axis = addChoice(*row, "Y axis", {"Y from zero", "Y fits the data"});
    m_time = addChoice(*row, "X axis", {"Elapsed time", "Clock time"});
    m_picked->setObjectName("picked");
    m_picked->setToolTip("Show everything again (Esc)");
    m_picked->hide();
    row->addWidget(m_picked);
    row->addStretch();

    ViewState& view = session.view();
    connect(m_dimension, &QComboBox::activated, this, [this, &view] {
        view.editOptions([&](SceneOptions& options) {
            options.dimension = m_dimension->currentData().toString().toStdString();
            options.isolated.clear();
        });
    });
    connect(m_stacking, &QComboBox::activated, this,
            [&view](int index) { view.editOptions([&](SceneOptions& options) { options.lines = index == 1; }); });
    connect(m_metric, &QComboBox::activated, this,
            [&view](int index) { view.editOptions([&](SceneOptions& options) { options.metric = Metric(index); }); });
    connect(axis, &QComboBox::activated, this,
            [&view](int index) { view.editViewport([&](Viewport& v) { v.fitY = index == 1; }); });
    connect(m_time, &QComboBox::activated, this,
            [&view](int index) { view.editViewport([&](Viewport& v) { v.clockTime = index == 1; }); });
    connect(m_picked, &QPushButton::clicked, this, [&view] { view.showEverything(); });
    connect(&session, &RunSession::updated, this, &ViewControls::refresh);
}

void ViewControls::refresh() {
    const Snapshot& snapshot = m_session.snapshot();
    const Run& run = *snapshot.run;
    offerDimensions(*m_dimension, {&run});
    for (const MetricInfo& metric : kMetrics)
        offer(*m_metric, int(metric.metric), run.has(metric.metric),
              run.has(metric.metric) ? metric.meaning : "This run does not have it.");
    offer(*m_time, 1, run.info.startedAt.has_value(), {});
    if (snapshot.options == m_session.view().options()) {
        m_dimension->setCurrentIndex(std::max(0, m_dimension->findData(qs(snapshot.options.dimension))));
        m_metric->setCurrentIndex(int(snapshot.scene->metric));
    }
    const Process* picked = run.process(snapshot.options.process);
    const std::string& group = snapshot.options.isolated;
    m_picked->setVisible(picked || !group.empty());
    m_picked->setText(
        "Only " + qs(shortened(!group.empty() || !picked ? printable(group) : picked->label(), 30)).replace('&', "&&") +
        "  ✕");
    m_stacking->setVisible(!snapshot.options.dimension.empty());
    m_metric->setEnabled(snapshot.options.dimension.empty() || !dimensionNamed(snapshot.options.dimension).metric);
}

} // namespace tidemark

#include "ui/windows/view_controls.h"

#include "model/core/text.h"
#include "ui/state/qt_text.h"

namespace tidemark {

ViewControls::ViewControls(RunSession& session) : m_session(session) {
    ViewState& view = session.view();
    const auto option = [&](const QStringList& texts, void (*edit)(SceneOptions&, int)) {
        return makeChoice(this, texts, [&view, edit](int position) {
            view.editOptions([&](SceneOptions& options) { edit(options, position); });
        });
    };
    const auto look = [&](const QStringList& texts, auto flag) {
        return makeChoice(this, texts, [&view, flag](int position) {
            view.editViewport([&](Viewport& viewport) { viewport.*flag = position == 1; });
        });
    };
    QStringList metrics;
    for (const MetricInfo& metric : kMetrics)
        metrics << metric.label;
    m_level = option({"Total", "Change"}, [](SceneOptions& options, int position) {
        options.change = position == 1;
        options.followsVerdict = false;
    });
    m_level->actions().last()->setToolTip("Each generation of each group, from its own baseline");
    m_metric = option(metrics, [](SceneOptions& options, int position) { options.metric = Metric(position); });
    m_time = look({"Elapsed time", "Clock time"}, &Viewport::clockTime);
    m_picked->setObjectName("picked");
    m_picked->setToolTip("Show everything again (Esc)");
    m_picked->setProperty("link", true);
    m_picked->hide();

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(20, 7, 14, 2);
    row->addWidget(makeSegments("Total or change", m_level->actions()));
    row->addWidget(m_dimension);
    row->addWidget(m_picked);
    row->addStretch();
    QMenu* menu = addMenuButton(*row, "View");
    menu->addMenu("Metric")->addActions(m_metric->actions());
    for (const QActionGroup* choice :
         {option({"Stacked", "Lines, own scales"},
                 [](SceneOptions& options, int position) { options.lines = position == 1; }),
          look({"Y from zero", "Y fits the data"}, &Viewport::fitY), m_time}) {
        menu->addSeparator();
        menu->addActions(choice->actions());
    }

    connect(m_dimension, &DimensionChoice::chosen, this,
            [&view](std::optional<Dimension> dimension) { view.groupBy(dimension); });
    connect(m_picked, &QPushButton::clicked, this, [&view] { view.showEverything(); });
    connect(&session, &RunSession::updated, this, &ViewControls::refresh);
}

void ViewControls::refresh() {
    const Snapshot& snapshot = m_session.snapshot();
    const SceneOptions& options = m_session.view().options();
    const Run& run = *snapshot.run;
    m_dimension->show(options.dimension, {&run});
    for (const MetricInfo& metric : kMetrics) {
        QAction* action = m_metric->actions().at(int(metric.metric));
        action->setEnabled(run.has(metric.metric) && (!options.dimension || !groupingOf(*options.dimension).metric));
        action->setStatusTip(metric.meaning);
    }
    m_time->actions().last()->setEnabled(run.info.startedAt.has_value());
    check(*m_time, m_session.view().viewport().clockTime.value_or(run.info.dated()));
    check(*m_level, options.change);
    check(*m_metric, int(snapshot.scene->metric));

    const Process* picked = run.process(snapshot.options.process);
    const std::string& group = snapshot.options.isolated;
    m_picked->setVisible(picked || !group.empty());
    m_picked->setText(
        "Only " + qs(shortened(!group.empty() || !picked ? printable(group) : picked->label(), 22)).replace('&', "&&") +
        "  ✕");
}

} // namespace tidemark

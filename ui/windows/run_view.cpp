#include "ui/windows/run_view.h"

#include "ui/panels/call_tree.h"
#include "ui/panels/findings_panel.h"
#include "ui/panels/flame_graph.h"
#include "ui/panels/group_table.h"
#include "ui/panels/holder_controls.h"
#include "ui/panels/policy_panel.h"
#include "ui/panels/process_table.h"
#include "ui/panels/text_panels.h"
#include "ui/state/qt_text.h"
#include "ui/windows/view_controls.h"

#include <QBoxLayout>
#include <QSettings>
#include <QShortcut>

namespace tidemark {

RunView::RunView(RunSession& session) : m_session(session), m_timeline(new Timeline(session.view())) {
    m_sides->addWidget(makeTimelineSide());
    m_sides->addWidget(makeFindingsSide());
    m_tabs->setObjectName("panels");

    HolderQueries* queries = m_queries;
    auto* groups = new GroupTable(*queries);
    m_tabs->addTab(makeGroupPanel(*queries, groups), "Groups");
    m_tabs->addTab(makeFlamePanel(*queries, m_flames), "Flame graph");
    m_tabs->addTab(withHolderControls(*queries, new CallTree(*queries), true), "Call tree");
    m_tabs->setCurrentIndex(m_tabs->addTab(new ProcessTable(session), "Processes"));
    connect(groups, &GroupTable::stacksRequested, m_tabs, [this] { m_tabs->setCurrentIndex(1); });
    connect(
        &session, &RunSession::updated, this,
        [this] {
            if (m_session.snapshot().run->info.stackInterval || m_session.snapshot().run->has(python::kOwners))
                m_tabs->setCurrentIndex(0);
        },
        Qt::SingleShotConnection);
    connect(m_timeline, &Timeline::deathClicked, m_tabs, [this] { m_tabs->setCurrentIndex(0); });
    m_tabs->addTab(new PolicyPanel(session), "Restart policy");
    m_tabs->addTab(makeOutputPanel(session), "Output");
    m_tabs->addTab(makeDetailsPanel(session), "Run details");
    m_selection->setContentsMargins(0, 7, 12, 7);
    m_tabs->setCornerWidget(m_selection);
    m_rows->addWidget(m_sides);
    m_rows->addWidget(m_tabs);
    for (QSplitter* splitter : {m_sides, m_rows}) {
        splitter->setHandleWidth(1);
        splitter->setStretchFactor(0, 1);
        splitter->setCollapsible(0, false);
    }
    m_sides->setSizes({1000, 330});
    m_rows->setStretchFactor(1, 1); // The timeline and the panels share a change in height.
    m_rows->setSizes({540, 250});
    m_sides->restoreState(QSettings().value("layout/sides").toByteArray());
    m_rows->restoreState(QSettings().value("layout/rows").toByteArray());
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins({});
    whole->addWidget(m_rows);
    setFocusProxy(m_timeline);

    connect(&session, &RunSession::updated, this, &RunView::refresh);
    connect(&session.view(), &ViewState::selectionChanged, this, &RunView::describeSelection);
    connect(new QShortcut(Qt::Key_Escape, this), &QShortcut::activated, this,
            [&view = session.view()] { view.viewport().selection ? view.select({}) : view.showEverything(); });
    describeSelection();
}

RunView::~RunView() {
    if (!m_session.snapshot())
        return; // It was never shown, so its sizes mean nothing.
    QSettings settings;
    settings.setValue("layout/sides", m_sides->saveState());
    settings.setValue("layout/rows", m_rows->saveState());
}

QWidget* RunView::makeTimelineSide() {
    QFont font = m_title->font();
    font.setPointSizeF(font.pointSizeF() * 1.15);
    m_verdict->setObjectName("verdict");
    m_verdict->setFont(font);
    m_verdict->setWordWrap(true);
    m_verdict->setTextInteractionFlags(Qt::TextSelectableByMouse);
    font.setBold(true);
    m_title->setObjectName("title");
    m_title->setFont(font);
    auto* heading = new QVBoxLayout;
    heading->setContentsMargins(16, 12, 16, 6);
    heading->setSpacing(6);
    heading->addWidget(m_title);
    heading->addWidget(m_verdict);
    heading->addWidget(new ViewControls(m_session));
    auto* side = new QWidget;
    side->setProperty("surface", true);
    auto* column = new QVBoxLayout(side);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(heading);
    column->addWidget(m_timeline, 1);
    return side;
}

QWidget* RunView::makeFindingsSide() {
    auto* sensitivity = new QComboBox;
    sensitivity->setAccessibleName("Sensitivity");
    sensitivity->setObjectName("Sensitivity");
    sensitivity->setToolTip("How readily a change counts as a finding");
    for (const std::string_view name : kSensitivityNames)
        sensitivity->addItem(asSentence(qs(name)) + " sensitivity");
    sensitivity->setCurrentIndex(int(m_session.view().options().sensitivity));
    connect(sensitivity, &QComboBox::activated, this, [this](int index) {
        m_session.view().editOptions([&](SceneOptions& options) { options.sensitivity = Sensitivity(index); });
    });
    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(12, 10, 10, 0);
    heading->addWidget(headingLabel("Findings"), 1);
    heading->addWidget(sensitivity);
    auto* side = new QWidget;
    auto* column = new QVBoxLayout(side);
    column->setContentsMargins({});
    column->addLayout(heading);
    column->addWidget(new FindingsPanel(m_session));
    return side;
}

QList<std::pair<QString, Picture>> RunView::pictures() const {
    const auto& scene = m_session.snapshot().scene;
    QList<std::pair<QString, Picture>> result{{"Timeline", timelinePicture(scene, m_session.view().viewport())}};
    const Heading heading{scene->title, m_queries->holders()->stacksCaption + " · " + scene->subtitle, scene->verdicts};
    if (!m_flames->flames().tree->empty())
        result.insert(m_flames->isVisible() ? 0 : 1, {"Flame graph", flamePicture(heading, m_flames->flames())});
    return result;
}

void RunView::refresh() {
    const Snapshot& snapshot = m_session.snapshot();
    m_title->setFullText(snapshot.scene->title);
    m_verdict->setText(snapshot.analysed ? snapshot.scene->verdicts.front() : "Reading the run…");
    setTone(*m_verdict, snapshot.report->verdict.growing == true ? "alarm" : "");
    m_timeline->setScene(snapshot.scene);
}

void RunView::describeSelection() {
    const auto& selection = m_session.view().viewport().selection;
    const auto text = [this](Time time) { return qs(formatPosition(time, m_timeline->frame().scene->axis, 100ms)); };
    m_selection->setText(!selection ? "Drag on the timeline to select a range"
                         : selection->from == selection->to
                             ? "At " + text(selection->from)
                             : "Selection " + text(selection->from) + " – " + text(selection->to));
}

} // namespace tidemark

#include "ui/windows/run_view.h"

#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/text.h"
#include "ui/panels/holders/call_tree.h"
#include "ui/panels/holders/flame_graph.h"
#include "ui/panels/holders/group_table.h"
#include "ui/panels/holders/holder_controls.h"
#include "ui/panels/policy_panel.h"
#include "ui/panels/process_table.h"
#include "ui/panels/text_panels.h"
#include "ui/panels/verdict/findings_panel.h"
#include "ui/state/qt_text.h"
#include "ui/state/run_library.h"
#include "ui/windows/view_controls.h"

#include <QComboBox>
#include <QScopedValueRollback>

namespace tidemark {
namespace {

enum Tab { GroupsTab, FlamesTab, CallsTab, ProcessesTab, EventsTab };

struct Offer {
    const char* text;
    const char* icon;
    const char* help;
};

/// In the order of NextStep.
constexpr Offer kOffers[] = {
    {"Stop recording", "stop", "The program runs on."},
    {"Record the program", "plus", "This run comes from another tool. A recording can tell who holds the memory."},
    {"Record its objects", "play", "Records it again with stacks and --objects. Java pauses briefly for each census."},
    {"Record it for longer", "play", "This run is too short to tell."},
    {"Run again and compare", "play", "After a fix: records the same again, and compares the two as it goes."}};

} // namespace

NextStep nextStepFor(const Snapshot& snapshot) {
    const Run& run = *snapshot.run;
    if (run.info.live)
        return NextStep::Stop;
    if (run.info.imported() || run.processes.empty())
        return NextStep::NewRecording;
    const Advice advice = adviceOn(run, *snapshot.report);
    if (advice == Advice::RecordStacks || advice == Advice::RecordObjects)
        return NextStep::LookInside;
    // A program that ended by itself would only end as soon again.
    return advice == Advice::RecordLonger && !run.processes.front().exitCode ? NextStep::RecordLonger
                                                                             : NextStep::RunAgain;
}

RunView::RunView(RunSession& session) : m_session(session), m_timeline(new Timeline(session.view())) {
    arrange(new ViewControls(session), m_timeline);
    addPanels();
    setFocusProxy(m_timeline);

    ViewState& view = session.view();
    connect(&session, &RunSession::updated, this, &RunView::refresh);
    connect(m_queries, &HolderQueries::answered, this, &RunView::inspect);
    connect(&view, &ViewState::groupChosen, this, [this] {
        if (m_adopting)
            return;
        m_userChose = m_session.view().viewport().chosen;
        inspect();
    });
    connect(&inspector().inspection(), &Inspection::answered, this, &RunView::adoptInspected);
    connect(&inspector(), &Inspector::findingClicked, this,
            [this](TimeRange when) { m_session.view().showEvidence(when, m_session.snapshot().run->info); });
    connect(&banner(), &BannerView::groupClicked, this, [this](Dimension dimension, const QString& name) {
        m_session.view().groupBy(dimension, name);
        tabs().setCurrentIndex(GroupsTab);
    });
}

void RunView::addPanels() {
    auto* groups = new GroupTable(*m_queries);
    tabs().addTab(makeGroupPanel(*m_queries, groups), "Groups");
    tabs().addTab(makeFlamePanel(*m_queries, m_flames), "Flame graph");
    tabs().addTab(withHolderControls(*m_queries, new CallTree(*m_queries), true), "Call tree");
    tabs().addTab(new ProcessTable(m_session), "Processes");
    tabs().addTab(makeEventsPanel(), "Events");
    tabs().addTab(makeOutputPanel(m_session), "Output");
    tabs().addTab(new PolicyPanel(m_session), "Restart policy");
    tabs().addTab(makeDetailsPanel(m_session), "Details");
    connect(groups, &GroupTable::stacksRequested, this, [this] { tabs().setCurrentIndex(FlamesTab); });
    connect(m_timeline, &Timeline::deathClicked, this, [this] { tabs().setCurrentIndex(GroupsTab); });
}

QWidget* RunView::makeEventsPanel() {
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
    auto* panel = new QWidget;
    auto* row = new QHBoxLayout(panel);
    row->setContentsMargins(0, 4, 10, 0);
    row->addWidget(new FindingsPanel(m_session), 1);
    row->addWidget(sensitivity, 0, Qt::AlignTop);
    return panel;
}

void RunView::escape() {
    ViewState& view = m_session.view();
    view.viewport().selection ? view.select({}) : view.showEverything();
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
    const Run& run = *snapshot.run;
    banner().show(nameOf(run), snapshot.scene->title,
                  snapshot.analysed ? bannerOf(run, *snapshot.report)
                                    : Banner{.badge = "Reading…", .sentence = "The verdict follows in a moment."});
    const Offer& offer = kOffers[int(nextStepFor(snapshot))];
    banner().offerNextStep(snapshot.analysed ? offer.text : "", offer.icon, offer.help);
    m_timeline->setScene(snapshot.scene);
    const bool hasGroups = run.has(Dimension::Site) || run.hasTypes() || run.has(Dimension::Reported);
    if (tabs().currentIndex() == m_suggestedTab) // Until the user has chosen another.
        tabs().setCurrentIndex(m_suggestedTab = hasGroups                                   ? GroupsTab
                                                : run.processes.size() > 1 || run.info.live ? ProcessesTab
                                                                                            : EventsTab);
}

void RunView::inspect() {
    const Snapshot& snapshot = m_session.snapshot();
    if (snapshot.analysed && snapshot.options.dimension == m_session.view().options().dimension)
        inspector().inspection().ask({snapshot.run, snapshot.report, snapshot.options.dimension, m_userChose,
                                      snapshot.options.dimension ? snapshot.groups : nullptr});
}

/// Marks the band, the label and the row of the group that the inspector chose by itself.
void RunView::adoptInspected() {
    const auto& explanation = inspector().inspection().inspected().explanation;
    if (!explanation || !m_userChose.isEmpty())
        return;
    const QScopedValueRollback adopting(m_adopting, true);
    m_session.view().choose(qs(printable(explanation->figures.name)));
}

} // namespace tidemark

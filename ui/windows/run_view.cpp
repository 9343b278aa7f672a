#include "ui/windows/run_view.h"

#include "model/analysis/answers/event_names.h"
#include "model/analysis/diagnosis/advice.h"
#include "model/analysis/wording/report_words.h"
#include "model/analysis/wording/run_names.h"
#include "model/core/text.h"
#include "model/formats/export/report_text.h"
#include "ui/panels/holders/call_tree.h"
#include "ui/panels/holders/flame_graph.h"
#include "ui/panels/holders/group_table.h"
#include "ui/panels/holders/holder_controls.h"
#include "ui/panels/holders/span_table.h"
#include "ui/panels/policy_panel.h"
#include "ui/panels/process_table.h"
#include "ui/panels/replica_table.h"
#include "ui/panels/text_panels.h"
#include "ui/panels/verdict/event_table.h"
#include "ui/state/qt_text.h"
#include "ui/state/run_library.h"
#include "ui/windows/view_controls.h"

#include <QComboBox>
#include <QHeaderView>
#include <QScopedValueRollback>

namespace tidemark {
namespace {

enum Tab { GroupsTab, ReplicasTab, SpansTab, FlamesTab, CallsTab, ProcessesTab, EventsTab, OutputTab, PolicyTab };

struct Offer {
    const char* text;
    const char* icon;
    const char* help;
};

/// In the order of NextStep.
constexpr Offer kOffers[] = {
    {"Stop recording", "stop", "The program runs on."},
    {"Record the program", "plus", "This run comes from another tool. A recording can tell who holds the memory."},
    {"Find the line", "stacks", "Records it again, with stacks and with its runtime's own sampler."},
    {"Record it for longer", "play", "This run is too short to tell."},
    {"Run again and compare", "play", "After a fix: records the same again, and compares the two as it goes."}};

/// Whether recording more would tell.
bool canFindLine(const Run& run) {
    if (run.runtimeOf(ProcessId::Tree).empty())
        return !run.has(Metric::Heap);
    return couldSampleRuntime(run) && (!samplerNeedsLaunch(run) || (!run.info.live && run.info.source == "run"));
}

} // namespace

NextStep nextStepFor(const Snapshot& snapshot) {
    const Run& run = *snapshot.run;
    if (run.info.live)
        return NextStep::Stop;
    if (run.info.imported() || run.processes.empty())
        return NextStep::NewRecording;
    const Advice advice = adviceOn(run, *snapshot.report);
    if ((advice == Advice::RecordStacks || advice == Advice::RecordObjects || advice == Advice::StartSampler) &&
        canFindLine(run))
        return NextStep::FindLine;
    // A program that ended by itself would only end as soon again.
    return advice == Advice::RecordLonger && !run.processes.front().exitCode ? NextStep::RecordLonger
                                                                             : NextStep::RunAgain;
}

RunView::RunView(RunSession& session) : m_session(session), m_timeline(new Timeline(session.view())) {
    arrange(new ViewControls(session), m_timeline, session.view());
    addPanels();

    ViewState& view = session.view();
    connect(&session, &RunSession::updated, this, &RunView::refresh);
    connect(m_queries, &HolderQueries::answered, this, &RunView::inspect);
    connect(&view, &ViewState::subjectChanged, this, &RunView::inspect);
    connect(&view, &ViewState::subjectChanged, m_flames, [this] {
        const Subject& subject = m_session.view().subject();
        if (const auto* frame = std::get_if<about::Frame>(&subject); frame || subject == Subject())
            m_flames->showFrame(frame ? *frame : about::Frame());
    });
    connect(&inspector().inspection(), &Inspection::answered, this, &RunView::adoptInspected);
    connect(&inspector(), &InspectorPanel::findLineClicked, this, &RunView::findLineRequested);
    connect(&inspector(), &InspectorPanel::searched, this, [this](const QString& text) {
        m_flames->search(text);
        m_queries->editChoice([&](HolderChoice& choice) { choice.search = text; });
    });
    connect(&banner(), &BannerView::groupClicked, this, [this](Dimension dimension, const QString& name) {
        m_session.view().ask(about::Group{dimension, name.toStdString()});
        tabs().setCurrentIndex(dimension == Dimension::Span ? SpansTab : GroupsTab);
    });
}

void RunView::addPanels() {
    auto* groups = new GroupTable(*m_queries);
    tabs().addTab(withHolderControls(*m_queries, groups, false), "Groups");
    tabs().addTab(makeReplicasPanel(), "Replicas");
    tabs().setTabVisible(ReplicasTab, false);
    tabs().addTab(new SpanTable(m_session), "Spans");
    tabs().setTabVisible(SpansTab, false);
    tabs().addTab(makeFlamePanel(*m_queries, m_flames), "Flame graph");
    tabs().addTab(withHolderControls(*m_queries, new CallTree(*m_queries), true), "Call tree");
    tabs().addTab(new ProcessTable(m_session), "Processes");
    tabs().addTab(makeEventsPanel(), "Events");
    tabs().addTab(makeOutputPanel(m_session), "Output");
    tabs().addTab(new PolicyPanel(m_session), "Restart policy");
    tabs().addTab(makeDetailsPanel(m_session), "Details");
    connect(groups, &GroupTable::stacksRequested, this, [this] { tabs().setCurrentIndex(FlamesTab); });
}

QWidget* RunView::makeReplicasPanel() {
    auto* table = new ReplicaTable;
    connect(&m_session, &RunSession::updated, table,
            [this, table] { table->setReplicas(m_session.snapshot().report->replicas); });
    connect(table, &ReplicaTable::selected, this, [this](ProcessId process) {
        process == ProcessId::Tree ? m_session.view().showEverything() : m_session.view().ask(about::Worker{process});
    });
    return table;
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
    sensitivity->setStyleSheet("QComboBox:!focus { border-color: transparent; } QComboBox { padding: 1px 6px; }");
    auto* table = new EventTable(m_session);
    auto* row = new QHBoxLayout(table->header());
    row->setContentsMargins(0, 0, 10, 0);
    row->addWidget(sensitivity, 0, Qt::AlignRight);
    return table;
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
    QStringList facts{qs(shortened(snapshot.scene->title.toStdString(), 70)),
                      run.isOneMoment() ? "" : qs(formatLength(run.info.duration, run.info.axis)), qs(startOf(run))};
    facts.removeAll("");
    banner().show(qs(nameOf(run)), facts.join(" · "),
                  snapshot.analysed ? bannerOf(run, *snapshot.report)
                                    : Banner{.badge = "Reading…", .sentence = "The verdict follows in a moment."});
    const Offer& offer = kOffers[int(nextStepFor(snapshot))];
    banner().offerNextStep(snapshot.analysed ? offer.text : "", offer.icon, offer.help);
    m_timeline->setScene(snapshot.scene);
    if (run.isOneMoment()) {
        showPlot(false);
        for (const Tab ofATimeline : {ProcessesTab, EventsTab, OutputTab, PolicyTab})
            tabs().setTabVisible(ofATimeline, false);
    }
    inspector().setCanFindLine(!run.info.imported() && canFindLine(run));
    const auto events = std::ranges::count_if(snapshot.report->findings,
                                              [](const Finding& each) { return isMomentary(each) && !each.minor; });
    tabs().setTabText(EventsTab, events > 0 ? QString("Events (%1)").arg(events) : "Events");
    const std::vector<Replica>& replicas = snapshot.report->replicas;
    const bool isFleet = !replicas.empty() && !snapshot.report->lanes.laneOf(replicas.front().process).forked;
    tabs().setTabVisible(ReplicasTab, !replicas.empty());
    tabs().setTabVisible(SpansTab, !snapshot.report->spans.empty());
    tabs().setTabText(SpansTab, qs(spansHeading(run)));
    const bool hasGroups = run.has(Dimension::Site) || run.hasTypes() || run.has(Dimension::Reported);
    if (tabs().currentIndex() == m_suggestedTab) // Until the user has chosen another.
        tabs().setCurrentIndex(m_suggestedTab = failedAtOnce(run, *snapshot.report)         ? OutputTab
                                                : isToldBySpans(run, *snapshot.report)      ? SpansTab
                                                : isFleet                                   ? ReplicasTab
                                                : hasGroups                                 ? GroupsTab
                                                : run.processes.size() > 1 || run.info.live ? ProcessesTab
                                                                                            : EventsTab);
}

void RunView::inspect() {
    const Snapshot& snapshot = m_session.snapshot();
    const ViewState& view = m_session.view();
    // Otherwise a snapshot for the new choices is on its way.
    if (!snapshot.analysed || snapshot.options.dimension != view.options().dimension ||
        snapshot.options.process != view.options().process)
        return;
    CallTreeOptions tree = m_queries->choice().tree;
    tree.own = snapshot.run->ownCode();
    inspector().inspection().ask({view.subject(), snapshot.run, snapshot.report, snapshot.scene,
                                  snapshot.options.dimension, snapshot.groups, view.viewport().selection,
                                  stacksQuestion(), tree});
}

/// Marks the band, the label and the row of the group that the inspector chose by itself.
void RunView::adoptInspected() {
    const Inspected& inspected = inspector().inspection().inspected();
    if (inspected.page.group && inspected.subject == Subject() && m_session.view().subject() == Subject())
        m_session.view().choose(qs(inspected.page.group->name));
}

} // namespace tidemark

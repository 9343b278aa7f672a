#include "ui/windows/compare_view.h"

#include "model/analysis/wording/comparison_words.h"
#include "model/core/text.h"
#include "ui/panels/comparison_tables.h"
#include "ui/panels/holders/holder_controls.h"
#include "ui/panels/icons.h"
#include "ui/state/qt_text.h"

namespace tidemark {
namespace {

enum AlignmentEntry { AtStart, AtWarmUp, Stretched, ByDragging, FirstMark };

} // namespace

CompareView::CompareView(std::vector<SideRequest> sides, std::string awaited)
    : m_session(std::move(sides), std::move(awaited)) {
    m_warnings->setProperty("tone", "alarm");
    m_warnings->setContentsMargins(16, 0, 16, 2);
    auto* plots = new QWidget;
    auto* grid = new QGridLayout(plots);
    grid->setContentsMargins({});
    grid->setSpacing(0);
    grid->addWidget(makePane(0), 0, 0);
    grid->addWidget(makePane(1), 0, 1);
    grid->addWidget(m_warnings, 1, 0, 1, 2);
    grid->setRowStretch(0, 1);
    arrange(makeControls(), plots);
    addTables();
    setFocusProxy(m_panes[0].timeline);

    auto* swap = new QAction(iconNamed("swap"), "Swap", this);
    swap->setObjectName("swap");
    swap->setToolTip("Swap before and after");
    banner().addButton(swap);
    connect(swap, &QAction::triggered, this, [this] {
        m_session.editChoices([](CompareChoices& choices) {
            std::swap(choices.sides[0], choices.sides[1]);
            choices.alignment.shift = -choices.alignment.shift;
        });
    });
    connect(&m_session, &CompareSession::updated, this, &CompareView::refresh);
    connect(&banner(), &BannerView::groupClicked, this, [this](Dimension dimension, const QString& name) {
        m_common.chosen = name;
        Q_EMIT m_dimension->chosen(dimension);
    });
}

void CompareView::align(Alignment::By by, const std::string& mark) {
    m_common.zoom = m_common.selection = std::nullopt;
    m_session.editChoices([&](CompareChoices& choices) { choices.alignment = {by, mark}; });
}

QWidget* CompareView::makeControls() {
    const auto choice = [this](const QStringList& texts, void (*edit)(CompareChoices&, int)) {
        return makeChoice(this, texts, [this, edit](int position) {
            m_session.editChoices([&](CompareChoices& choices) { edit(choices, position); });
        });
    };
    m_mode = choice({"Side by side", "Overlay", "Difference"},
                    [](CompareChoices& choices, int position) { choices.mode = CompareMode(position); });
    m_level = choice({"Total", "Change"}, [](CompareChoices& choices, int position) {
        choices.change = position == 1;
        choices.followsVerdicts = false;
    });
    m_moment = choice({"Groups at the peak", "Groups at the end", "Groups at the end of the work"},
                      [](CompareChoices& choices, int position) {
                          choices.at = ComparedAt(position);
                          choices.followsVerdicts = false;
                      });
    m_alignment =
        makeChoice(this, {"Align at the start", "Align after warm-up", "Stretch to one span", "Align by dragging"},
                   [this](int position) {
                       using By = Alignment::By;
                       if (position == ByDragging)
                           m_session.editChoices([](CompareChoices&) {});
                       else if (position < ByDragging)
                           align(std::array{By::Start, By::WarmUp, By::Stretch}.at(position));
                   });
    QActionGroup* axis = makeChoice(this, {"Y from zero", "Y fits the data"}, [this](int position) {
        m_common.fitY = position == 1;
        spread();
    });
    connect(m_dimension, &DimensionChoice::chosen, this, [this](std::optional<Dimension> dimension) {
        m_session.editChoices([&](CompareChoices& choices) {
            choices.dimension = dimension;
            choices.followsVerdicts = false;
        });
    });

    auto* controls = new QWidget;
    auto* row = new QHBoxLayout(controls);
    row->setContentsMargins(16, 6, 14, 4);
    row->addWidget(makeSegments("View", m_mode->actions()));
    row->addWidget(m_dimension);
    row->addStretch();
    QMenu* menu = addMenuButton(*row, "View");
    m_alignMenu = menu->addMenu("Align");
    m_alignMenu->addActions(m_alignment->actions());
    for (const QActionGroup* group : {m_level, m_moment, axis}) {
        menu->addSeparator();
        menu->addActions(group->actions());
    }
    return controls;
}

QWidget* CompareView::makePane(std::size_t index) {
    Pane& pane = m_panes.at(index) = {new QWidget, headingLabel(index == 0 ? "Before" : "After", 1), new QLineEdit,
                                      new ElidedLabel, new ViewState(this)};
    const QString letter = index == 0 ? "A" : "B";
    pane.timeline = new Timeline(*pane.view);
    pane.timeline->setObjectName("timeline " + letter);
    pane.name->setObjectName("name " + letter);
    pane.name->setAccessibleName("Name of run " + letter);
    pane.name->setToolTip("Type to rename this run");
    pane.name->setFixedWidth(8 * fontMetrics().height());
    pane.name->setStyleSheet("QLineEdit:!focus:!hover { border-color: transparent; } QLineEdit { padding: 1px 3px; }");
    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(16, 0, 8, 0);
    heading->addWidget(pane.role);
    heading->addWidget(pane.name);
    heading->addWidget(pane.verdict, 1);
    auto* column = new QVBoxLayout(pane.widget);
    column->setContentsMargins({});
    column->addLayout(heading);
    column->addWidget(pane.timeline, 1);

    const auto shown = [this]() -> const ComparedScenes& { return m_session.compared().shown; };
    connect(pane.name, &QLineEdit::editingFinished, this, [this, index] {
        if (QLineEdit* name = m_panes[index].name; name->isModified())
            m_session.editChoices(
                [&](CompareChoices& choices) { choices.sides[index].name = name->text().trimmed().toStdString(); });
    });
    connect(pane.view, &ViewState::viewportChanged, this, [this, index, shown] {
        if (m_spreading || index >= shown().maps.size())
            return;
        m_common = shown().commonViewport(index, m_panes[index].view->viewport());
        spread(index);
    });
    connect(pane.view, &ViewState::groupChosen, this, [this] {
        if (!m_spreading)
            inspect();
    });
    connect(pane.timeline, &Timeline::hovered, this, [this, index, shown](std::optional<Time> time) {
        if (shown().maps.size() == 2)
            m_panes[1 - index].timeline->showCursorAt(
                time ? std::optional(shown().maps[1 - index].back(shown().maps[index](*time))) : time);
    });
    connect(pane.timeline, &Timeline::dragged, this, [this, index, shown](Time distance) {
        const bool movesA = index == 0 && shown().maps.size() == 2;
        m_session.editChoices(
            [&](CompareChoices& choices) { choices.alignment.shift += movesA ? -distance : distance; });
    });
    return pane.widget;
}

void CompareView::addTables() {
    KeyedTree* differences = makeDifferencesTable(m_session);
    tabs().addTab(differences, "What changed");
    tabs().setTabToolTip(tabs().addTab(m_flames->scrolling(), "Flame graph"),
                         "Orange grew, blue shrank, grey is within error. A width is both runs together.");
    tabs().addTab(makeChangedFindingsTable(m_session), "Events");
    tabs().addTab(makeFiguresTable(m_session), "Figures");
    connect(differences, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (item)
            m_panes[0].view->choose(item->data(0, KeyedTree::kPayloadRole).toStringList().value(0));
    });
}

/// The chosen group, or else the one that differs most, in the run in which it is larger.
void CompareView::inspect() {
    const Comparison& comparison = *(m_inspected = m_session.compared().comparison);
    auto group = std::ranges::find_if(comparison.groups, [&](const GroupDifference& each) {
        return qs(printable(each.name)) == m_common.chosen ||
               (!each.nameInB.empty() && qs(printable(each.nameInB)) == m_common.chosen);
    });
    if (group == comparison.groups.end())
        group = std::ranges::find(comparison.groups, true, &GroupDifference::significant);
    const bool found = group != comparison.groups.end();
    const Side& side = found && group->a > group->b ? comparison.a : comparison.b;
    inspector().inspection().ask(
        {side.run, side.report, comparison.dimension, found ? qs(printable(group->culprit())) : "", {}, qs(side.name)});
}

void CompareView::spread(std::optional<std::size_t> except) {
    const ComparedScenes& shown = m_session.compared().shown;
    m_spreading = true;
    for (std::size_t i = 0; i < shown.scenes.size(); ++i)
        if (i != except)
            m_panes[i].view->editViewport([&](Viewport& viewport) { viewport = shown.viewportFor(i, m_common); });
    m_spreading = false;
}

void CompareView::offerAlignments() {
    const std::vector<std::string>& marks = m_session.compared().marks;
    for (auto i = std::size_t(m_alignment->actions().size() - FirstMark); i < marks.size(); ++i) {
        QAction* action = m_alignMenu->addAction("Align at " + qs(quote(shortened(marks[i], 30))).replace('&', "&&"),
                                                 this, [this, mark = marks[i]] { align(Alignment::By::Mark, mark); });
        action->setCheckable(true);
        action->setData(FirstMark);
        m_alignment->addAction(action);
    }
}

void CompareView::refresh() {
    const auto& [comparison, shown, marks, problem] = m_session.compared();
    const CompareChoices& choices = m_session.choices();
    const bool live = !m_session.livePaths().isEmpty();
    banner().show(qs(comparison->a.name + " → " + comparison->b.name),
                  qs(shortened(printable(comparison->b.run->info.command), 400)), bannerOf(*comparison));
    banner().offerNextStep(live ? "Stop recording" : "", "stop", "The program runs on.");
    m_warnings->setFullText((problem + " " + (live ? "" : headingOf(*comparison).subtitle)).trimmed());
    check(*m_mode, int(choices.mode));
    check(*m_level, choices.change);
    check(*m_moment, int(choices.at.value_or(comparison->at)));
    offerAlignments();
    m_dimension->show(choices.dimension, {comparison->a.run.get(), comparison->b.run.get()});
    if (m_inspected != comparison)
        inspect();

    const bool apart = shown.scenes.size() == 2;
    m_panes[1].widget->setVisible(apart);
    m_spreading = true; // A live scene moves its own viewport along.
    for (std::size_t i = 0; i < shown.scenes.size(); ++i) {
        const Scene& scene = *shown.scenes[i];
        const Pane& pane = m_panes[i];
        pane.name->setVisible(apart);
        pane.role->setVisible(apart);
        if (!pane.name->hasFocus() || !pane.name->isModified()) {
            pane.name->setText(scene.title);
            pane.name->setCursorPosition(0);
        }
        const Side& side = i == 0 ? comparison->a : comparison->b;
        pane.verdict->setFullText(apart ? qs(briefOf(*side.run, *side.report)) : scene.verdicts.join("   "));
        pane.timeline->setScene(shown.scenes[i]);
        pane.timeline->setDragsRun(m_alignment->checkedAction()->data() == ByDragging);
    }
    spread();
    m_flames->setFlames(flamesOf(comparison), "Both runs need stacks for this. " + QString(kNeedsStacks));
}

QList<std::pair<QString, Picture>> CompareView::pictures() const {
    const Compared& compared = m_session.compared();
    QList<std::pair<QString, Picture>> result{
        {"Comparison", comparisonPicture(compared.comparison, compared.shown, m_common)}};
    if (!m_flames->flames().tree->empty())
        result.insert(m_flames->isVisible() ? 0 : 1,
                      {"Flame graph", flamePicture(headingOf(*compared.comparison), m_flames->flames())});
    return result;
}

} // namespace tidemark

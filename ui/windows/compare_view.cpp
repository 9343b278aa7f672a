#include "ui/windows/compare_view.h"

#include "model/core/text.h"
#include "ui/panels/comparison_tables.h"
#include "ui/panels/holder_controls.h"
#include "ui/state/qt_text.h"
#include "ui/windows/choices.h"

#include <QPushButton>
#include <QShortcut>
#include <QSplitter>
#include <QTabWidget>

namespace tidemark {
namespace {

enum AlignmentEntry { AtStart, AtWarmUp, Stretched, ByDragging, FirstMark };

} // namespace

CompareView::CompareView(std::vector<SideRequest> sides) : m_session(std::move(sides)) {
    m_conclusion->setObjectName("conclusion");
    for (QLabel* label : {m_conclusion, m_warnings}) {
        label->setWordWrap(true);
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    }
    auto* heading = new QVBoxLayout;
    heading->setContentsMargins(16, 12, 16, 4);
    heading->addWidget(m_conclusion);
    heading->addWidget(m_warnings);
    heading->addLayout(makeControls());
    auto* panes = new QHBoxLayout;
    panes->addWidget(makePane(0), 1);
    panes->addWidget(makePane(1), 1);
    auto* top = new QWidget;
    top->setProperty("surface", true);
    auto* column = new QVBoxLayout(top);
    column->setContentsMargins({});
    column->addLayout(heading);
    column->addLayout(panes, 1);

    auto* rows = new QSplitter(Qt::Vertical);
    rows->setHandleWidth(1);
    rows->addWidget(top);
    rows->addWidget(makeTables());
    rows->setStretchFactor(0, 1);
    rows->setSizes({560, 200});
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins({});
    whole->addWidget(rows);
    setFocusProxy(m_panes[0].timeline);
    connect(&m_session, &CompareSession::updated, this, &CompareView::refresh);
    connect(new QShortcut(Qt::Key_Escape, this), &QShortcut::activated, this, [this] { m_panes[0].view->select({}); });
}

QLayout* CompareView::makeControls() {
    auto* row = new QHBoxLayout;
    const auto onChoice = [this](QComboBox* choice, const std::function<void(CompareChoices&, int)>& edit) {
        connect(choice, &QComboBox::activated, this, [this, edit](int index) {
            m_session.editChoices([&](CompareChoices& choices) { edit(choices, index); });
        });
    };
    m_mode = addChoice(*row, "View", {"Side by side", "Overlaid", "Difference"});
    onChoice(m_mode, [](CompareChoices& choices, int index) { choices.mode = CompareMode(index); });
    m_alignment = addChoice(*row, "Align",
                            {"Align at the start", "Align after warm-up", "Stretch to one span", "Align by dragging"});
    onChoice(m_alignment, [this](CompareChoices& choices, int index) {
        using By = Alignment::By;
        if (index != ByDragging)
            choices.alignment = {index == AtStart     ? By::Start
                                 : index == AtWarmUp  ? By::WarmUp
                                 : index == Stretched ? By::Stretch
                                                      : By::Mark,
                                 m_alignment->currentData().toString().toStdString()};
        m_common.zoom = m_common.selection = std::nullopt;
    });
    m_dimension = addDimensionChoice(*row);
    onChoice(m_dimension, [this](CompareChoices& choices, int) {
        choices.dimension = m_dimension->currentData().toString().toStdString();
    });
    onChoice(addChoice(*row, "Moment", {"Groups at the peak", "Groups at the end"}),
             [](CompareChoices& choices, int index) { choices.at = ComparedAt(index); });
    connect(addChoice(*row, "Y axis", {"Y from zero", "Y fits the data"}), &QComboBox::activated, this,
            [this](int index) {
                m_common.fitY = index == 1;
                spread();
            });
    auto* swap = new QPushButton("Swap sides");
    swap->setObjectName("swap");
    connect(swap, &QPushButton::clicked, this, [this] {
        m_session.editChoices([](CompareChoices& choices) {
            std::swap(choices.sides[0], choices.sides[1]);
            choices.alignment.shift = -choices.alignment.shift;
        });
    });
    row->addWidget(swap);
    row->addStretch();
    return row;
}

QWidget* CompareView::makePane(std::size_t index) {
    Pane& pane = m_panes.at(index) = {new QWidget, new QLineEdit, new ElidedLabel, new ViewState(this)};
    const QString letter = index == 0 ? "A" : "B";
    pane.timeline = new Timeline(*pane.view);
    pane.timeline->setObjectName("timeline " + letter);
    pane.name->setObjectName("name " + letter);
    pane.name->setAccessibleName("Name of run " + letter);
    pane.name->setToolTip("Type to rename this run");
    pane.name->setFixedWidth(190);
    auto* heading = new QHBoxLayout;
    heading->setContentsMargins(16, 0, 8, 0);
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

QWidget* CompareView::makeTables() {
    auto* tabs = new QTabWidget;
    tabs->setObjectName("panels");
    tabs->addTab(makeDifferencesTable(m_session), "Groups");
    tabs->addTab(m_flames->scrolling(), "Flame graph");
    tabs->setTabToolTip(1, "Orange grew, blue shrank, grey is within error. A width is both runs together.");
    tabs->addTab(makeChangedFindingsTable(m_session), "Findings");
    auto* tables = new QSplitter;
    tables->setHandleWidth(1);
    tables->addWidget(makeFiguresTable(m_session));
    tables->addWidget(tabs);
    tables->setSizes({2000, 3000});
    return tables;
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
    for (const std::string& mark : m_session.compared().marks)
        if (m_alignment->findData(qs(mark)) < 0)
            m_alignment->addItem("Align at " + qs(quote(shortened(mark, 30))), qs(mark));
}

void CompareView::refresh() {
    const auto& [comparison, shown, marks, problem] = m_session.compared();
    m_conclusion->setText(qs(comparison->summary));
    m_warnings->setText((problem + " " + headingOf(*comparison).subtitle).trimmed());
    m_warnings->setVisible(!m_warnings->text().isEmpty());
    m_mode->setCurrentIndex(int(m_session.choices().mode));
    offerAlignments();
    offerDimensions(*m_dimension, {comparison->a.run.get(), comparison->b.run.get()});

    const bool apart = shown.scenes.size() == 2;
    m_panes[1].widget->setVisible(apart);
    m_spreading = true; // A live scene moves its own viewport along.
    for (std::size_t i = 0; i < shown.scenes.size(); ++i) {
        const Scene& scene = *shown.scenes[i];
        const Pane& pane = m_panes[i];
        pane.name->setVisible(apart);
        if (!pane.name->hasFocus() || !pane.name->isModified()) {
            pane.name->setText(scene.title);
            pane.name->setCursorPosition(0);
        }
        pane.verdict->setFullText(scene.verdicts.join("   "));
        pane.timeline->setScene(shown.scenes[i]);
        pane.timeline->setDragsRun(m_alignment->currentIndex() == ByDragging);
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

#include "ui/windows/choices.h"

#include "ui/panels/labels.h"
#include "ui/state/qt_text.h"

#include <QShortcut>

namespace tidemark {
namespace {

constexpr std::array kSegments{Dimension::Owner, Dimension::Type, Dimension::Line, Dimension::Process};

/// "No breakdown" comes first.
int positionOf(std::optional<Dimension> dimension) {
    return dimension ? int(&groupingOf(*dimension) - kGroupings.data()) + 1 : 0;
}

} // namespace

QActionGroup* makeChoice(QWidget* owner, const QStringList& texts, const std::function<void(int)>& chosen) {
    auto* choice = new QActionGroup(owner);
    for (const QString& text : texts) {
        QAction* action = choice->addAction(text);
        action->setObjectName(text);
        action->setCheckable(true);
        action->setData(int(choice->actions().size()) - 1);
    }
    check(*choice, 0);
    QObject::connect(choice, &QActionGroup::triggered, owner,
                     [chosen](const QAction* action) { chosen(action->data().toInt()); });
    return choice;
}

void check(QActionGroup& choice, int position) {
    choice.actions().at(position)->setChecked(true);
}

QWidget* makeSegments(const QString& name, const QList<QAction*>& actions) {
    auto* segments = new QWidget;
    segments->setAccessibleName(name);
    segments->setProperty("segments", true);
    auto* row = new QHBoxLayout(segments);
    row->setContentsMargins(2, 2, 2, 2);
    row->setSpacing(0);
    for (QAction* action : actions) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setFocusPolicy(Qt::TabFocus);
        row->addWidget(button);
    }
    return segments;
}

QMenu* addMenuButton(QBoxLayout& row, const QString& text) {
    auto* button = new QToolButton;
    button->setText(text + " ▾");
    button->setAccessibleName(text);
    button->setProperty("quiet", true);
    button->setFocusPolicy(Qt::TabFocus);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new QMenu(button));
    button->menu()->setToolTipsVisible(true);
    row.addWidget(button);
    return button->menu();
}

DimensionChoice::DimensionChoice() {
    QStringList texts{"No breakdown"};
    for (const Grouping& grouping : kGroupings)
        texts << grouping.label;
    m_choice = makeChoice(this, texts, [this](int position) {
        Q_EMIT chosen(position == 0 ? std::nullopt : std::optional(kGroupings.at(position - 1).dimension));
    });
    QList<QAction*> usual;
    for (const Dimension dimension : kSegments) {
        usual << m_choice->actions().at(positionOf(dimension));
        usual.last()->setIconText(asSentence(keyOf(dimension)));
    }
    QWidget* segments = makeSegments("Group by", usual);
    QMenu* more = addMenuButton(*static_cast<QBoxLayout*>(segments->layout()), "More");
    more->addActions(m_choice->actions());
    m_more = static_cast<QToolButton*>(more->parentWidget());
    m_more->setToolTip("All breakdowns (Alt+B)");
    m_more->setFixedWidth(fontMetrics().horizontalAdvance("Mapping ▾") + 24);
    connect(new QShortcut(QKeySequence("Alt+B"), this), &QShortcut::activated, m_more, &QToolButton::showMenu);

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(8, 0, 0, 0);
    row->addWidget(plainLabel("Group by", "muted"));
    row->addWidget(segments);
}

void DimensionChoice::show(std::optional<Dimension> dimension, std::initializer_list<const Run*> runs) {
    for (const Grouping& each : kGroupings) {
        QAction* action = m_choice->actions().at(positionOf(each.dimension));
        action->setEnabled(
            std::ranges::all_of(runs, [&](const Run* run) { return hasDimension(*run, each.dimension); }));
        action->setToolTip(action->isEnabled() ? each.label : "This was not recorded.");
    }
    check(*m_choice, positionOf(dimension));
    const bool inMenu = dimension && std::ranges::find(kSegments, *dimension) == kSegments.end();
    m_more->setText((inMenu ? asSentence(keyOf(*dimension)) : "More") + " ▾");
    m_more->setCheckable(inMenu);
    m_more->setChecked(inMenu);
}

} // namespace tidemark
